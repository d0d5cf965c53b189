#include "runtime/cuda/gpu.h"

#include <array>

#include "runtime/fail.h"

namespace braze::runtime::cuda {
namespace {

GpuInfo first_gpu() {
  const Driver& cuda = driver();
  const Status status = cuda.init.attempt(0);
  if (status != kSuccess && status != kNoDevice) {
    fail("",
         "the NVIDIA driver did not start ({}): see what nvidia-smi says, or use the device 'cpu'",
         status_text(status));
  }
  int count = 0;
  if (status == kSuccess) cuda.get_device_count(&count);
  if (count == 0) {
    fail("", "no NVIDIA GPU was found: check CUDA_VISIBLE_DEVICES, or use the device 'cpu'");
  }

  GpuInfo gpu;
  cuda.get_device(&gpu.device, 0);
  std::array<char, 256> name{};
  cuda.get_device_name(name.data(), name.size() - 1, gpu.device);
  gpu.name = name.data();
  int major = 0;
  int minor = 0;
  cuda.get_device_attribute(&major, kComputeCapabilityMajor, gpu.device);
  cuda.get_device_attribute(&minor, kComputeCapabilityMinor, gpu.device);
  gpu.architecture = 10 * major + minor;
  if (gpu.architecture < kOldestArchitecture) {
    fail("",
         "the GPU is too old: {} is sm_{}, and Braze needs sm_{} or later; pick another with "
         "CUDA_VISIBLE_DEVICES, or use the device 'cpu'",
         gpu.name, gpu.architecture, kOldestArchitecture);
  }
  return gpu;
}

}  // namespace

const GpuInfo& find_gpu() {
  // Never destroyed, since tensors in static objects may outlive any other.
  static const GpuInfo& gpu = *new GpuInfo(first_gpu());
  return gpu;
}

Gpu::Gpu() {
  const int device = find_gpu().device;
  driver().retain_primary_context(&context_, device);
}

Gpu::~Gpu() { driver().release_primary_context.in_destructor(find_gpu().device); }

Gpu::Current::Current(const Gpu& gpu) { driver().push_context(gpu.context_); }

Gpu::Current::Current(const Gpu& gpu, std::nothrow_t /*unused*/) noexcept {
  const Status status = driver().push_context.attempt(gpu.context_);
  is_pushed_ = status == kSuccess;
  if (!is_pushed_) defer_failure(driver().push_context.symbol, status);
}

Gpu::Current::~Current() {
  ContextHandle popped = nullptr;
  if (is_pushed_) driver().pop_context.in_destructor(&popped);
}

}  // namespace braze::runtime::cuda
