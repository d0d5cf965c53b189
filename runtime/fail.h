#pragma once

#include <fmt/core.h>

#include <string>
#include <utility>

#include "braze/error.h"

namespace braze {

/// Throws the Python exception `type`. Whoever knows the place in the source adds it.
template <class... Args>
[[noreturn]] void fail(const char* type, fmt::format_string<Args...> message, Args&&... args) {
  throw Error(Error::Kind::Program, type, fmt::format(message, std::forward<Args>(args)...));
}

/// Throws "`what` is not supported yet".
template <class... Args>
[[noreturn]] void unsupported(fmt::format_string<Args...> what, Args&&... args) {
  throw Error(Error::Kind::Unsupported, "",
              fmt::format(what, std::forward<Args>(args)...) + " is not supported yet");
}

/// Throws a `std::logic_error` that says that this is a bug in Braze.
[[noreturn]] void broken_invariant(const std::string& what, const char* file, int line);

}  // namespace braze

#define BRAZE_BUG(...) ::braze::broken_invariant(fmt::format(__VA_ARGS__), __FILE__, __LINE__)
#define BRAZE_ASSERT(condition) \
  ((condition) ? void() : ::braze::broken_invariant(#condition, __FILE__, __LINE__))
