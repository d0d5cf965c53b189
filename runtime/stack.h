#pragma once

#include <cstddef>
#include <cstdint>

namespace braze::runtime {

/// The bytes that remain of this thread's stack. A host's thread may have very few. On another
/// stack, such as a fiber's, nothing tells where that ends, and the answer is `kUnknownStack`.
std::size_t stack_left();
constexpr std::size_t kUnknownStack = SIZE_MAX;

/// Throws unless that is enough to start a compile. What recurses as deep as a program is nested
/// also checks as it goes.
void require_stack_to_compile();

/// Throws unless it is enough for a walk that is inside `depth` containers to enter another.
void require_stack_to_nest(int depth);

/// Kernels keep their tiles on the stack. This is enough for any, and the next for any that has too
/// little work to share among threads.
constexpr std::size_t kKernelStack = 3 << 20;
constexpr std::size_t kSmallKernelStack = 320 << 10;

void run_on_spare_stack(void (*work)(const void*), const void* data);

/// Calls `work`: on a stack from the pool, unless `bytes` are known to remain of this one.
template <class Work>
void with_stack_of(std::size_t bytes, const Work& work) {
  if (const std::size_t left = stack_left(); left >= bytes && left != kUnknownStack) [[likely]] {
    return work();
  }
  run_on_spare_stack([](const void* data) { (*static_cast<const Work*>(data))(); }, &work);
}

}  // namespace braze::runtime
