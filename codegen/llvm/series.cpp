#include "codegen/llvm/series.h"

#include <cmath>
#include <numbers>

namespace braze::codegen::series {
namespace {

using Coefficients = llvm::SmallVector<double, 24>;

/// Adding this to a float64 rounds it to an integer, which is then in the lowest bits.
constexpr double kShifter = 0x1.8p52;
constexpr int kMantissaBits = 52;
constexpr int kBias = 1023;
/// ln 2 as a sum. The first has so few bits that its product with an exponent is exact.
constexpr double kLn2High = 0x1.62e42feep-1;
constexpr double kLn2Low = 0x1.a39ef35793c76p-33;

int terms_for(Precision precision, int in_single, int in_double) {
  return precision == Precision::Single ? in_single : in_double;
}

/// sign^k / (first + step * k)! for k from 0.
Coefficients inverse_factorials(int first, int step, double sign, int count) {
  Coefficients coefficients;
  double factorial = 1;
  for (int n = 0; std::ssize(coefficients) < count; factorial *= ++n) {
    if (n < first || (n - first) % step != 0) continue;
    coefficients.push_back((coefficients.size() % 2 == 0 ? 1 : sign) / factorial);
  }
  return coefficients;
}

/// sign^(k + 1) / (2k + 3) for k from 0: what follows x in atanh x and atan x, over x^3.
Coefficients inverse_odd_numbers(double sign, int count) {
  Coefficients coefficients;
  for (int k = 0; k < count; ++k) coefficients.push_back((k % 2 == 0 ? sign : 1) / (2 * k + 3));
  return coefficients;
}

/// 2^n, for an integer n that a normal float64 can have as its exponent.
Real power_of_two(const Real& n) {
  return n.of_bits(n.builder().CreateShl((n + (kShifter + kBias)).bits(), kMantissaBits));
}

/// e^x is (1 + rest * slope) * 2^exponent.
struct Exponential {
  Real exponent;
  Real rest;
  Real slope;
};

Exponential split_exp(const Real& x, Precision precision) {
  const Real n = x.mul_add(std::numbers::log2e, kShifter) - kShifter;
  const Real rest = n.mul_add(-kLn2Low, n.mul_add(-kLn2High, x));
  return {n, rest, rest.polynomial(inverse_factorials(1, 1, 1, terms_for(precision, 8, 13)))};
}

}  // namespace

Scaled split_exponent(const Real& x) {
  constexpr double kRootHalf = std::numbers::sqrt2 / 2;
  Builder& b = x.builder();
  const int mantissa_bits = x.is_double() ? kMantissaBits : 23;
  Value* const is_subnormal = x < (x.is_double() ? 0x1p-1022 : 0x1p-126);
  Value* const raw = x.unless(is_subnormal, x * std::ldexp(1, mantissa_bits)).bits();
  Value* const e = b.CreateAShr(b.CreateSub(raw, x.like(kRootHalf).bits()), mantissa_bits);
  return {x.of_integer(e) - x.like(0).unless(is_subnormal, mantissa_bits),
          x.of_bits(b.CreateSub(raw, b.CreateShl(e, mantissa_bits))) - 1};
}

Real exp(const Real& x, Precision precision) {
  if (precision == Precision::Single) {
    const auto [n, rest, slope] = split_exp(x.clamp(-200, 200), precision);
    return rest.mul_add(slope, 1) * power_of_two(n);
  }
  // Here 0 comes without an underflow, which is slow on some CPUs.
  Value* const is_zero = x < -746;
  const auto [n, rest, slope] = split_exp(x.unless(is_zero, 0).at_most(710), precision);
  // Scaling twice gets subnormals and overflow right.
  const Real half = n.mul_add(0.5, kShifter) - kShifter;
  return (rest.mul_add(slope, 1) * power_of_two(half) * power_of_two(n - half)).unless(is_zero, 0);
}

Real expm1(const Real& x) {
  const auto [n, rest, slope] = split_exp(x.clamp(-40, 710), Precision::Double);
  const Real near_zero = rest * slope;
  const Real half_scale = power_of_two(n - 1);
  return (half_scale.mul_add(near_zero, half_scale - 0.5) * 2).unless(n.equals(0), near_zero);
}

Real log1p_near_zero(const Real& x, Precision precision) {
  // It is 2 atanh s, and 2s is x - sx.
  const Real s = x / (x + 2);
  const Real square = s * s;
  const Real tail = square.polynomial(inverse_odd_numbers(1, terms_for(precision, 5, 10)));
  return s.mul_add((square + square).mul_add(tail, -x), x);
}

Wave wave(const Real& x, Precision precision) {
  // Their sum is pi / 2, and the products with the first three are exact.
  constexpr double kQuarterTurn[] = {0x1.921fb544p0, 0x1.0b4611a6p-34, 0x1.3198a2ep-69,
                                     0x1.b839a252049c1p-104};
  Builder& b = x.builder();
  const Real shifted = x.mul_add(2 * std::numbers::inv_pi, kShifter);
  const Real quarters = shifted - kShifter;
  Real rest = x;
  for (const double part : kQuarterTurn) rest = quarters.mul_add(-part, rest);
  const Real square = rest * rest;
  const int terms = terms_for(precision, 6, 9);
  const Real sine = rest * square.polynomial(inverse_factorials(1, 2, -1, terms));
  const Real cosine = square.polynomial(inverse_factorials(0, 2, -1, terms));
  const auto has_bit = [&](int bit) { return b.CreateIsNotNull(b.CreateAnd(shifted.bits(), bit)); };
  const Wave turned{sine.unless(has_bit(1), cosine), cosine.unless(has_bit(1), -sine)};
  return {turned.sine.unless(has_bit(2), -turned.sine),
          turned.cosine.unless(has_bit(2), -turned.cosine)};
}

Real atan2(const Real& y, const Real& x) {
  constexpr double kPi = std::numbers::pi;
  constexpr double kTanOfEighthPi = std::numbers::sqrt2 - 1;
  Value* const is_steep = y.abs() > x.abs();
  const Real low = y.abs().unless(is_steep, x.abs());
  const Real high = x.abs().unless(is_steep, y.abs());
  // Beyond pi / 8, measure from the diagonal.
  Value* const is_diagonal = low > high * kTanOfEighthPi;
  const Real t = low.unless(is_diagonal, low - high) /
                 high.unless(is_diagonal, low + high).unless(high.equals(0), 1);
  const Real square = t * t;
  const Real tail = square.polynomial(inverse_odd_numbers(-1, x.is_double() ? 20 : 8));
  Real angle = (t * square).mul_add(tail, t);
  angle = angle.unless(is_diagonal, angle + kPi / 4);
  angle = angle.unless(is_steep, -angle + kPi / 2);
  return angle.unless(x.sign_bit(), -angle + kPi).with_sign_of(y);
}

}  // namespace braze::codegen::series
