#include "runtime/format_spec.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "runtime/arithmetic.h"
#include "runtime/fail.h"
#include "runtime/text.h"

namespace braze::runtime {
namespace {

constexpr std::string_view kAligns = "<>=^";

bool is_one_of(char character, std::string_view choices) {
  return choices.find(character) != choices.npos;
}

std::string in_capitals(std::string text) {
  for (char& letter : text) letter -= letter >= 'a' && letter <= 'z' ? 'a' - 'A' : 0;
  return text;
}

/// With the alignment `=`, the fill goes between `prefix` and `body`.
std::string pad(const FormatSpec& spec, char usual, const std::string& prefix,
                std::string_view body) {
  const std::int64_t missing = spec.width - std::ssize(prefix) - length_of(body);
  const char align = spec.align ? spec.align : usual;
  if (align == '=') return (prefix + repeat(spec.fill, missing)).append(body);
  const std::int64_t before = align == '>' ? missing : align == '^' ? missing / 2 : 0;
  return (repeat(spec.fill, before) + prefix).append(body) + repeat(spec.fill, missing - before);
}

std::string sign_of(const FormatSpec& spec, bool negative) {
  if (negative) return "-";
  return spec.sign == '+' || spec.sign == ' ' ? std::string(1, spec.sign) : "";
}

/// Puts separators among the digits of the whole part. Zeros that fill the width get them too.
std::string assemble(const FormatSpec& spec, const std::string& prefix, std::string_view whole,
                     std::string_view rest, std::size_t group) {
  const bool fills_zeros = spec.align == '=' && spec.fill == "0" && !whole.empty();
  const std::int64_t least = fills_zeros ? spec.width - std::ssize(prefix) - std::ssize(rest) : 0;
  std::string digits;
  for (std::size_t i = 0; i < whole.size() || std::ssize(digits) < least; ++i) {
    if (spec.separator && i > 0 && i % group == 0) digits += spec.separator;
    digits += i < whole.size() ? whole[whole.size() - 1 - i] : '0';
  }
  std::reverse(digits.begin(), digits.end());
  return pad(spec, '>', prefix, digits.append(rest));
}

std::string digits_of(double number, std::chars_format notation, int precision) {
  std::string text(precision + std::size_t{320}, 0);  // No double has more digits before its point.
  char* const begin = text.data();
  text.resize(std::to_chars(begin, begin + text.size(), number, notation, precision).ptr - begin);
  return text;
}

/// The notation `g`, or with `is_plain` that of a precision without a type, which keeps a fraction.
std::string general_digits(double number, int precision, bool alternate, bool is_plain) {
  precision = std::max(precision, 1);
  std::string text = digits_of(number, std::chars_format::scientific, precision - 1);
  const int exponent = std::stoi(text.substr(text.find('e') + 1));
  const bool is_fixed = exponent >= -4 && exponent < precision - (is_plain ? 1 : 0);
  if (is_fixed) text = digits_of(number, std::chars_format::fixed, precision - 1 - exponent);
  if (alternate || text.find('.') == text.npos) return text;
  const std::size_t end = std::min(text.find('e'), text.size());
  std::size_t kept = text.find_last_not_of('0', end - 1) + 1;
  if (text[kept - 1] == '.') kept += is_plain && is_fixed ? 1 : -1;
  return text.erase(kept, end - kept);
}

/// For a finite number that is not negative.
std::string float_digits(const FormatSpec& spec, double number) {
  const int precision = spec.precision.value_or(6);
  if (is_one_of(spec.type, "fF%")) return digits_of(number, std::chars_format::fixed, precision);
  if (is_one_of(spec.type, "eE")) {
    return digits_of(number, std::chars_format::scientific, precision);
  }
  if (!spec.type && !spec.precision) return repr(number);
  return general_digits(number, precision, spec.alternate, !spec.type);
}

[[noreturn]] void fail_code(char type, std::string_view type_name) {
  fail("ValueError", "Unknown format code '{}' for object of type '{}'", type, type_name);
}

}  // namespace

char take_one_of(std::string_view& text, std::string_view choices) {
  if (text.empty() || !is_one_of(text.front(), choices)) return 0;
  return std::exchange(text, text.substr(1)).front();
}

std::optional<int> take_count(std::string_view& text) {
  std::optional<int> count;
  while (const char digit = take_one_of(text, "0123456789")) {
    if (count >= 100'000'000) fail("ValueError", "Too many decimal digits in format string");
    count = count.value_or(0) * 10 + (digit - '0');
  }
  return count;
}

std::string character_numbered(std::int64_t code) {
  if (code < 0 || code > 0x10ffff) fail("ValueError", "chr() arg not in range(0x110000)");
  return encode(static_cast<wchar_t>(code));
}

FormatSpec FormatSpec::parse(std::string_view text, std::string_view type_name) {
  FormatSpec spec;
  const std::size_t second = offset_of(text, 1);
  const bool has_fill = second < text.size() && is_one_of(text[second], kAligns);
  if (has_fill) spec.fill = text.substr(0, second);
  std::string_view rest = text.substr(has_fill ? second : 0);
  spec.align = take_one_of(rest, kAligns);
  spec.sign = take_one_of(rest, "+- ");
  spec.no_negative_zero = take_one_of(rest, "z");
  spec.alternate = take_one_of(rest, "#");
  if (!has_fill && take_one_of(rest, "0")) {
    spec.fill = "0";
    if (!spec.align && type_name != "str") spec.align = '=';
  }
  spec.width = take_count(rest).value_or(0);
  spec.separator = take_one_of(rest, ",_");
  if (take_one_of(rest, ".")) {
    spec.precision = take_count(rest);
    if (!spec.precision) fail("ValueError", "Format specifier missing precision");
  }
  if (rest.size() > 1) {
    fail("ValueError", "Invalid format specifier '{}' for object of type '{}'", text, type_name);
  }
  spec.type = !rest.empty() ? rest.front() : type_name == "str" ? 's' : 0;
  const std::string_view separable = spec.separator == '_' ? "deEfFgG%boxX" : "deEfFgG%";
  if (spec.separator && spec.type && !is_one_of(spec.type, separable)) {
    fail("ValueError", "Cannot specify '{}' with '{}'.", spec.separator, spec.type);
  }
  return spec;
}

std::string FormatSpec::format_str(std::string_view text) const {
  if (type != 's') fail_code(type, "str");
  const auto refuse = [](bool given, std::string_view what) {
    if (given) fail("ValueError", "{} not allowed in string format specifier", what);
  };
  refuse(sign, sign == ' ' ? "Space" : "Sign");
  refuse(no_negative_zero, "Negative zero coercion (z)");
  refuse(alternate, "Alternate form (#)");
  refuse(align == '=', "'=' alignment");
  return pad(*this, '<', "", precision ? text.substr(0, offset_of(text, *precision)) : text);
}

std::string FormatSpec::format_int(std::int64_t number) const {
  if (type && !is_one_of(type, "bcdnoxX")) fail_code(type, "int");
  if (type == 'c') {
    if (sign || alternate) {
      fail("ValueError", "{} not allowed with integer format specifier 'c'",
           sign ? "Sign" : "Alternate form (#)");
    }
    if (number < 0 || number > 0x10ffff) fail("OverflowError", "%c arg not in range(0x110000)");
    return pad(*this, '>', "", character_numbered(number));
  }
  const int base = type == 'b' ? 2 : type == 'o' ? 8 : is_one_of(type, "xX") ? 16 : 10;
  char buffer[64];
  std::string digits(buffer,
                     std::to_chars(buffer, std::end(buffer), magnitude_of(number), base).ptr);
  digits.insert(0, repeat("0", precision.value_or(0) - std::ssize(digits)));
  std::string prefix = sign_of(*this, number < 0);
  if (alternate && base != 10) prefix += {'0', type};
  return assemble(*this, prefix, type == 'X' ? in_capitals(digits) : digits, "",
                  base == 10 ? 3 : 4);
}

std::string FormatSpec::format_float(double number) const {
  if (type && !is_one_of(type, "eEfFgGn%")) fail_code(type, "float");
  const double magnitude = std::abs(number) * (type == '%' ? 100 : 1);
  const bool is_finite = std::isfinite(magnitude);
  std::string text = is_finite ? float_digits(*this, magnitude) : repr(magnitude);
  const bool is_zero = is_finite && text.find_first_of("123456789") >= text.find('e');
  const bool negative =
      std::signbit(number) && !std::isnan(number) && !(no_negative_zero && is_zero);
  const std::size_t point = std::min(text.find_first_not_of("0123456789"), text.size());
  if (alternate && is_finite && text[point] != '.') text.insert(point, ".");
  if (is_one_of(type, "EFG")) text = in_capitals(text);
  if (type == '%') text += '%';
  return assemble(*this, sign_of(*this, negative), text.substr(0, point), text.substr(point), 3);
}

std::string FormatSpec::format_complex(Complex number) const {
  if (type && !is_one_of(type, "eEfFgGn")) fail_code(type, "complex");
  if (fill == "0" || align == '=') {
    fail("ValueError", "{} is not allowed in complex format specifier",
         fill == "0" ? "Zero padding" : "'=' alignment flag");
  }
  const auto part_text = [&](double part, char shown_sign) {
    FormatSpec spec = *this;
    spec.width = 0;
    spec.sign = shown_sign;
    if (!type && precision) spec.type = 'g';
    std::string text = spec.format_float(part);
    if (!spec.type && text.ends_with(".0")) text.resize(text.size() - (alternate ? 1 : 2));
    return text;
  };
  // Without a type, it is laid out as by `repr`.
  if (!type && number.real == 0 && !std::signbit(number.real)) {
    return pad(*this, '>', "", part_text(number.imag, sign) + 'j');
  }
  const std::string text = part_text(number.real, sign) + part_text(number.imag, '+') + 'j';
  return pad(*this, '>', "", type ? text : '(' + text + ')');
}

}  // namespace braze::runtime
