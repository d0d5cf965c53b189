#pragma once

#include <functional>
#include <span>

#include "runtime/builtins.h"

namespace braze::runtime {

/// A callback of the host's. Programs hold it as the type of a stand-in, whose name is the
/// operator's.
struct HostFunction : ClassInfo {
  std::function<Value(std::span<const Value>)> call;
};

/// Takes that stand-in, a declaration and the arguments, and gives a result that is as declared:
///
///     (dtype, size or None, ...)   a contiguous tensor at the start of its storage
///     another tuple, or a list     one of as many items, each as declared
///     a number or a str            any value of that type
///     None                         anything
const Builtin& host_call();

}  // namespace braze::runtime
