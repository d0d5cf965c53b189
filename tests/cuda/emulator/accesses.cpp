#include "tests/cuda/emulator/accesses.h"

#include <csignal>

#include "tests/cuda/emulator/block.h"
#include "tests/cuda/emulator/global_races.h"
#include "tests/cuda/emulator/shared_memory.h"

namespace emulator {
namespace {

Range constants;
std::uint64_t count = 0;
struct sigaction earlier_actions[NSIG];

void check(const void* address, std::size_t bytes, std::size_t alignment, Use use) {
  ++count;
  const Range access = Range::of(address, bytes);
  if (stacks().holds(access) || Range::of(&registers, sizeof registers).holds(access)) return;
  if (use == Use::Read && constants.holds(access)) return;
  if (access.start % alignment != 0) {
    fault(kMisalignedAddress, fmt::format("a misaligned access of {} bytes at {}", bytes, address));
  }
  if (is_shared(access.start)) return check_shared(access, use);
  if (device_heap().find(access) || pinned_heap().find(access)) return check_order(access, use);
  const bool is_near = device_heap().spans(access.start) || pinned_heap().spans(access.start);
  fault(kIllegalAddress,
        fmt::format("a {} of {} bytes at {}, which is {}", use == Use::Read ? "read" : "write",
                    bytes, address, is_near ? "out of any allocation" : "not device memory"));
}

void on_signal(int number, siginfo_t* info, void*) {
  if (is_in_kernel()) {
    if (number == SIGFPE) trap("an integer division whose result is undefined");
    fault(kIllegalAddress, fmt::format("an illegal or misaligned access at {}", info->si_addr));
  }
  if (device_heap().spans(reinterpret_cast<Address>(info->si_addr))) {
    std::fputs("emulator: the host touched device memory\n", stderr);
  }
  // The instruction runs again, and ends the process as it would have.
  sigaction(number, &earlier_actions[number], nullptr);
}

}  // namespace

void start_checking(const Range& image) {
  constants = image;
  fence();
}

std::uint64_t checked_accesses() { return count; }

void handle_signals() {
  struct sigaction action{};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_NODEFER;  // After a kernel's crash it never returns.
  for (const int number : {SIGSEGV, SIGBUS, SIGFPE}) {
    sigaction(number, &action, &earlier_actions[number]);
  }
}

void check_atomic(const void* address, int bytes) { check(address, bytes, bytes, Use::Atomic); }

#pragma GCC visibility push(default)
extern "C" {

#define CHECKS(bytes)                                                                 \
  void __tsan_read##bytes(void* address) { check(address, bytes, bytes, Use::Read); } \
  void __tsan_write##bytes(void* address) { check(address, bytes, bytes, Use::Write); }
CHECKS(1)
CHECKS(2)
CHECKS(4)
CHECKS(8)
CHECKS(16)
#undef CHECKS

void __tsan_read_range(void* address, std::size_t bytes) { check(address, bytes, 1, Use::Read); }
void __tsan_write_range(void* address, std::size_t bytes) { check(address, bytes, 1, Use::Write); }
void __tsan_init() {}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace emulator
