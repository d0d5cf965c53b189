#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "ir/loop_nest.h"
#include "ir/target.h"
#include "runtime/kernel.h"

namespace braze::codegen {

/// Turns loop nests into machine code that lives as long as it does. It starts LLVM only when it
/// first needs it. Any thread may call it.
class Jit {
 public:
  /// `cpu` is LLVM's name for a CPU of the host's architecture, or empty for the host's own.
  explicit Jit(std::string cpu = "") : cpu_(std::move(cpu)) {}

  [[nodiscard]] ir::Target target() const;
  /// Whether the host has the instructions that the code may use.
  [[nodiscard]] bool runs_on_host() const;

  std::vector<runtime::CompiledKernel> compile(std::span<const ir::LoopNest> nests, int threads);
  /// After optimisation.
  [[nodiscard]] std::string llvm_text(const ir::LoopNest& nest) const;
  [[nodiscard]] std::string assembly(const ir::LoopNest& nest) const;

 private:
  std::string cpu_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<void>> code_;
};

}  // namespace braze::codegen
