#pragma once

#include <string>
#include <unordered_map>

#include "api/disk_cache.h"
#include "codegen/llvm/jit.h"
#include "ir/kernel.h"

namespace braze::api {

/// Schedules and compiles kernels, each distinct one once, and none that is in the cache on disk.
class KernelCache : public ir::Backend {
 public:
  KernelCache(int threads, const std::filesystem::path& folder)
      : threads_(threads), disk_(folder, jit_.cpu_identity()) {}

  std::vector<runtime::CompiledKernel> compile(std::span<const ir::Kernel* const> kernels) override;

  [[nodiscard]] const codegen::Jit& jit() const { return jit_; }
  [[nodiscard]] std::int64_t compiled() const { return compiled_; }

 private:
  /// Whether the disk had it.
  bool load(const std::string& text);

  int threads_;
  codegen::Jit jit_;
  DiskCache disk_;
  std::int64_t compiled_ = 0;
  std::unordered_map<std::string, std::vector<runtime::CompiledKernel>> by_binary_key_;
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
