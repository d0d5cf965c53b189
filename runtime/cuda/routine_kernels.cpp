#include "runtime/cuda/routine_kernels.h"

#include <fmt/core.h>

namespace braze::runtime::cuda {

std::string bits_declaration(DType dtype) {
  switch (size_of(dtype)) {
    case 1: return "typedef unsigned char Bits;\n";
    case 2: return "typedef unsigned short Bits;\n";
    case 4: return "typedef unsigned Bits;\n";
    default: return "typedef u64 Bits;\n";
  }
}

std::string RoutineKernel::source() const {
  return fmt::format(R"(typedef long long i64;
typedef unsigned long long u64;
constexpr int kThreads = {};
__device__ inline i64 thread_number() {{ return (i64)blockIdx.x * kThreads + threadIdx.x; }}
{}{})",
                     kRoutineThreads, declarations, text);
}

void launch(Instance& gpu, const RoutineKernel& kernel, std::int64_t threads,
            std::span<const Slot> arguments) {
  const auto source = [&] { return kernel.source(); };
  const std::string name(kernel.name);
  gpu.stream().launch(gpu.kernel(name + kernel.declarations, name, kRoutineThreads, source),
                      divided_up(threads, kRoutineThreads), arguments);
}

}  // namespace braze::runtime::cuda
