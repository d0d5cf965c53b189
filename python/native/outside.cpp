#include "python/native/outside.h"

#include <cxxabi.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>
#include <utility>

#include "python/native/crossing.h"

namespace braze::python {
namespace {

using namespace std::chrono_literals;

// The GIL guards these.
int outside_count = 0;
int forks_waiting = 0;

thread_local int own_count = 0;
thread_local bool is_main_thread = gettid() == getpid();
thread_local std::exception_ptr callback_failure;

Cancellation interruption;
void (*pythons_handler)(int) = nullptr;

void on_interrupt(int number) {
  interruption.request();
  pythons_handler(number);
}

/// Whether Ctrl-C means KeyboardInterrupt, in which case `on_interrupt` now sees it first.
bool intercept_interrupts() {
  static const nb::handle signals = nb::module_::import_("_signal").release();
  if (!signals.attr("getsignal")(SIGINT).is(signals.attr("default_int_handler"))) return false;
  struct sigaction action{};
  sigaction(SIGINT, nullptr, &action);
  if (action.sa_handler == on_interrupt) return true;
  if ((action.sa_flags & SA_SIGINFO) != 0 || action.sa_handler == SIG_DFL ||
      action.sa_handler == SIG_IGN) {
    return false;
  }
  pythons_handler = std::exchange(action.sa_handler, on_interrupt);
  return sigaction(SIGINT, &action, nullptr) == 0;
}

const int* interruption_flag() {
  if (!is_main_thread) return nullptr;
  // Python may set another handler at any time, as notebooks do for each cell. But asking takes a
  // system call, which a loop of short calls cannot afford.
  static std::chrono::steady_clock::time_point asked;
  static bool is_intercepted = false;
  if (const auto now = std::chrono::steady_clock::now(); now - asked > 1ms) {
    is_intercepted = intercept_interrupts();
    asked = now;
  }
  if (own_count == 0) interruption.withdraw();
  return is_intercepted ? interruption.flag() : nullptr;
}

template <class Condition>
void wait_until(const Condition& holds) {
  while (!holds()) {
    const nb::gil_scoped_release others_run;
    std::this_thread::sleep_for(200us);
  }
}

PyThreadState* leave_python() {
  if (own_count == 0) wait_until([] { return forks_waiting == 0; });
  ++outside_count;
  ++own_count;
  return PyEval_SaveThread();
}

}  // namespace

Outside::Outside()
    : interruption_(interruption_flag()), watching_(interruption_), thread_(leave_python()) {}

Outside::~Outside() {
  try {
    PyEval_RestoreThread(thread_);
  } catch (abi::__forced_unwind&) {
    // Python is ending, and this is a daemon. Unwinding would drop references without the GIL.
    for (;;) pause();
  }
  --outside_count;
  --own_count;
}

void set_python_error(const Error& error, nb::handle users_class) {
  try {
    if (callback_failure) std::rethrow_exception(std::exchange(callback_failure, nullptr));
    if (is_cancellation(error)) {
      if (PyErr_CheckSignals() == 0) PyErr_SetNone(PyExc_KeyboardInterrupt);
      return;
    }
    nb::list places;
    for (const Place& place : error.places) {
      places.append(
          nb::make_tuple(str_of(place.file), place.line, place.column, str_of(place.text)));
    }
    const nb::object exception =
        nb::module_::import_("braze._errors")
            .attr("from_native")(error.kind == Error::Kind::Unsupported, str_of(error.type),
                                 str_of(error.message), places, str_of(error.render()),
                                 users_class);
    PyErr_SetObject(exception.type().ptr(), exception.ptr());
  } catch (nb::python_error& other) {
    other.restore();
  }
}

void fail_callback() {
  callback_failure = std::current_exception();
  throw Error(Error::Kind::Program, "", "Python raised an exception");
}

void print(std::string_view text) {
  call_back([&] {
    const nb::handle stream = PySys_GetObject("stdout");
    if (stream && !stream.is_none()) stream.attr("write")(str_of(text));
  });
}

void prepare_for_forks() {
  const auto before = [] {
    ++forks_waiting;
    wait_until([] { return outside_count == own_count; });
  };
  const auto in_child = [] {
    forks_waiting = 0;
    is_main_thread = true;
  };
  nb::module_::import_("os").attr("register_at_fork")(
      nb::arg("before") = nb::cpp_function(before),
      nb::arg("after_in_parent") = nb::cpp_function([] { --forks_waiting; }),
      nb::arg("after_in_child") = nb::cpp_function(in_child));
}

}  // namespace braze::python
