#include "codegen/llvm/jit.h"

#include <algorithm>
#include <future>

#include "codegen/llvm/loader.h"
#include "codegen/llvm/machine.h"

namespace braze::codegen {
namespace {

/// Starting a thread and its code generator costs about as much as one small kernel.
constexpr std::size_t kMinNestsPerThread = 2;

LoadedCode build(const std::string& cpu, const std::vector<const ir::LoopNest*>& nests) {
  return load(translate(nests, Cpu::named(cpu), Format::Object), nests.size());
}

}  // namespace

ir::Target Jit::target() const { return target_of(Cpu::named(cpu_)); }

bool Jit::runs_on_host() const { return host_supports(Cpu::named(cpu_)); }

std::vector<runtime::CompiledKernel> Jit::compile(std::span<const ir::LoopNest> nests,
                                                  int threads) {
  if (nests.empty()) return {};
  const std::size_t count =
      std::clamp<std::size_t>(nests.size() / kMinNestsPerThread, 1, std::max(threads, 1));
  // Dealt in turn, as neighbours in a program tend to be alike.
  std::vector<std::vector<const ir::LoopNest*>> batches(count);
  for (std::size_t i = 0; i < nests.size(); ++i) batches[i % count].push_back(&nests[i]);
  std::vector<std::future<LoadedCode>> builds;
  for (const auto& batch : batches) {
    const auto policy = builds.empty() ? std::launch::deferred : std::launch::async;
    builds.push_back(std::async(policy, build, std::cref(cpu_), std::cref(batch)));
  }

  std::vector<runtime::CompiledKernel> kernels(nests.size());
  for (std::size_t batch = 0; batch < count; ++batch) {
    LoadedCode code = builds[batch].get();
    for (std::size_t i = 0; i < code.entries.size(); ++i) {
      kernels[i * count + batch].entry = code.entries[i];
    }
    const std::lock_guard lock(mutex_);
    code_.push_back(std::move(code.memory));
  }
  return kernels;
}

std::string Jit::llvm_text(const ir::LoopNest& nest) const {
  return translate({&nest}, Cpu::named(cpu_), Format::Llvm);
}

std::string Jit::assembly(const ir::LoopNest& nest) const {
  return translate({&nest}, Cpu::named(cpu_), Format::Assembly);
}

}  // namespace braze::codegen
