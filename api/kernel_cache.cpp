#include "api/kernel_cache.h"

#include <array>
#include <unordered_set>

#include "api/stored_kernels.h"
#include "codegen/llvm/machine.h"
#include "passes/schedule/schedule.h"
#include "runtime/cancel.h"

namespace braze::api {

bool KernelCache::load(const std::string& text) {
  const std::optional<StoredKernel> stored = find_kernel(disk_, text);
  if (!stored) return false;
  std::vector<runtime::CompiledKernel>& code = by_binary_key_[stored->binary_key];
  if (code.empty()) {
    const std::optional<Binary> binary = binary_of(disk_, *stored);
    if (!binary) return false;
    code = jit_.load(binary->bytes, binary->functions.size());
  }
  by_text_[text] = code.at(stored->position);
  return true;
}

std::vector<runtime::CompiledKernel> KernelCache::compile(
    std::span<const ir::Kernel* const> kernels) {
  std::vector<std::string> texts;
  std::vector<std::string> new_texts;
  std::vector<ir::LoopNest> nests;
  std::unordered_set<std::string> seen;
  for (const ir::Kernel* kernel : kernels) {
    const std::string& text = texts.emplace_back(to_text(*kernel));
    if (by_text_.contains(text) || !seen.insert(text).second || load(text)) continue;
    runtime::check_cancelled();
    new_texts.push_back(text);
    nests.push_back(passes::schedule(*kernel, jit_.target()));
  }
  const auto keep = [&](const std::string& object, std::span<const std::size_t> positions) {
    Binary binary{.bytes = object};
    std::vector<std::string> held;
    for (const std::size_t position : positions) {
      binary.functions.push_back(codegen::function_name(held.size()));
      held.push_back(new_texts[position]);
    }
    store_kernels(disk_, binary, held);
  };
  const std::vector<runtime::CompiledKernel> code = jit_.compile(nests, threads_, keep);
  for (std::size_t i = 0; i < code.size(); ++i) by_text_[std::move(new_texts[i])] = code[i];
  compiled_ += std::ssize(code);
  std::vector<runtime::CompiledKernel> result;
  result.reserve(texts.size());
  for (const std::string& text : texts) result.push_back(by_text_.at(text));
  return result;
}

std::vector<runtime::CompiledKernel> OneOffBackend::compile(
    std::span<const ir::Kernel* const> kernels) {
  // The evaluator does about this much in the 5 ms that LLVM takes for a small kernel.
  constexpr std::int64_t kSmallWork = 200'000;
  std::array<std::vector<const ir::Kernel*>, 2> groups;
  std::vector<std::pair<int, std::size_t>> places;
  for (const ir::Kernel* kernel : kernels) {
    const int group = estimate(work_of(*kernel)) <= kSmallWork ? 0 : 1;
    places.emplace_back(group, groups[group].size());
    groups[group].push_back(kernel);
  }
  const std::array code{small_.compile(groups[0]), large_.compile(groups[1])};
  std::vector<runtime::CompiledKernel> result;
  result.reserve(places.size());
  for (const auto& [group, position] : places) result.push_back(code[group][position]);
  return result;
}

}  // namespace braze::api
