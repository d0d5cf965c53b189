#pragma once

#include <cstdint>

#include "codegen/llvm/real.h"

/// Elementary functions from their Taylor series, which can be cut off at any precision. They are
/// for float64, and for the float32 functions that are too rare to have polynomials of their own.
namespace braze::codegen::series {

/// That of the result. A float64 that will be rounded to float32 needs half the terms.
enum class Precision : std::uint8_t { Single, Double };

/// A positive finite number as m * 2^exponent, with m in [sqrt(1/2), sqrt(2)).
struct Scaled {
  Real exponent;
  Real fraction;  ///< m - 1.
};
Scaled split_exponent(const Real& x);

// Of float64s.
Real exp(const Real& x, Precision precision);
Real expm1(const Real& x);
/// For the `fraction` of a `Scaled`.
Real log1p_near_zero(const Real& x, Precision precision);

struct Wave {
  Real sine;
  Real cosine;
};
/// For a float64 of at most `kLongestWave` in size.
Wave wave(const Real& x, Precision precision);
constexpr double kLongestWave = 0x1p20;

/// For either dtype, and operands of at most `kLargestOperand` in size.
Real atan2(const Real& y, const Real& x);
constexpr double kLargestOperand = 0x1p126;

}  // namespace braze::codegen::series
