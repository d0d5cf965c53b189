#include "runtime/stack.h"

#include <pthread.h>

#include <cstdint>

#include "runtime/fail.h"

namespace braze::runtime {

std::size_t stack_left() {
  thread_local const void* const end = [] {
    pthread_attr_t attributes;
    void* lowest = nullptr;
    std::size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return lowest;
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    return lowest;
  }();
  return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) -
         reinterpret_cast<std::uintptr_t>(end);
}

void require_stack_to_compile() {
  constexpr std::size_t kLeastKibibytes = 448;
  if (const std::size_t left = stack_left() >> 10; left < kLeastKibibytes) {
    fail("RecursionError",
         "compiling needs {} KiB of stack, but this thread has {} KiB left; load and prepare the "
         "model on another thread",
         kLeastKibibytes, left);
  }
}

}  // namespace braze::runtime
