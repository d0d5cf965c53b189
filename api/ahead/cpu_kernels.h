#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "codegen/llvm/cpu.h"
#include "ir/kernel.h"
#include "ir/loop_nest.h"

namespace braze::api {

/// Collects the distinct kernels of a library. What it gives for one cannot be run.
class CpuKernels : public ir::Backend {
 public:
  explicit CpuKernels(codegen::Cpu cpu) : cpu_(std::move(cpu)), target_(target_of(cpu_)) {}

  std::vector<runtime::CompiledKernel> compile(std::span<const ir::Kernel* const> kernels) override;

  [[nodiscard]] const ir::Target& target() const { return target_; }
  /// The functions that `objects` define, by position.
  [[nodiscard]] std::vector<std::string> symbols() const;
  /// They are the same for any number of threads.
  [[nodiscard]] std::vector<std::string> objects(int threads) const;

 private:
  codegen::Cpu cpu_;
  ir::Target target_;
  std::vector<ir::LoopNest> nests_;
  std::unordered_map<std::string, std::size_t> positions_;  ///< By text.
};

}  // namespace braze::api
