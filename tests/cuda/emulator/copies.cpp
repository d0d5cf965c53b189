// The stand-in driver's functions for memory.

#include <cstring>

#include "tests/cuda/emulator/context.h"

namespace emulator {
namespace {

Range on_device(Address start, std::size_t bytes) {
  const Range range{start, bytes};
  require(bytes == 0 || device_heap().find(range), kInvalidValue,
          "{} bytes at {:#x} are not in one allocation of the device", bytes, start);
  return range;
}

Range on_host(const void* start, std::size_t bytes) {
  const Range range = Range::of(start, bytes);
  require(!device_heap().spans(range.start), kInvalidValue, "{} is not the host's memory", start);
  require(!pinned_heap().spans(range.start) || pinned_heap().find(range), kInvalidValue,
          "{} bytes at {} are not in one pinned allocation", bytes, start);
  return range;
}

void copy_later(void* stream, const Range& to, const Range& from) {
  context().enqueue(stream, [=] { std::memcpy(to.data(), from.data(), to.bytes); });
}

/// Freeing waits for the whole device, as it does on a GPU.
void free_in(Heap& heap, Address start) {
  context().finish_all();
  if (start != 0) heap.free(start);
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int cuMemGetInfo_v2(std::size_t* available, std::size_t* total) {
  return call(__func__, Needs::Context, [&] {
    *available = device_heap().available();
    *total = device_heap().capacity();
  });
}

int cuMemAlloc_v2(Address* start, std::size_t bytes) {
  return call(__func__, Needs::Context, [&] { *start = device_heap().allocate(bytes); });
}

int cuMemFree_v2(Address start) {
  return call(__func__, Needs::Context, [&] { free_in(device_heap(), start); });
}

int cuMemAllocHost_v2(void** start, std::size_t bytes) {
  return call(__func__, Needs::Context,
              [&] { *start = reinterpret_cast<void*>(pinned_heap().allocate(bytes)); });
}

int cuMemFreeHost(void* start) {
  return call(__func__, Needs::Context,
              [&] { free_in(pinned_heap(), reinterpret_cast<Address>(start)); });
}

int cuMemcpyHtoDAsync_v2(Address destination, const void* source, std::size_t bytes, void* stream) {
  return call(__func__, Needs::Context, [&] {
    const Range to = on_device(destination, bytes), from = on_host(source, bytes);
    if (pinned_heap().spans(from.start)) return copy_later(stream, to, from);
    // The device cannot reach pageable memory, so the driver stages it before it returns.
    context().enqueue(stream, [to, staged = std::string(from.data(), bytes)] {
      std::memcpy(to.data(), staged.data(), to.bytes);
    });
  });
}

int cuMemcpyDtoHAsync_v2(void* destination, Address source, std::size_t bytes, void* stream) {
  return call(__func__, Needs::Context, [&] {
    const Range to = on_host(destination, bytes);
    copy_later(stream, to, on_device(source, bytes));
  });
}

int cuMemcpyDtoDAsync_v2(Address destination, Address source, std::size_t bytes, void* stream) {
  return call(__func__, Needs::Context, [&] {
    require(destination + bytes <= source || source + bytes <= destination, kInvalidValue,
            "the source and the destination overlap");
    copy_later(stream, on_device(destination, bytes), on_device(source, bytes));
  });
}

int cuMemsetD8Async(Address start, unsigned char value, std::size_t bytes, void* stream) {
  return call(__func__, Needs::Context, [&] {
    context().enqueue(
        stream, [to = on_device(start, bytes), value] { std::memset(to.data(), value, to.bytes); });
  });
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace emulator
