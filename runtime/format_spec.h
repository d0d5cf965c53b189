#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "braze/value.h"

namespace braze::runtime {

/// Python's format specification: `[[fill]align][sign][z][#][0][width][,][.precision][type]`.
/// A `char` that is 0 was not given.
struct FormatSpec {
  /// `type_name` is that of the value to format.
  static FormatSpec parse(std::string_view text, std::string_view type_name);

  [[nodiscard]] std::string format_str(std::string_view text) const;
  /// For an int, `precision` is the least number of digits, as in %-formatting.
  [[nodiscard]] std::string format_int(std::int64_t number) const;
  [[nodiscard]] std::string format_float(double number) const;
  [[nodiscard]] std::string format_complex(Complex number) const;

  std::string fill = " ";
  char align = 0;
  char sign = 0;
  bool no_negative_zero = false;
  bool alternate = false;
  std::int64_t width = 0;
  char separator = 0;
  std::optional<int> precision;
  char type = 0;
};

/// Removes the first character of `text` and gives it, if it is one of `choices`. Else 0.
char take_one_of(std::string_view& text, std::string_view choices);
/// Removes the digits at the start of `text` and gives their value, if there are any.
std::optional<int> take_count(std::string_view& text);
/// `chr(code)`.
std::string character_numbered(std::int64_t code);

}  // namespace braze::runtime
