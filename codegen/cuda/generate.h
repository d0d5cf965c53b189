#pragma once

#include <span>
#include <string>

#include "ir/kernel.h"
#include "ir/target.h"

/// Tensor expressions to CUDA C++ that needs no header.
namespace braze::codegen::cuda {

/// One `extern "C" __global__` function, for a grid and a block of one dimension each.
///
/// It has one parameter of 8 bytes for each of the kernel's, as in a `runtime::Slot`. A buffer is
/// aligned to 16 bytes. If the kernel has checks, two more follow: a pointer to three int64s, laid
/// out as a `runtime::Fault`, and a number that a failing check adds to its own slot. The thread
/// that first changes `check` from -1 writes the rest.
struct KernelSource {
  std::string text;
  int threads = 0;
  /// In terms of the kernel's size parameters, and within CUDA's limit. 0: there is nothing to do.
  ir::Sym blocks;
  int dynamic_shared_bytes = 0;
  bool has_checks = false;
};

KernelSource generate(const ir::Kernel& kernel, const std::string& name, const ir::Target& target);

/// One program for NVRTC: the functions that the kernels call, and then the kernels.
std::string program_of(std::span<const KernelSource> kernels);

}  // namespace braze::codegen::cuda
