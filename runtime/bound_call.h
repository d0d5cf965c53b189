#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "runtime/code.h"

namespace braze::runtime {

using NamedValue = std::pair<std::string, Value>;

/// The host's arguments to a method, laid flat in one order however they were given.
struct BoundCall {
  /// Reuses the memory of an earlier call. Arguments that do not fit are left for the code to
  /// refuse.
  void bind(const Method& method, std::span<const Value> positional,
            std::span<const NamedValue> named);

  Keywords keywords;
  std::vector<Value> values;
};

}  // namespace braze::runtime
