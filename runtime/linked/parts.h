#pragma once

#include <cstddef>
#include <vector>

#include "runtime/builtin_tables.h"
#include "runtime/linked/image.h"

namespace braze::runtime {

/// Where a library's kernels run.
struct LinkedDevice {
  std::vector<CompiledKernel> kernels;
  Library::AcceleratorMaker make_accelerator;  ///< It owns what `kernels` point to.
};

/// Throws an `Error` if this machine has no such device.
using DeviceOpener = LinkedDevice (*)(const image::Machine& machine);

/// Throws an `Error` unless this CPU can run the kernels.
void require_cpu_features(const image::Machine& machine);

/// All that `braze compile` adds to the runtime. The linker keeps what these pointers lead to.
struct LinkedParts {
  const std::byte* image;
  const std::byte* const* blocks;
  const CompiledKernel::Entry* kernels;
  const BuiltinTable* const* tables;
  const DeviceOpener* open_device;  ///< Null for the CPU.
};

}  // namespace braze::runtime
