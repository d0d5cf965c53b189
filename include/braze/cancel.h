#pragma once

#include <atomic>

#include "braze/error.h"

namespace braze {

/// Stops what threads have asked of Braze: loading, compiling and calls. Each then throws an
/// `Error` for which `is_cancellation` holds. No `except` in the program can catch that.
class Cancellation {
 public:
  /// While it lives, what this thread asks of Braze watches the cancellation, which outlives it.
  /// Of nested scopes, only the innermost counts.
  class Scope {
   public:
    explicit Scope(const Cancellation& cancellation) : Scope(cancellation.flag()) {}
    /// Watches an int of the host's, as `braze_watch` does. Null is never set.
    explicit Scope(const volatile int* flag);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    const volatile int* outer_;
  };

  /// From any thread, or a signal handler. It holds, for later calls too, until `withdraw`.
  void request() noexcept { std::atomic_ref(flag_).store(1, std::memory_order_relaxed); }
  void withdraw() noexcept { std::atomic_ref(flag_).store(0, std::memory_order_relaxed); }

  /// For the C interface.
  [[nodiscard]] const int* flag() const { return &flag_; }

 private:
  int flag_ = 0;
};

/// Its type is "KeyboardInterrupt".
bool is_cancellation(const Error& error);

}  // namespace braze
