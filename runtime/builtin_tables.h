#pragma once

#include <span>

#include "runtime/bind.h"

/// A compiled library links only the tables that its programs import from.
#define BRAZE_BUILTIN_TABLES(X) \
  X(number)                     \
  X(complex)                    \
  X(math)                       \
  X(value)                      \
  X(string)                     \
  X(container)                  \
  X(tensor)                     \
  X(scan)                       \
  X(sorting)                    \
  X(detection)                  \
  X(fourier)                    \
  X(linalg)

namespace braze::runtime {

using BuiltinTable = std::span<const Builtin> (*)();

/// Unlike `find_builtin`, it links no other table. Null if there is none of that name.
const Builtin* find_in(std::span<const Builtin> table, std::string_view name);

}  // namespace braze::runtime
