#pragma once

#include <atomic>
#include <cstdint>

namespace braze::runtime {

/// One argument of a kernel. A bool is an integer.
union Slot {
  void* buffer;
  std::int64_t integer;
  double real;
};

/// Where a kernel reports a failed check. The part that first sets `check` writes the rest.
struct Fault {
  std::atomic<std::int64_t> check = -1;
  std::int64_t value = 0;
  std::int64_t limit = 0;
};

struct DeviceKernel;

/// Machine code for a kernel. A launch calls it once for each `part` of `parts`, in any order or
/// at once. The result does not depend on `parts`.
struct CompiledKernel {
  using Entry = void (*)(const Slot* arguments, Fault* fault, std::int64_t part, std::int64_t parts,
                         const void* closure);
  Entry entry = nullptr;
  const void* closure = nullptr;
  const DeviceKernel* on_device = nullptr;  ///< In place of `entry`, for a GPU.
};

}  // namespace braze::runtime
