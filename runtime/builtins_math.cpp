// The scalar functions of Python's `math` module.

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "runtime/arithmetic.h"
#include "runtime/bind.h"
#include "runtime/fail.h"

namespace braze::runtime {
namespace {

using Unary = double (*)(double);
using Binary = double (*)(double, double);

[[noreturn]] void fail_domain() { fail("ValueError", "math domain error"); }
[[noreturn]] void fail_range() { fail("OverflowError", "math range error"); }

/// Raises where C gives a NaN or an infinity that the arguments do not account for.
double checked(double result, bool at_pole, double x, double y = 0) {
  if (std::isnan(result) && !std::isnan(x) && !std::isnan(y)) fail_domain();
  if (std::isinf(result) && std::isfinite(x) && std::isfinite(y)) {
    at_pole ? fail_domain() : fail_range();
  }
  return result;
}

/// A function that is infinite only at its poles.
template <Unary kFunction>
double bounded(double x) {
  return checked(kFunction(x), true, x);
}

/// A function that may overflow.
template <Unary kFunction>
double growing(double x) {
  return checked(kFunction(x), false, x);
}

template <Unary kFunction>
double gamma_like(double x) {
  return checked(kFunction(x), x <= 0 && x == std::floor(x), x);
}

template <Binary kFunction>
double binary(double x, double y) {
  return checked(kFunction(x, y), x == 0, x, y);
}

template <Unary kFunction>
std::int64_t rounding(const Value& x) {
  if (x.is(Value::Tag::Int)) return x.as_int();
  return float_to_int(kFunction(x.as_float()));
}

double log_gamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);
}

double logarithm(double x, std::optional<double> base) {
  const double natural = bounded<std::log>(x);
  if (base == 1) fail("ZeroDivisionError", "float division by zero");
  return base ? natural / bounded<std::log>(*base) : natural;
}

double scale(double x, std::int64_t exponent) {
  return checked(std::scalbln(x, exponent), false, x);
}

double hypotenuse(Rest coordinates) {
  long double length = 0;
  for (const Value& coordinate : coordinates) length = std::hypot(length, coordinate.as_float());
  return static_cast<double>(length);
}

double multiply_add(double x, double y, double z) { return std::fma(x, y, z); }
double next_after(double x, double y) { return std::nextafter(x, y); }
double degrees(double x) { return x * (180 / std::numbers::pi); }
double radians(double x) { return x * (std::numbers::pi / 180); }
bool is_nan(double x) { return std::isnan(x); }
bool is_infinite(double x) { return std::isinf(x); }
bool is_finite(double x) { return std::isfinite(x); }

double last_place(double x) {
  x = std::abs(x);
  if (!std::isfinite(x)) return x;
  if (x == std::numeric_limits<double>::max()) return x - std::nextafter(x, 0);
  return std::nextafter(x, INFINITY) - x;
}

bool is_close(double a, double b, std::optional<double> relative, std::optional<double> absolute) {
  if (relative.value_or(0) < 0 || absolute.value_or(0) < 0) {
    fail("ValueError", "tolerances must be non-negative");
  }
  if (std::isinf(a) || std::isinf(b)) return a == b;
  const double scaled = relative.value_or(1e-9) * std::max(std::abs(a), std::abs(b));
  return std::abs(a - b) <= std::max(scaled, absolute.value_or(0));
}

Tuple fraction_and_exponent(double x) {
  int exponent = 0;
  const double fraction = std::frexp(x, &exponent);
  return {{fraction, exponent}};
}

Tuple fraction_and_whole(double x) {
  double whole = 0;
  const double fraction = std::modf(x, &whole);
  return {{fraction, whole}};
}

std::int64_t greatest_divisor(Rest numbers) {
  std::uint64_t result = 0;
  for (const Value& number : numbers) result = std::gcd(result, magnitude_of(number.as_int()));
  return static_cast<std::int64_t>(result);
}

std::int64_t least_multiple(Rest numbers) {
  std::uint64_t result = 1;
  for (const Value& number : numbers) {
    const std::uint64_t factor = magnitude_of(number.as_int());
    result = factor == 0 ? 0 : result / std::gcd(result, factor) * factor;
  }
  return static_cast<std::int64_t>(result);
}

void require_counts(std::int64_t n, std::int64_t k) {
  if (n < 0 || k < 0) fail("ValueError", "{} must be a non-negative integer", n < 0 ? "n" : "k");
}

std::int64_t permutations(std::int64_t n, OptionalInt k) {
  require_counts(n, k.value_or(n));
  // Within 66 factors the product reaches zero, by a factor of zero or by wrapping.
  std::int64_t result = 1;
  for (std::int64_t i = 0; i < k.value_or(n) && result != 0; ++i) {
    result = wrapping_mul(result, n - i);
  }
  return result;
}

std::int64_t factorial(std::int64_t n) {
  if (n < 0) fail("ValueError", "factorial() not defined for negative values");
  return permutations(n, n);
}

std::int64_t combinations(std::int64_t n, std::int64_t k) {
  require_counts(n, k);
  __int128 result = k <= n ? 1 : 0;
  for (std::int64_t i = 0; i < std::min(k, n - k); ++i) {
    result = result * (n - i) / (i + 1);
    if (result >> 63 != 0) fail("OverflowError", "comb({}, {}) does not fit in 64 bits", n, k);
  }
  return static_cast<std::int64_t>(result);
}

std::int64_t integer_root(std::int64_t n) {
  if (n < 0) fail("ValueError", "isqrt() argument must be nonnegative");
  return static_cast<std::int64_t>(std::sqrt(static_cast<long double>(n)));
}

constexpr Builtin kTable[] = {
    builtin<bounded<std::sqrt>>("math.sqrt", Effect::Raises),
    builtin<bounded<std::cbrt>>("math.cbrt", Effect::None),
    builtin<growing<std::exp>>("math.exp", Effect::Raises),
    builtin<growing<std::exp2>>("math.exp2", Effect::Raises),
    builtin<growing<std::expm1>>("math.expm1", Effect::Raises),
    builtin<logarithm>("math.log", Effect::Raises),
    builtin<bounded<std::log2>>("math.log2", Effect::Raises),
    builtin<bounded<std::log10>>("math.log10", Effect::Raises),
    builtin<bounded<std::log1p>>("math.log1p", Effect::Raises),
    builtin<bounded<std::sin>>("math.sin", Effect::Raises),
    builtin<bounded<std::cos>>("math.cos", Effect::Raises),
    builtin<bounded<std::tan>>("math.tan", Effect::Raises),
    builtin<bounded<std::asin>>("math.asin", Effect::Raises),
    builtin<bounded<std::acos>>("math.acos", Effect::Raises),
    builtin<bounded<std::atan>>("math.atan", Effect::None),
    builtin<growing<std::sinh>>("math.sinh", Effect::Raises),
    builtin<growing<std::cosh>>("math.cosh", Effect::Raises),
    builtin<bounded<std::tanh>>("math.tanh", Effect::None),
    builtin<bounded<std::asinh>>("math.asinh", Effect::None),
    builtin<bounded<std::acosh>>("math.acosh", Effect::Raises),
    builtin<bounded<std::atanh>>("math.atanh", Effect::Raises),
    builtin<bounded<std::erf>>("math.erf", Effect::None),
    builtin<bounded<std::erfc>>("math.erfc", Effect::None),
    builtin<gamma_like<std::tgamma>>("math.gamma", Effect::Raises),
    builtin<gamma_like<log_gamma>>("math.lgamma", Effect::Raises),
    builtin<bounded<std::fabs>>("math.fabs", Effect::None),
    builtin<rounding<std::floor>>("math.floor", Effect::Raises),
    builtin<rounding<std::ceil>>("math.ceil", Effect::Raises),
    builtin<rounding<std::trunc>>("math.trunc", Effect::Raises),
    builtin<binary<std::pow>>("math.pow", Effect::Raises),
    builtin<binary<std::atan2>>("math.atan2", Effect::None),
    builtin<binary<std::fmod>>("math.fmod", Effect::Raises),
    builtin<binary<std::remainder>>("math.remainder", Effect::Raises),
    builtin<binary<std::copysign>>("math.copysign", Effect::None),
    builtin<next_after>("math.nextafter", Effect::None),
    builtin<last_place>("math.ulp", Effect::None),
    builtin<multiply_add>("math.fma", Effect::None),
    builtin<scale>("math.ldexp", Effect::Raises),
    builtin<fraction_and_exponent>("math.frexp", Effect::None),
    builtin<fraction_and_whole>("math.modf", Effect::None),
    builtin<hypotenuse>("math.hypot", Effect::None),
    builtin<degrees>("math.degrees", Effect::None),
    builtin<radians>("math.radians", Effect::None),
    builtin<is_nan>("math.isnan", Effect::None),
    builtin<is_infinite>("math.isinf", Effect::None),
    builtin<is_finite>("math.isfinite", Effect::None),
    builtin<is_close>("math.isclose", Effect::Raises),
    builtin<greatest_divisor>("math.gcd", Effect::None),
    builtin<least_multiple>("math.lcm", Effect::None),
    builtin<factorial>("math.factorial", Effect::Raises),
    builtin<permutations>("math.perm", Effect::Raises),
    builtin<combinations>("math.comb", Effect::Raises),
    builtin<integer_root>("math.isqrt", Effect::Raises),
};

}  // namespace

std::span<const Builtin> math_builtins() { return kTable; }

}  // namespace braze::runtime
