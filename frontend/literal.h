#pragma once

#include <optional>

#include "braze/value.h"
#include "frontend/ast.h"

namespace braze::frontend {

/// The value of a string, None, a bool, or a number with its sign. Empty for any other node, and
/// for an integer beyond 64 bits.
std::optional<Value> constant_of(const ast::Node& node);

/// As `constant_of`, sums like `1+2j`, and tuples, lists and dicts of such. Throws a SyntaxError
/// for anything else.
Value literal_of(const ast::Node& node);

}  // namespace braze::frontend
