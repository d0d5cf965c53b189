#include "api/ahead/cpu_kernels.h"

#include <algorithm>

#include "api/ahead/image_writer.h"
#include "api/ahead/in_parallel.h"
#include "codegen/llvm/machine.h"
#include "passes/schedule/schedule.h"

namespace braze::api {
namespace {

/// Starting a code generator costs about as much as one small kernel.
constexpr std::size_t kKernelsOfAnObject = 6;

}  // namespace

std::vector<runtime::CompiledKernel> CpuKernels::compile(
    std::span<const ir::Kernel* const> kernels) {
  std::vector<runtime::CompiledKernel> result;
  result.reserve(kernels.size());
  for (const ir::Kernel* kernel : kernels) {
    const auto [found, is_new] = positions_.try_emplace(to_text(*kernel), nests_.size());
    if (is_new) nests_.push_back(passes::schedule(*kernel, target_));
    result.push_back(placeholder_at(found->second));
  }
  return result;
}

std::vector<std::string> CpuKernels::symbols() const {
  std::vector<std::string> names;
  names.reserve(nests_.size());
  for (std::size_t i = 0; i < nests_.size(); ++i) names.push_back(codegen::function_name(i));
  return names;
}

std::vector<std::string> CpuKernels::objects(int threads) const {
  std::vector<std::string> objects((nests_.size() + kKernelsOfAnObject - 1) / kKernelsOfAnObject);
  in_parallel(objects.size(), threads, [&](std::size_t object) {
    const std::size_t first = object * kKernelsOfAnObject;
    std::vector<const ir::LoopNest*> nests;
    for (std::size_t i = first; i < std::min(first + kKernelsOfAnObject, nests_.size()); ++i) {
      nests.push_back(&nests_[i]);
    }
    objects[object] = codegen::translate(nests, cpu_, codegen::Format::Object, first);
  });
  return objects;
}

}  // namespace braze::api
