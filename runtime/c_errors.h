#pragma once

#include <fmt/core.h>

#include <span>
#include <string>
#include <utility>

#include "braze/abi.h"
#include "braze/error.h"

/// Exceptions as the C interface's statuses and errors.
namespace braze::runtime {

/// The host gave the C interface what it cannot take.
class Misuse : public Error {
 public:
  explicit Misuse(std::string what) : Error(Kind::Program, "", std::move(what)) {}
};

template <class... Args>
[[noreturn]] void misuse(fmt::format_string<Args...> message, Args&&... args) {
  throw Misuse(fmt::format(message, std::forward<Args>(args)...));
}

/// `what` names the pointer.
template <class T>
T* not_null(T* pointer, const char* what) {
  if (pointer == nullptr) misuse("{} is null", what);
  return pointer;
}

template <class T>
std::span<const T> array_of(const T* first, std::size_t count, const char* what) {
  return {count > 0 ? not_null(first, what) : first, count};
}

/// Of options, which `initialiser` makes.
void require_version(std::uint32_t version, const char* initialiser);

/// Describes the exception that is being handled, in `*error` unless that is null.
braze_status report_exception(braze_error** error) noexcept;

/// The body of a function of the C interface.
template <class Work>
braze_status guarded(braze_error** error, const Work& work) noexcept {
  if (error != nullptr) *error = nullptr;
  try {
    work();
    return BRAZE_OK;
  } catch (...) {
    return report_exception(error);
  }
}

/// Likewise of one that gives what `make` makes, or else null.
template <class T, class Make>
braze_status give(T** result, braze_error** error, const Make& make) noexcept {
  return guarded(error, [&] {
    *not_null(result, "the pointer to receive the result") = nullptr;
    *result = make();
  });
}

}  // namespace braze::runtime
