// Python's complex numbers, and the views that make real memory a complex or a negated tensor.

#include <cmath>
#include <complex>

#include "runtime/bind.h"
#include "runtime/complex.h"
#include "runtime/fail.h"

namespace braze::runtime {
namespace {

Complex make(double real, double imag) { return {real, imag}; }
double real_of(const Value& z) { return z.as_complex().real; }
double imag_of(const Value& z) { return z.as_complex().imag; }

Complex times(Complex z, Complex w) {
  return {z.real * w.real - z.imag * w.imag, z.real * w.imag + z.imag * w.real};
}

/// Smith's method, which scales by the larger part of the divisor.
Complex over(Complex z, Complex w) {
  if (std::abs(w.real) >= std::abs(w.imag)) {
    const double ratio = w.imag / w.real;
    const double scale = w.real + w.imag * ratio;
    return {(z.real + z.imag * ratio) / scale, (z.imag - z.real * ratio) / scale};
  }
  const double ratio = w.real / w.imag;
  const double scale = w.real * ratio + w.imag;
  return {(z.real * ratio + z.imag) / scale, (z.imag * ratio - z.real) / scale};
}

Complex whole_power(Complex base, int exponent) {
  if (exponent < 0) return over({1, 0}, whole_power(base, -exponent));
  Complex result{1, 0};
  for (; exponent != 0; exponent /= 2, base = times(base, base)) {
    if (exponent % 2 != 0) result = times(result, base);
  }
  return result;
}

Complex any_power(Complex base, Complex exponent) {
  const double radius = std::hypot(base.real, base.imag);
  if (radius == 0) return {};
  const double angle = std::atan2(base.imag, base.real);
  double length = std::pow(radius, exponent.real);
  double phase = angle * exponent.real;
  if (exponent.imag != 0) {
    length /= std::exp(angle * exponent.imag);
    phase += exponent.imag * std::log(radius);
  }
  return {length * std::cos(phase), length * std::sin(phase)};
}

Complex product(const Value& a, const Value& b) { return times(a.as_complex(), b.as_complex()); }
/// The divisor is not zero.
Complex quotient(const Value& a, const Value& b) { return over(a.as_complex(), b.as_complex()); }

Complex power(const Value& a, const Value& b) {
  // Up to here Python multiplies, which keeps whole parts exact.
  constexpr double kLargestWhole = 100;
  const Complex base = a.as_complex();
  const Complex exponent = b.as_complex();
  if (base.real == 0 && base.imag == 0 && (exponent.real < 0 || exponent.imag != 0)) {
    fail("ZeroDivisionError", "0.0 to a negative or complex power");
  }
  const bool is_whole = exponent.imag == 0 && exponent.real == std::trunc(exponent.real) &&
                        std::abs(exponent.real) <= kLargestWhole;
  const Complex result =
      is_whole ? whole_power(base, static_cast<int>(exponent.real)) : any_power(base, exponent);
  if (std::isinf(result.real) || std::isinf(result.imag)) {
    fail("OverflowError", "complex exponentiation");
  }
  return result;
}

double magnitude(const Value& z) { return std::hypot(real_of(z), imag_of(z)); }

using Number = std::complex<double>;

/// A function of `cmath`. From a finite argument, an infinite result is an error: a pole, or else
/// an overflow.
template <Number (*kFunction)(const Number&), bool kHasPoles = false>
Complex elementary(const Value& z) {
  const auto is_finite = [](Number n) {
    return std::isfinite(n.real()) && std::isfinite(n.imag());
  };
  const Number argument(real_of(z), imag_of(z));
  const Number result = kFunction(argument);
  if (is_finite(argument) && !is_finite(result)) {
    if (kHasPoles) fail("ValueError", "math domain error");
    fail("OverflowError", "math range error");
  }
  return {result.real(), result.imag()};
}

Tensor view(const Tensor& reals, bool is_complex, bool conjugate, bool negative) {
  return viewed_as(reals, is_complex, {conjugate, negative});
}

constexpr Builtin kTable[] = {
    builtin<make>("complex", Effect::None),
    builtin<real_of>("complex.real", Effect::None),
    builtin<imag_of>("complex.imag", Effect::None),
    builtin<magnitude>("complex.abs", Effect::None),
    builtin<product>("complex.mul", Effect::None),
    builtin<quotient>("complex.div", Effect::None),
    builtin<power>("complex.pow", Effect::Raises),
    builtin<elementary<std::sqrt>>("cmath.sqrt", Effect::Raises),
    builtin<elementary<std::exp>>("cmath.exp", Effect::Raises),
    builtin<elementary<std::log, true>>("cmath.log", Effect::Raises),
    builtin<elementary<std::log10, true>>("cmath.log10", Effect::Raises),
    builtin<elementary<std::sin>>("cmath.sin", Effect::Raises),
    builtin<elementary<std::cos>>("cmath.cos", Effect::Raises),
    builtin<elementary<std::tan>>("cmath.tan", Effect::Raises),
    builtin<elementary<std::asin>>("cmath.asin", Effect::Raises),
    builtin<elementary<std::acos>>("cmath.acos", Effect::Raises),
    builtin<elementary<std::atan, true>>("cmath.atan", Effect::Raises),
    builtin<elementary<std::sinh>>("cmath.sinh", Effect::Raises),
    builtin<elementary<std::cosh>>("cmath.cosh", Effect::Raises),
    builtin<elementary<std::tanh>>("cmath.tanh", Effect::Raises),
    builtin<elementary<std::asinh>>("cmath.asinh", Effect::Raises),
    builtin<elementary<std::acosh>>("cmath.acosh", Effect::Raises),
    builtin<elementary<std::atanh, true>>("cmath.atanh", Effect::Raises),
    builtin<view>("tensor.viewed_as", Effect::None, kKeeps),
};

}  // namespace

std::span<const Builtin> complex_builtins() { return kTable; }

}  // namespace braze::runtime
