#include <algorithm>

#include "runtime/cuda/instance.h"
#include "runtime/fail.h"
#include "runtime/linked/parts.h"

namespace braze::runtime {
namespace {

/// A cubin runs on its own architecture and the later ones of its family, and PTX on all later.
std::string code_for(const image::GpuModule& module, int architecture) {
  const image::GpuBuild* best = &module.builds.back();
  for (const image::GpuBuild& build : module.builds) {
    const bool fits =
        build.architecture <= architecture && build.architecture / 10 == architecture / 10;
    if (fits && !build.is_ptx) best = &build;
  }
  return {reinterpret_cast<const char*>(best->code->data()), best->code->bytes()};
}

struct LoadedCode {
  [[nodiscard]] std::string routine(const std::string& source) const {
    const auto found = std::ranges::find(modules, source, &image::GpuModule::source);
    if (found == modules.end()) BRAZE_BUG("a library lacks this routine:\n{}", source);
    return code_for(*found, architecture);
  }

  int architecture;
  std::vector<image::GpuModule> modules;
  std::vector<DeviceKernel> kernels;
};

LinkedDevice open_gpu(const image::Machine& machine) {
  const cuda::GpuInfo& gpu = cuda::find_gpu();
  if (gpu.architecture < machine.gpu_architectures.front()) {
    fail("", "this library was compiled for {}, but {} is only sm_{}: compile it for that too",
         machine.target, gpu.name, gpu.architecture);
  }
  const auto code = std::make_shared<LoadedCode>(LoadedCode{gpu.architecture, machine.gpu_modules});
  std::vector<std::shared_ptr<cuda::Module>> loaded(machine.gpu_modules.size());
  for (const auto& [module, name, threads, shared_bytes, has_checks] : machine.gpu_kernels) {
    if (!loaded[module]) {
      loaded[module] =
          std::make_shared<cuda::Module>(code_for(machine.gpu_modules[module], gpu.architecture));
    }
    code->kernels.push_back({loaded[module], name, threads, shared_bytes, has_checks});
  }

  LinkedDevice device;
  for (const DeviceKernel& kernel : code->kernels) device.kernels.push_back({.on_device = &kernel});
  device.make_accelerator = [code] {
    return std::make_unique<cuda::Instance>(
        [code](const std::string& source) { return code->routine(source); });
  };
  return device;
}

}  // namespace

extern "C" const DeviceOpener braze_part_gpu = open_gpu;

}  // namespace braze::runtime
