#include "ir/scalar.h"

#include <cmath>
#include <limits>

#include "runtime/fail.h"
#include "runtime/half.h"

namespace braze::ir {
namespace {

using Int = std::int64_t;
using Bits = std::uint64_t;

Int wrap(Bits value, DType dtype) {
  switch (dtype) {
    case DType::Bool: return value != 0 ? 1 : 0;
    case DType::UInt8: return static_cast<std::uint8_t>(value);
    case DType::Int8: return static_cast<std::int8_t>(value);
    case DType::Int16: return static_cast<std::int16_t>(value);
    case DType::Int32: return static_cast<std::int32_t>(value);
    default: return static_cast<Int>(value);
  }
}

template <class T>
double round_to(T value, DType dtype) {
  const auto single = static_cast<float>(value);
  switch (dtype) {
    case DType::Float16: return runtime::half_to_float(runtime::float_to_half(single));
    case DType::BFloat16: return runtime::bfloat_to_float(runtime::float_to_bfloat(single));
    case DType::Float32: return single;
    default: return static_cast<double>(value);
  }
}

Int truncate(double value, DType dtype) {
  if (dtype == DType::Bool) return value != 0 ? 1 : 0;
  const double limit = dtype == DType::Int64 || dtype == DType::UInt8 ? 0x1p63 : 0x1p31;
  return wrap(static_cast<Int>(std::abs(value) < limit ? value : -limit), dtype);
}

Bits random_bits(Bits key, Bits counter) {
  constexpr Bits kLow = 0xFFFFFFFF;
  Bits keys[2] = {key & kLow, key >> 32};
  std::array<Bits, 4> words{counter & kLow, counter >> 32, 0, 0};
  for (int round = 0; round < philox::kRounds; ++round) {
    const Bits first = words[0] * philox::kMultipliers[0];
    const Bits second = words[2] * philox::kMultipliers[1];
    words = {(second >> 32) ^ words[1] ^ keys[0], second & kLow, (first >> 32) ^ words[3] ^ keys[1],
             first & kLow};
    for (int i = 0; i < 2; ++i) keys[i] = (keys[i] + philox::kKeySteps[i]) & kLow;
  }
  return words[0] | words[1] << 32;
}

Bits integer_power(Int base, Int exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  Bits result = 1;
  Bits square = base;
  for (Bits rest = exponent; rest != 0; rest >>= 1, square *= square) {
    if ((rest & 1) != 0) result *= square;
  }
  return result;
}

/// Before wrapping.
Bits compute_integer(ScalarOp op, DType dtype, Int a, Int b, Int c) {
  const Bits x = a;
  const Bits y = b;
  const Bits width = dtype == DType::Bool ? 1 : 8 * size_of(dtype);
  switch (op) {
    case ScalarOp::Add: return x + y;
    case ScalarOp::Sub: return x - y;
    case ScalarOp::Mul: return x * y;
    case ScalarOp::Min: return std::min(a, b);
    case ScalarOp::Max: return std::max(a, b);
    case ScalarOp::Neg: return -x;
    case ScalarOp::Abs: return a < 0 ? -x : x;
    case ScalarOp::Relu: return a < 0 ? 0 : x;
    case ScalarOp::Pow: return integer_power(a, b);
    case ScalarOp::MulAdd: return x * y + c;
    case ScalarOp::Div: return b == 0 || b == -1 ? x * y : static_cast<Bits>(a / b);
    case ScalarOp::Rem: return b == 0 || b == -1 ? 0 : a % b;
    case ScalarOp::And: return x & y;
    case ScalarOp::Or: return x | y;
    case ScalarOp::Xor: return x ^ y;
    case ScalarOp::Not: return dtype == DType::Bool ? x ^ 1 : ~x;
    case ScalarOp::ShiftLeft: return y < width ? x << y : 0;
    case ScalarOp::ShiftRight: return a >> (y < width ? y : 63);
    case ScalarOp::RandomBits: return random_bits(x, y);
    default: BRAZE_BUG("{} of {}", name_of(op), name_of(dtype));
  }
}

template <class T>
T compute_real(ScalarOp op, T a, T b, T c) {
  switch (op) {
    case ScalarOp::Add: return a + b;
    case ScalarOp::Sub: return a - b;
    case ScalarOp::Mul: return a * b;
    case ScalarOp::Min: return a < b || std::isnan(a) ? a : b;
    case ScalarOp::Max: return a > b || std::isnan(a) ? a : b;
    case ScalarOp::Neg: return -a;
    case ScalarOp::Abs: return std::abs(a);
    case ScalarOp::Relu: return a < 0 ? 0 : a;
    case ScalarOp::Pow: return std::pow(a, b);
    case ScalarOp::MulAdd: return std::fma(a, b, c);
    case ScalarOp::Div: return a / b;
    case ScalarOp::Rem: return std::fmod(a, b);
    case ScalarOp::Floor: return std::floor(a);
    case ScalarOp::Ceil: return std::ceil(a);
    case ScalarOp::Trunc: return std::trunc(a);
    case ScalarOp::Round: return std::nearbyint(a);
    case ScalarOp::Sqrt: return std::sqrt(a);
    case ScalarOp::Exp: return std::exp(a);
    case ScalarOp::Expm1: return std::expm1(a);
    case ScalarOp::Log: return std::log(a);
    case ScalarOp::Log1p: return std::log1p(a);
    case ScalarOp::Log2: return std::log2(a);
    case ScalarOp::Log10: return std::log10(a);
    case ScalarOp::Tanh: return std::tanh(a);
    case ScalarOp::Erf: return std::erf(a);
    case ScalarOp::Erfc: return std::erfc(a);
    case ScalarOp::Sin: return std::sin(a);
    case ScalarOp::Cos: return std::cos(a);
    case ScalarOp::Tan: return std::tan(a);
    case ScalarOp::Asin: return std::asin(a);
    case ScalarOp::Acos: return std::acos(a);
    case ScalarOp::Atan: return std::atan(a);
    case ScalarOp::Sinh: return std::sinh(a);
    case ScalarOp::Cosh: return std::cosh(a);
    case ScalarOp::Asinh: return std::asinh(a);
    case ScalarOp::Acosh: return std::acosh(a);
    case ScalarOp::Atanh: return std::atanh(a);
    case ScalarOp::Lgamma: return std::lgamma(a);
    case ScalarOp::Atan2: return std::atan2(a, b);
    case ScalarOp::CopySign: return std::copysign(a, b);
    default: BRAZE_BUG("{} of floats", name_of(op));
  }
}

template <class T>
bool compare(ScalarOp op, T a, T b) {
  switch (op) {
    case ScalarOp::Eq: return a == b;
    case ScalarOp::Ne: return a != b;
    case ScalarOp::Lt: return a < b;
    default: return a <= b;
  }
}

Number highest(DType dtype) {
  if (is_floating(dtype)) return {.real = std::numeric_limits<double>::infinity()};
  if (!is_signed(dtype)) return {.integer = wrap(~Bits{0}, dtype)};
  return {.integer = Interval::kHighest >> (64 - 8 * size_of(dtype))};
}

}  // namespace

Number convert(Number value, DType from, DType to) {
  if (is_floating(to)) {
    return {.real = is_floating(from) ? round_to(value.real, to) : round_to(value.integer, to)};
  }
  return {.integer = is_floating(from) ? truncate(value.real, to) : wrap(value.integer, to)};
}

Number compute(ScalarOp op, DType dtype, Number a, Number b, Number c) {
  if (is_comparison(op)) {
    const bool holds =
        is_floating(dtype) ? compare(op, a.real, b.real) : compare(op, a.integer, b.integer);
    return {.integer = holds ? 1 : 0};
  }
  if (dtype == DType::Float64) return {.real = compute_real(op, a.real, b.real, c.real)};
  if (is_floating(dtype)) {
    return {.real = compute_real(op, static_cast<float>(a.real), static_cast<float>(b.real),
                                 static_cast<float>(c.real))};
  }
  return {.integer = wrap(compute_integer(op, dtype, a.integer, b.integer, c.integer), dtype)};
}

ScalarOp combiner_of(ReduceOp op) {
  switch (op) {
    case ReduceOp::Sum: return ScalarOp::Add;
    case ReduceOp::Prod: return ScalarOp::Mul;
    case ReduceOp::Max:
    case ReduceOp::ArgMax: return ScalarOp::Max;
    default: return ScalarOp::Min;
  }
}

Number identity_of(ReduceOp op, DType dtype) {
  switch (combiner_of(op)) {
    case ScalarOp::Add: return convert({.integer = 0}, DType::Int64, dtype);
    case ScalarOp::Mul: return convert({.integer = 1}, DType::Int64, dtype);
    case ScalarOp::Min: return highest(dtype);
    default:
      if (is_floating(dtype)) return {.real = -highest(dtype).real};
      return compute(ScalarOp::Not, dtype, highest(dtype));
  }
}

Number number_of(const ExprNode& constant) {
  return is_floating(constant.dtype) ? Number{.real = constant.real}
                                     : Number{.integer = constant.integer};
}

Expr constant_of(DType dtype, Number value) {
  if (is_floating(dtype)) return Expr({.dtype = dtype, .real = value.real});
  return Expr({.dtype = dtype, .integer = value.integer});
}

}  // namespace braze::ir
