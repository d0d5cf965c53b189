#pragma once

#include "braze/cancel.h"

namespace braze::runtime {

/// The flag that this thread watches at the moment. A hot loop keeps one at hand.
class Watch {
 public:
  Watch();

  [[nodiscard]] bool is_cancelled() const { return __atomic_load_n(flag_, __ATOMIC_RELAXED) != 0; }
  void check() const {
    if (is_cancelled()) [[unlikely]] {
      stop();
    }
  }

 private:
  [[noreturn]] static void stop();

  const volatile int* flag_;
};

/// Throws if the host has cancelled what this thread is doing.
inline void check_cancelled() { Watch().check(); }

/// What that throws.
Error cancellation();

/// As a `Cancellation::Scope` that lasts until the next such call.
void watch_from_now_on(const volatile int* flag);

}  // namespace braze::runtime
