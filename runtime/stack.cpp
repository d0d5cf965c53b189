#include "runtime/stack.h"

#include <pthread.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <ucontext.h>

#include <cstdint>
#include <exception>

#include "runtime/fail.h"
#include "runtime/pool.h"

namespace braze::runtime {
namespace {

struct Stack {
  [[nodiscard]] bool holds(std::uintptr_t address) const { return address - lowest < size; }

  std::uintptr_t lowest = 0;
  std::size_t size = 0;
};

/// The main thread's, or an empty one. For that thread, `pthread_getattr_np` reads all of
/// /proc/self/maps, which is a quarter of a small library's time to its first result.
Stack initial_stack() {
  // Linux keeps this much free below the stack, whatever its limit was when the process began.
  constexpr rlim_t kAlwaysFree = 128 << 20;
  // The program's name lies at the top, or at most its environment does above that.
  constexpr rlim_t kAboveName = 64 << 10;
  const std::uintptr_t name = getauxval(AT_EXECFN);
  rlimit limit{};
  if (name == 0 || getrlimit(RLIMIT_STACK, &limit) != 0) return {};
  if (limit.rlim_cur < kKernelStack || limit.rlim_cur > kAlwaysFree) return {};
  const std::size_t size = limit.rlim_cur - kAboveName;
  return {name - size, size};
}

Stack stack_of_thread(std::uintptr_t here) {
  if (const Stack initial = initial_stack(); initial.holds(here)) return initial;
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* lowest = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  return {reinterpret_cast<std::uintptr_t>(lowest), size};
}

}  // namespace

std::size_t stack_left() {
  const auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  thread_local const Stack own = stack_of_thread(here);
  return own.holds(here) ? here - own.lowest : kUnknownStack;
}

void require_stack_to_nest(int depth) {
  constexpr int kAlwaysFits = 8;
  // Enough to throw.
  constexpr std::size_t kReserve = 24 << 10;
  if (depth > kAlwaysFits && stack_left() < kReserve) {
    fail("RecursionError", "a value is nested too deeply for this thread's stack");
  }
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
