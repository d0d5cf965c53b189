#pragma once

#include <exception>
#include <optional>
#include <string_view>

#include "braze/cancel.h"
#include "python/native/tensors.h"

/// Leaving Python for Braze, and coming back from there to call it.
namespace braze::python {

/// While it lives, other threads run Python, none forks, and Ctrl-C cancels what this one does.
/// Each use of a model needs one, as a thread that holds the model's locks may wait for the GIL.
class Outside {
 public:
  Outside();
  Outside(const Outside&) = delete;
  Outside& operator=(const Outside&) = delete;
  ~Outside();

  /// What Ctrl-C sets, for the C interface. Null if it does not concern this thread.
  [[nodiscard]] const int* interruption() const { return interruption_; }

 private:
  const int* interruption_;
  Cancellation::Scope watching_;
  PyThreadState* thread_;
};

template <class Work>
auto outside(const Work& work) {
  const Outside leave;
  return work();
}

/// Raises it as `braze._errors` says, unless a callback's exception was its cause. `users_class` is
/// the program's class of that name, or None.
void set_python_error(const Error& error, nb::handle users_class);

/// Keeps the exception under way for `set_python_error`, and throws an `Error` that ends the call.
[[noreturn]] void fail_callback();

/// Runs `work` with the GIL, on a thread that is outside.
template <class Work>
auto call_back(const Work& work) {
  const nb::gil_scoped_acquire gil;
  try {
    return work();
  } catch (const nb::python_error&) {
    fail_callback();
  }
}

/// To `sys.stdout`, from a thread that is outside.
void print(std::string_view text);

/// Has `os.fork` wait until no other thread is outside, so that a child finds all locks free.
void prepare_for_forks();

}  // namespace braze::python
