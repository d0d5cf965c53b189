#pragma once

#include <cstddef>

namespace braze::runtime {

/// The bytes that remain of this thread's stack. A host's thread may have very few.
std::size_t stack_left();

/// Throws unless that is enough to start a compile. What recurses as deep as a program is nested
/// also checks as it goes.
void require_stack_to_compile();

/// Kernels keep their tiles on the stack. This is enough for any, and the next for any that has too
/// little work to share among threads.
constexpr std::size_t kKernelStack = 3 << 20;
constexpr std::size_t kSmallKernelStack = 256 << 10;

void run_on_spare_stack(void (*work)(const void*), const void* data);

/// Calls `work`: on a stack from the pool, if fewer than `bytes` remain of the thread's.
template <class Work>
void with_stack_of(std::size_t bytes, const Work& work) {
  if (stack_left() >= bytes) [[likely]]
    return work();
  run_on_spare_stack([](const void* data) { (*static_cast<const Work*>(data))(); }, &work);
}

}  // namespace braze::runtime
