#pragma once

#include <string>
#include <unordered_map>

#include "codegen/llvm/jit.h"
#include "ir/kernel.h"

namespace braze::api {

/// Schedules and compiles kernels, each distinct one once.
class KernelCache : public ir::Backend {
 public:
  explicit KernelCache(int threads) : threads_(threads) {}

  std::vector<runtime::CompiledKernel> compile(std::span<const ir::Kernel* const> kernels) override;

  [[nodiscard]] const codegen::Jit& jit() const { return jit_; }
  [[nodiscard]] std::int64_t size() const { return std::ssize(by_text_); }

 private:
  int threads_;
  codegen::Jit jit_;
  std::unordered_map<std::string, runtime::CompiledKernel> by_text_;
};

/// For kernels that run only once: a small one is evaluated sooner than it is compiled.
class OneOffBackend : public ir::Backend {
 public:
  OneOffBackend(ir::Backend& small, ir::Backend& large) : small_(small), large_(large) {}

  std::vector<runtime::CompiledKernel> compile(std::span<const ir::Kernel* const> kernels) override;

 private:
  ir::Backend& small_;
  ir::Backend& large_;
};

}  // namespace braze::api
