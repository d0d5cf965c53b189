#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>

#include "api/disk_cache.h"
#include "codegen/cuda/generate.h"
#include "codegen/cuda/nvrtc.h"
#include "ir/kernel.h"
#include "runtime/cuda/module.h"

namespace braze::api {

/// 80 for "sm_80".
int architecture_named(const std::string& name);
void require_room_for_parameters(const ir::Kernel& kernel,
                                 const codegen::cuda::KernelSource& source);

/// Generates and compiles kernels for a GPU, each distinct one once, and none that is in the cache
/// on disk. It needs no GPU itself.
class GpuKernels : public ir::Backend {
 public:
  /// `target` is such as "sm_80". If empty: this machine's GPU, or sm_80 if it has none.
  GpuKernels(const std::string& target, int threads, std::filesystem::path cache_folder);

  std::vector<runtime::CompiledKernel> compile(std::span<const ir::Kernel* const> kernels) override;
  [[nodiscard]] ir::Sym blocks_of(const runtime::CompiledKernel& code) const override;

  /// Throws an `Error` unless this machine has a GPU that can run the kernels.
  void require_gpu() const;
  /// What the driver loads.
  std::string image_of(const std::string& source);
  std::string ptx_of(const std::string& source);

  const codegen::cuda::Nvrtc& nvrtc() { return compiler().nvrtc; }
  [[nodiscard]] const ir::Target& target() const { return target_; }
  [[nodiscard]] std::int64_t compiled() const { return compiled_; }

 private:
  struct Compiler {
    codegen::cuda::Nvrtc nvrtc;
    int architecture = 0;  ///< The target's, unless NVRTC is too old to know it.
    codegen::cuda::Nvrtc::Output output;
    DiskCache disk;
  };
  struct Functions {
    std::shared_ptr<runtime::cuda::Module> module;
    std::vector<std::string> names;
  };

  const Compiler& compiler();
  /// Whether the disk had it.
  bool load(const std::string& text, const codegen::cuda::KernelSource& source);
  /// The sources' functions are numbered from `first`.
  void build(std::span<const std::string> texts,
             std::span<const codegen::cuda::KernelSource> sources, std::size_t first);
  void add(const std::string& text, const codegen::cuda::KernelSource& source,
           const Functions& functions, std::size_t position);

  const runtime::cuda::GpuInfo* gpu_;  ///< Null if this machine has none.
  ir::Target target_;
  int threads_;
  std::filesystem::path cache_folder_;
  std::optional<Compiler> compiler_;
  std::int64_t compiled_ = 0;
  std::unordered_map<std::string, Functions> by_binary_key_;
  std::unordered_map<std::string, runtime::DeviceKernel> by_text_;
  std::unordered_map<const runtime::DeviceKernel*, ir::Sym> blocks_;
};

}  // namespace braze::api
