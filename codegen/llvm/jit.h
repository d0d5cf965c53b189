#pragma once

#include <functional>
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
  /// Gets each object file, and the positions of its nests. Several threads may be in it at once.
  using Keep = std::function<void(const std::string& object, std::span<const std::size_t> nests)>;

  /// `cpu` is LLVM's name for a CPU of the host's architecture, or empty for the host's own.
  explicit Jit(std::string cpu = "") : cpu_(std::move(cpu)) {}

  [[nodiscard]] ir::Target target() const;
  /// Whether the host has the instructions that the code may use.
  [[nodiscard]] bool runs_on_host() const;
  /// All that the code depends on, besides the nests and Braze's build.
  [[nodiscard]] std::string cpu_identity() const;

  std::vector<runtime::CompiledKernel> compile(std::span<const ir::LoopNest> nests, int threads,
                                               const Keep& keep = {});
  /// The `count` kernels of an object file that was kept. This needs no code generator.
  std::vector<runtime::CompiledKernel> load(const std::string& object, std::size_t count);
  /// After optimisation.
  [[nodiscard]] std::string llvm_text(const ir::LoopNest& nest) const;
  [[nodiscard]] std::string assembly(const ir::LoopNest& nest) const;

 private:
  std::string cpu_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<void>> code_;
};

}  // namespace braze::codegen
