// Python's operators, and its conversions between numbers and text.

#include <algorithm>
#include <charconv>
#include <cmath>
#include <functional>

#include "runtime/arithmetic.h"
#include "runtime/bind.h"
#include "runtime/compare.h"
#include "runtime/elements.h"
#include "runtime/fail.h"
#include "runtime/format.h"
#include "runtime/format_spec.h"
#include "runtime/text.h"

namespace braze::runtime {
namespace {

using Tag = Value::Tag;

bool is_int(const Value& value) { return value.is(Tag::Int) || value.is(Tag::Bool); }
bool is_sequence(const Value& value) {
  return value.is(Tag::Str) || value.is(Tag::Tuple) || value.is(Tag::List);
}

[[noreturn]] void fail_operands(std::string_view symbol, const Value& a, const Value& b) {
  fail("TypeError", "unsupported operand type(s) for {}: '{}' and '{}'", symbol, type_name(a),
       type_name(b));
}

/// Whether the operands are ints rather than floats. Raises if they are neither.
bool are_ints(std::string_view symbol, const Value& a, const Value& b) {
  if (!is_number(a) || !is_number(b)) fail_operands(symbol, a, b);
  return is_int(a) && is_int(b);
}

void require_ints(std::string_view symbol, const Value& a, const Value& b) {
  if (!are_ints(symbol, a, b)) fail_operands(symbol, a, b);
}

void require_divisor(const Value& divisor, std::string_view message) {
  if (divisor.as_float() == 0) fail("ZeroDivisionError", "{}", message);
}

Value concatenate(const Value& a, const Value& b) {
  if (a.tag() != b.tag()) {
    fail("TypeError", "can only concatenate {0} (not \"{1}\") to {0}", type_name(a), type_name(b));
  }
  if (a.is(Tag::Str)) {
    checked_length(std::ssize(a.as_str()) + std::ssize(b.as_str()));
    return a.as_str() + b.as_str();
  }
  List items = items_of(a);
  items.insert(items.end(), items_of(b).begin(), items_of(b).end());
  return sequence_like(a, std::move(items));
}

Value repeat_sequence(const Value& sequence, const Value& count) {
  if (!is_int(count)) {
    fail("TypeError", "can't multiply sequence by non-int of type '{}'", type_name(count));
  }
  if (sequence.is(Tag::Str)) return repeat(sequence.as_str(), count.as_int());
  const List& once = items_of(sequence);
  List items(checked_length(count.as_int(), once.size() * sizeof(Value)) / sizeof(Value));
  for (std::size_t i = 0; i < items.size(); ++i) items[i] = once[i % once.size()];
  return sequence_like(sequence, std::move(items));
}

Value add(const Value& a, const Value& b) {
  if (is_sequence(a)) return concatenate(a, b);
  if (are_ints("+", a, b)) return wrapping_add(a.as_int(), b.as_int());
  return a.as_float() + b.as_float();
}

Value sub(const Value& a, const Value& b) {
  if (are_ints("-", a, b)) return wrapping_sub(a.as_int(), b.as_int());
  return a.as_float() - b.as_float();
}

Value mul(const Value& a, const Value& b) {
  if (is_sequence(a)) return repeat_sequence(a, b);
  if (is_sequence(b)) return repeat_sequence(b, a);
  if (are_ints("*", a, b)) return wrapping_mul(a.as_int(), b.as_int());
  return a.as_float() * b.as_float();
}

double truediv(const Value& a, const Value& b) {
  const bool ints = are_ints("/", a, b);
  require_divisor(b, ints ? "division by zero" : "float division by zero");
  if (ints && std::max(magnitude_of(a.as_int()), magnitude_of(b.as_int())) >> 53 != 0) {
    return static_cast<double>(static_cast<long double>(a.as_int()) / b.as_int());
  }
  return a.as_float() / b.as_float();
}

Value floordiv(const Value& a, const Value& b) {
  const bool ints = are_ints("//", a, b);
  require_divisor(b, ints ? "integer division or modulo by zero" : "float floor division by zero");
  if (ints) return floor_quotient(a.as_int(), b.as_int());
  // Going by the exact remainder keeps `a == (a // b) * b + a % b`.
  const double x = a.as_float();
  const double y = b.as_float();
  const double rest = std::fmod(x, y);
  const double quotient = (x - rest) / y - (rest != 0 && (rest < 0) != (y < 0) ? 1 : 0);
  if (quotient == 0) return std::copysign(0.0, x / y);
  return std::floor(quotient) + (quotient - std::floor(quotient) > 0.5 ? 1 : 0);
}

Value mod(const Value& a, const Value& b) {
  if (a.is(Tag::Str)) return format_percent(a.as_str(), b);
  const bool ints = are_ints("%", a, b);
  require_divisor(b, ints ? "integer modulo by zero" : "float modulo by zero");
  if (ints) return floor_remainder(a.as_int(), b.as_int());
  const double y = b.as_float();
  const double rest = std::fmod(a.as_float(), y);
  if (rest == 0) return std::copysign(0.0, y);
  return (rest < 0) != (y < 0) ? rest + y : rest;
}

template <class Multiply>
std::int64_t power_by_squaring(std::int64_t base, std::int64_t exponent, Multiply multiply) {
  std::int64_t result = 1;
  for (; exponent > 0; exponent >>= 1, base = multiply(base, base)) {
    if (exponent & 1) result = multiply(result, base);
  }
  return result;
}

std::int64_t modular_power(std::int64_t base, std::int64_t exponent, std::int64_t modulus) {
  if (modulus == 0) fail("ValueError", "pow() 3rd argument cannot be 0");
  if (exponent < 0) unsupported("pow() with a modulus and a negative exponent");
  const auto multiply = [&](__int128 a, std::int64_t b) { return std::int64_t(a * b % modulus); };
  return floor_remainder(power_by_squaring(base, exponent, multiply), modulus);
}

Value power(const Value& a, const Value& b, OptionalInt modulus) {
  const bool ints = are_ints("** or pow()", a, b);
  if (modulus) return modular_power(a.as_int(), b.as_int(), *modulus);
  if (ints && b.as_int() >= 0) return power_by_squaring(a.as_int(), b.as_int(), wrapping_mul);
  const double x = a.as_float();
  const double y = b.as_float();
  const double result = std::pow(x, y);
  if (std::isfinite(result) || !std::isfinite(x) || !std::isfinite(y)) return result;
  if (x == 0) fail("ZeroDivisionError", "0.0 cannot be raised to a negative power");
  if (std::isnan(result)) unsupported("the complex result of {} ** {}", repr(a), repr(b));
  fail("OverflowError", "(34, 'Numerical result out of range')");
}

std::int64_t shift_count(std::string_view symbol, const Value& a, const Value& b) {
  require_ints(symbol, a, b);
  if (b.as_int() < 0) fail("ValueError", "negative shift count");
  return b.as_int();
}

std::int64_t lshift(const Value& a, const Value& b) {
  const std::int64_t count = shift_count("<<", a, b);
  return count < 64 ? a.as_int() << count : 0;
}

std::int64_t rshift(const Value& a, const Value& b) {
  const std::int64_t count = shift_count(">>", a, b);
  return a.as_int() >> std::min<std::int64_t>(count, 63);
}

template <class Operation, char kSymbol>
Value bitwise(const Value& a, const Value& b) {
  const char symbol = kSymbol;
  require_ints({&symbol, 1}, a, b);
  const std::int64_t bits = Operation()(a.as_int(), b.as_int());
  return a.is(Tag::Bool) && b.is(Tag::Bool) ? Value(bits != 0) : Value(bits);
}

/// Whether the operand is an int rather than a float. Raises if it is neither.
bool is_int_operand(std::string_view operation, const Value& x) {
  if (!is_number(x)) fail("TypeError", "bad operand type for {}: '{}'", operation, type_name(x));
  return is_int(x);
}

Value neg(const Value& x) {
  return is_int_operand("unary -", x) ? Value(wrapping_sub(0, x.as_int())) : Value(-x.as_float());
}

Value pos(const Value& x) { return is_int_operand("unary +", x) ? Value(x.as_int()) : x; }

std::int64_t invert(const Value& x) {
  if (!is_int(x)) fail("TypeError", "bad operand type for unary ~: '{}'", type_name(x));
  return ~x.as_int();
}

Value absolute(const Value& x) {
  if (is_int_operand("abs()", x)) return static_cast<std::int64_t>(magnitude_of(x.as_int()));
  return std::abs(x.as_float());
}

bool not_equal(const Value& a, const Value& b) { return !equal(a, b); }
bool less(const Value& a, const Value& b) { return compare(a, b, "<") < 0; }
bool less_equal(const Value& a, const Value& b) { return compare(a, b, "<=") <= 0; }
bool greater(const Value& a, const Value& b) { return compare(a, b, ">") > 0; }
bool greater_equal(const Value& a, const Value& b) { return compare(a, b, ">=") >= 0; }

/// The digits of a number in a str, in lower case and without blanks around them or a sign.
struct Numeral {
  explicit Numeral(std::string_view text) {
    for (const wchar_t character : decode(text)) {
      digits += is_space(character) ? " " : encode(to_lower(character));
    }
    digits.erase(digits.find_last_not_of(' ') + 1);
    digits.erase(0, digits.find_first_not_of(' '));
    negative = digits.starts_with('-');
    if (negative || digits.starts_with('+')) digits.erase(0, 1);
  }

  /// Drops each underscore between two of `allowed`. Others stay, and fail the parse.
  void drop_underscores(std::string_view allowed) {
    const auto is_digit = [&](std::size_t i) { return allowed.find(digits[i]) != allowed.npos; };
    for (std::size_t i = 1; i < digits.size(); ++i) {
      if (digits[i] == '_' && is_digit(i - 1) && is_digit(i + 1)) digits.erase(i, 1);
    }
  }

  std::string digits;
  bool negative;
};

std::int64_t parse_int(const Value& text, std::int64_t given_base) {
  if (given_base < 0 || given_base == 1 || given_base > 36) {
    fail("ValueError", "int() base must be >= 2 and <= 36, or 0");
  }
  Numeral numeral(text.as_str());
  numeral.drop_underscores("0123456789abcdefghijklmnopqrstuvwxyz");
  std::string_view digits = numeral.digits;
  int base = static_cast<int>(given_base);
  for (const auto& [prefix, meaning] : {std::pair{"0b", 2}, {"0o", 8}, {"0x", 16}}) {
    if ((base != 0 && base != meaning) || !digits.starts_with(prefix)) continue;
    digits.remove_prefix(2);
    base = meaning;
  }
  std::uint64_t magnitude = 0;
  const auto [end, error] =
      std::from_chars(digits.begin(), digits.end(), magnitude, base ? base : 10);
  const bool looks_octal = base == 0 && magnitude != 0 && digits.starts_with('0');
  if (digits.empty() || end != digits.end() || looks_octal) {
    fail("ValueError", "invalid literal for int() with base {}: {}", given_base, repr(text));
  }
  if (error != std::errc()) fail("OverflowError", "{} does not fit in 64 bits", repr(text));
  return static_cast<std::int64_t>(numeral.negative ? 0 - magnitude : magnitude);
}

double parse_float(const Value& text) {
  Numeral numeral(text.as_str());
  numeral.drop_underscores("0123456789");
  const std::string_view digits = numeral.digits;
  double magnitude = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), magnitude);
  if (digits.empty() || end != digits.end() || digits.starts_with('-') || digits.ends_with(')')) {
    fail("ValueError", "could not convert string to float: {}", repr(text));
  }
  if (error == std::errc::result_out_of_range) magnitude = std::strtod(digits.data(), nullptr);
  return numeral.negative ? -magnitude : magnitude;
}

Value number_in(const Value& value, std::string_view function) {
  if (is_number(value)) return value;
  if (!value.is(Tag::Tensor)) {
    fail("TypeError", "{}() argument must be a string or a real number, not '{}'", function,
         type_name(value));
  }
  if (value.as_tensor().numel() != 1) {
    fail("ValueError", "only one element tensors can be converted to Python scalars");
  }
  return element_of(value.as_tensor(), 0);
}

std::int64_t to_int(const Value& value, OptionalInt base) {
  if (value.is(Tag::Str)) return parse_int(value, base.value_or(10));
  if (base) fail("TypeError", "int() can't convert non-string with explicit base");
  const Value number = number_in(value, "int");
  return is_int(number) ? number.as_int() : float_to_int(number.as_float());
}

double to_float(const Value& value) {
  return value.is(Tag::Str) ? parse_float(value) : number_in(value, "float").as_float();
}

std::int64_t round_int(std::int64_t number, std::int64_t digits) {
  if (digits >= 0) return number;
  if (digits < -18) return 0;
  const std::int64_t unit = power_by_squaring(10, -digits, wrapping_mul);
  const std::int64_t units = floor_quotient(number, unit);
  const bool goes_up = 2 * floor_remainder(number, unit) + (units & 1) > unit;
  return wrapping_mul(units + (goes_up ? 1 : 0), unit);
}

double round_float(double number, std::int64_t digits) {
  if (!std::isfinite(number) || digits > 323) return number;
  if (digits < -308) return number * 0;
  if (digits < 0) {
    return std::copysign(number - std::remainder(number, std::pow(10, -digits)), number);
  }
  // Decimal text rounds the exact value, which scaling by a power of ten would disturb.
  return parse_float(FormatSpec{.precision = digits, .type = 'f'}.format_float(number));
}

std::int64_t round_to_int(double number) { return float_to_int(std::nearbyint(number)); }

template <char kType>
std::string with_base_prefix(std::int64_t number) {
  return FormatSpec{.alternate = true, .type = kType}.format_int(number);
}

constexpr Builtin kTable[] = {
    builtin<add>("add", Effect::None, kKeeps),
    builtin<sub>("sub", Effect::None),
    builtin<mul>("mul", Effect::None, kKeeps),
    builtin<truediv>("truediv", Effect::Raises),
    builtin<floordiv>("floordiv", Effect::Raises),
    builtin<mod>("mod", Effect::Raises),
    builtin<power>("pow", Effect::Raises),
    builtin<lshift>("lshift", Effect::Raises),
    builtin<rshift>("rshift", Effect::Raises),
    builtin<bitwise<std::bit_and<>, '&'>>("and", Effect::None),
    builtin<bitwise<std::bit_or<>, '|'>>("or", Effect::None),
    builtin<bitwise<std::bit_xor<>, '^'>>("xor", Effect::None),
    builtin<neg>("neg", Effect::None),
    builtin<pos>("pos", Effect::None),
    builtin<invert>("invert", Effect::None),
    builtin<absolute>("abs", Effect::None),
    builtin<equal>("eq", Effect::None),
    builtin<not_equal>("ne", Effect::None),
    builtin<less>("lt", Effect::None),
    builtin<less_equal>("le", Effect::None),
    builtin<greater>("gt", Effect::None),
    builtin<greater_equal>("ge", Effect::None),
    builtin<to_int>("int", Effect::Raises),
    builtin<to_float>("float", Effect::Raises),
    builtin<round_to_int>("round", Effect::Raises),
    builtin<round_int>("int.round", Effect::Raises),
    builtin<round_float>("float.round", Effect::Raises),
    builtin<with_base_prefix<'x'>>("hex", Effect::None),
    builtin<with_base_prefix<'o'>>("oct", Effect::None),
    builtin<with_base_prefix<'b'>>("bin", Effect::None),
};

}  // namespace

std::int64_t float_to_int(double number) {
  if (std::isnan(number)) fail("ValueError", "cannot convert float NaN to integer");
  if (std::isinf(number)) fail("OverflowError", "cannot convert float infinity to integer");
  if (number < -0x1p63 || number >= 0x1p63) {
    fail("OverflowError", "{} does not fit in an int of 64 bits", repr(number));
  }
  return static_cast<std::int64_t>(number);
}

std::span<const Builtin> number_builtins() { return kTable; }

}  // namespace braze::runtime
