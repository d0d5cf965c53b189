#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "codegen/cuda/generate.h"
#include "codegen/cuda/nvrtc.h"
#include "runtime/linked/image.h"

namespace braze::api {

/// Collects the distinct kernels of a library for GPUs. They are generated for the oldest target,
/// and compiled for each. What it gives for one cannot be run.
class GpuCode : public ir::Backend {
 public:
  /// Each of `targets` is such as "sm_80". If there is none, that of `usual` is taken.
  GpuCode(const std::vector<std::string>& targets, const ir::Target& usual,
          const codegen::cuda::Nvrtc& nvrtc);

  std::vector<runtime::CompiledKernel> compile(std::span<const ir::Kernel* const> kernels) override;
  [[nodiscard]] ir::Sym blocks_of(const runtime::CompiledKernel& code) const override;

  [[nodiscard]] const ir::Target& target() const { return target_; }
  /// With the kernels of all routines that `contents` may call.
  [[nodiscard]] runtime::image::Machine build(const runtime::Library::Contents& contents,
                                              int threads) const;

 private:
  const codegen::cuda::Nvrtc& nvrtc_;
  std::vector<int> architectures_;
  ir::Target target_;
  std::vector<codegen::cuda::KernelSource> sources_;
  std::unordered_map<std::string, std::size_t> positions_;  ///< By text.
};

}  // namespace braze::api
