#include "runtime/stack.h"

#include <pthread.h>
#include <ucontext.h>

#include <cstdint>
#include <exception>

#include "runtime/fail.h"
#include "runtime/pool.h"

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

void run_on_spare_stack(void (*work)(const void*), const void* data) {
  struct Job {
    void (*work)(const void*);
    const void* data;
    std::exception_ptr error;
  };
  // A context's function takes only ints.
  thread_local Job* current = nullptr;
  Job job{work, data};
  current = &job;
  ucontext_t own;
  ucontext_t spare;
  getcontext(&spare);
  void* const stack = take_from_pool(kKernelStack);
  spare.uc_stack = {.ss_sp = stack, .ss_size = kKernelStack};
  spare.uc_link = &own;
  const auto start = [] {
    Job& taken = *current;
    try {
      taken.work(taken.data);
    } catch (...) {
      taken.error = std::current_exception();
    }
  };
  makecontext(&spare, start, 0);
  swapcontext(&own, &spare);
  give_back_to_pool(stack, kKernelStack);
  if (job.error) std::rethrow_exception(job.error);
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
