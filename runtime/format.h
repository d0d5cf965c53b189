#pragma once

#include <string>
#include <string_view>

#include "braze/value.h"

/// Python's ways to turn values into text, besides `repr` and `str`.
namespace braze::runtime {

/// `format(value, spec)`.
std::string format_value(const Value& value, std::string_view spec);
/// `pattern % operand`.
std::string format_percent(std::string_view pattern, const Value& operand);
/// `pattern.format(*positional, **named)`.
std::string format_braces(std::string_view pattern, const List& positional, const Dict& named);
/// `ascii(value)`.
std::string ascii(const Value& value);
/// As PyTorch prints it, with the default options.
std::string tensor_text(const Tensor& tensor);

}  // namespace braze::runtime
