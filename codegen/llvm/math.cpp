// Coefficients, lowest degree first, minimise the largest relative error on the stated range.
// Comparisons are written so that NaN falls through.
#include "codegen/llvm/math.h"

#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/Module.h>

#include <numbers>

#include "codegen/llvm/series.h"

namespace braze::codegen {
namespace {

using ir::ScalarOp;
using series::Precision;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
/// ln 2 as a sum. The first has so few bits that its product with an exponent is exact.
constexpr double kLn2High = 0x1.62e4p-1;
constexpr double kLn2Low = 0x1.7f7d1cf79abcap-20;

Value* call_libm(Builder& builder, ScalarOp op, llvm::ArrayRef<Value*> operands) {
  Type* const type = operands[0]->getType()->getScalarType();
  const std::string name =
      std::string(op == ScalarOp::Rem ? "fmod" : name_of(op)) + (type->isFloatTy() ? "f" : "");
  const llvm::SmallVector<Type*> parameters(operands.size(), type);
  const llvm::FunctionCallee callee =
      builder.module().getOrInsertFunction(name, llvm::FunctionType::get(type, parameters, false));
  return builder.for_each_lane(operands, [&](llvm::ArrayRef<Value*> elements) {
    llvm::CallInst* const call = builder.CreateCall(callee, elements);
    // Or LLVM would trade it for other functions, which the loader does not know.
    call->addFnAttr(llvm::Attribute::NoBuiltin);
    call->setDoesNotAccessMemory();
    call->setDoesNotThrow();
    return call;
  });
}

Precision precision_of(const Real& x) {
  return x.is_double() ? Precision::Double : Precision::Single;
}

Real exp(const Real& x) {
  if (x.is_double()) return series::exp(x, Precision::Double);
  // Below this, as for a masked score, 0 comes without an underflow, which is slow on some CPUs.
  constexpr double kLowest = -176;
  constexpr double kHighest = 89;
  constexpr double kShifter = 0x1.8p23 + 254;
  Builder& b = x.builder();
  // No other target has 16 floats in a vector.
  const bool is_avx512 = Builder::is_vector(x.value()) && b.lanes() == 16;
  const Real bounded = is_avx512 ? x.at_most(kHighest) : x.clamp(kLowest, kHighest);
  // Its low bits hold n + 254: the sum of two biased exponents.
  const Real shifted = bounded.mul_add(std::numbers::log2e, kShifter);
  const Real n = shifted - kShifter;
  // On [-ln 2 / 2, ln 2 / 2].
  const Real power =
      n.mul_add(-kLn2Low, n.mul_add(-kLn2High, bounded))
          .polynomial({1, 0.9999997, 0.4999915, 0.16667637, 0.041897964, 0.008290308});
  if (is_avx512) {
    constexpr int kCurrentRounding = 4;
    Value* const is_not_zero = b.CreateBitCast(b.CreateNot(x < kLowest), b.getInt16Ty());
    return {b, b.CreateIntrinsic(llvm::Intrinsic::x86_avx512_mask_scalef_ps_512, {},
                                 {power.value(), n.value(), x.like(0).value(), is_not_zero,
                                  b.getInt32(kCurrentRounding)})};
  }
  // Scaling twice gets subnormals and overflow right, and at the low end both factors are 0.
  constexpr int kMantissaBits = 23;
  Value* const first = b.CreateShl(b.CreateLShr(shifted.bits(), 1), kMantissaBits);
  Value* const second = b.CreateSub(b.CreateShl(shifted.bits(), kMantissaBits), first);
  return power * x.of_bits(first) * x.of_bits(second);
}

Real expm1(const Real& x) {
  if (x.is_double()) return series::expm1(x);
  // On [-0.7, 0.7].
  const Real near_zero = x * x.polynomial({1, 0.5000003, 0.16666646, 0.04166173, 0.008334292,
                                           0.0014098192, 0.00019855324});
  return (exp(x) - 1).unless(x.abs() < 0.7, near_zero);
}

/// ln(1 + f), for the fraction of a `series::Scaled`.
Real log1p_near_zero(const Real& f) {
  if (f.is_double()) return series::log1p_near_zero(f, Precision::Double);
  const Real tail = f.polynomial({-0.49999988, 0.33333325, -0.25001583, 0.20001976, -0.16609077,
                                  0.1418178, -0.13242976, 0.1290469, -0.076221086});
  return (f * f).mul_add(tail, f);
}

Real with_log_limits(const Real& x, const Real& result) {
  return x.unless(x < kInfinity, result).unless(x.equals(0), -kInfinity).unless(x < 0, kNan);
}

Real log(const Real& x) {
  const auto [e, fraction] = series::split_exponent(x);
  return with_log_limits(x, e.mul_add(kLn2High, e.mul_add(kLn2Low, log1p_near_zero(fraction))));
}

Real log2(const Real& x) {
  const auto [e, fraction] = series::split_exponent(x);
  return with_log_limits(x, log1p_near_zero(fraction).mul_add(std::numbers::log2e, e));
}

Real log1p(const Real& x) {
  const Real sum = x + 1;
  const Real lost = x - (sum - 1);
  const Real rough = log(sum);
  return rough.unless(rough.abs() < kInfinity, rough + lost / sum).unless(sum.equals(1), x);
}

/// Of a positive finite float32, as a float64 with some ten bits more than float32 has.
Real precise_log(const Real& x) {
  const auto [e, fraction] = series::split_exponent(x);
  return e.to_double().mul_add(std::numbers::ln2,
                               series::log1p_near_zero(fraction.to_double(), Precision::Single));
}

/// Of float32s. A result that float32 can hold is exact.
Real pow(const Real& x, const Real& y) {
  // In the place of infinities, whose product with 0 is NaN. As an exponent it is even.
  constexpr double kLargeExponent = 0x1p120;
  constexpr double kLargeLog = 0x1p200;
  Builder& b = x.builder();
  const Real size = x.abs();
  const Real log = size.to_double()
                       .unless(size.equals(kInfinity), kLargeLog)
                       .unless(size < kInfinity, precise_log(size))
                       .unless(size.equals(0), -kLargeLog);
  const Real exponent = y.clamp(-kLargeExponent, kLargeExponent);
  const Real power = series::exp(log * exponent.to_double(), Precision::Single).to_float();
  Value* const is_whole = exponent.floor().equals(exponent);
  Value* const is_odd = b.CreateAnd(is_whole, exponent * 0.5 > (exponent * 0.5).floor());
  Value* const has_no_root = b.CreateAnd({x<0, x> - kInfinity, b.CreateNot(is_whole)});
  return power.unless(is_odd, power.with_sign_of(x))
      .unless(has_no_root, kNan)
      .unless(b.CreateOr(x.equals(1), y.equals(0)), 1);
}

/// 2g / (1 + g^2) on [-limit, limit], where g is (x + x^3 P(x^2)) / Q(x^2). That is flat at g = 1,
/// where the polynomials round the most; a plain quotient is 8 ulp off there. At the limit it is
/// exactly 1, fused or not.
Real saturating(const Real& unbounded, double limit, llvm::ArrayRef<double> p,
                llvm::ArrayRef<double> q) {
  const Real x = unbounded.clamp(-limit, limit);
  const Real square = x * x;
  const Real above = (x * square).mul_add(square.polynomial(p), x);
  const Real below = square.polynomial(q);
  return ((above + above) * below / below.mul_add(below, above * above)).clamp(-1, 1);
}

Real tanh(const Real& x) {
  if (!x.is_double()) {
    return saturating(x, 8.98, {0.02976712, 0.000114117815},
                      {2, 0.2262008, 0.0024117222, 2.452701e-06});
  }
  const Real t = expm1(x.abs().at_most(20) * 2);
  return (t / (t + 2)).with_sign_of(x);
}

/// Of a float32.
Real erf(const Real& x) {
  return saturating(x, 3.92, {0.1420971, 0.017661987, 0.00055682735, -5.9266376e-06},
                    {1.7724539, 0.2784884, 0.063257955, 0.003989646});
}

/// For at most `series::kLongestWave`. sin(n pi + r) is (-1)^n sin r, and cos((n - 1/2) pi + r)
/// too.
Real sine_or_cosine(const Real& x, bool is_cosine) {
  if (x.is_double()) {
    const series::Wave wave = series::wave(x, Precision::Double);
    return is_cosine ? wave.cosine : wave.sine;
  }
  constexpr double kShifter = 0x1.8p52;
  constexpr double kPiHigh = 0x1.921fb54p+1;
  constexpr double kPiLow = 0x1.10b4611a62633p-29;
  Builder& b = x.builder();
  const Real wide = x.to_double();
  const double phase = is_cosine ? 0.5 : 0;
  const Real shifted = wide.mul_add(std::numbers::inv_pi, phase) + kShifter;
  const Real turns = shifted - kShifter - phase;
  const Real r = turns.mul_add(-kPiLow, turns.mul_add(-kPiHigh, wide)).to_float();
  // On [-pi / 2, pi / 2].
  const Real sine =
      r * (r * r).polynomial({1, -0.1666666, 0.008333066, -0.00019809522, 2.6055902e-06});
  Value* const n = b.CreateTrunc(shifted.bits(), Builder::like(x.value(), b.getInt32Ty()));
  return x.of_bits(b.CreateXor(sine.clamp(-1, 1).bits(), b.CreateShl(n, 31)));
}

Real tan(const Real& x) {
  const auto [sine, cosine] = series::wave(x.to_double(), precision_of(x));
  return x.is_double() ? sine / cosine : sine.to_float() / cosine.to_float();
}

/// sqrt(1 - x^2).
Real other_side(const Real& x) { return ((-x + 1) * (x + 1)).sqrt(); }

/// A formula, and the lanes in which it does not hold, which libm takes.
struct Formula {
  Real result;
  Value* is_beyond = nullptr;
};

/// As fmod, of float32s. In float64, a quotient below the limit is truncated rightly and the rest
/// is exact.
Formula remainder(const Real& x, const Real& y) {
  const Real quotient = (x.to_double() / y.to_double()).abs().floor();
  const Real rest = (x.abs().to_double() - quotient * y.abs().to_double()).to_float();
  // An infinite divisor makes the rest NaN.
  return {rest.with_sign_of(x), x.builder().CreateOr(quotient.exceeds_or_is_nan(0x1p24 - 1),
                                                     rest.exceeds_or_is_nan(kInfinity))};
}

Formula hyperbolic(ScalarOp op, const Real& x) {
  constexpr double kLargestToSquare = 0x1p60;
  const double largest_exponent = x.is_double() ? 709 : 88;
  const Real a = x.abs();
  if (op == ScalarOp::Sinh) {
    const Real t = expm1(a);
    return {((t + t / (t + 1)) * 0.5).with_sign_of(x), a > largest_exponent};
  }
  if (op == ScalarOp::Cosh) {
    const Real e = exp(a);
    return {e.mul_add(0.5, e.like(0.5) / e), a > largest_exponent};
  }
  if (op == ScalarOp::Asinh) {
    return {log1p(a + a * a / (a.mul_add(a, 1).sqrt() + 1)).with_sign_of(x), a > kLargestToSquare};
  }
  if (op == ScalarOp::Acosh) {
    const Real t = x - 1;
    return {log1p(t + (t * (t + 2)).sqrt()).unless(x < 1, kNan), x > kLargestToSquare};
  }
  return {(log1p((a + a) / (-a + 1)) * 0.5).with_sign_of(x)};
}

std::optional<Formula> float32_formula(ScalarOp op, const Real& x, const Real& y) {
  switch (op) {
    case ScalarOp::Erf: return Formula{erf(x)};
    case ScalarOp::Pow: return Formula{pow(x, y)};
    case ScalarOp::Rem: return remainder(x, y);
    case ScalarOp::Log10:
      return Formula{with_log_limits(x, (precise_log(x) * std::numbers::log10e).to_float())};
    default: return std::nullopt;
  }
}

std::optional<Formula> formula_for(ScalarOp op, const Real& x, const Real& y) {
  switch (op) {
    case ScalarOp::Exp: return Formula{exp(x)};
    case ScalarOp::Expm1: return Formula{expm1(x)};
    case ScalarOp::Log: return Formula{log(x)};
    case ScalarOp::Log2: return Formula{log2(x)};
    case ScalarOp::Log1p: return Formula{log1p(x)};
    case ScalarOp::Tanh: return Formula{tanh(x)};
    case ScalarOp::Sin:
    case ScalarOp::Cos:
      return Formula{sine_or_cosine(x, op == ScalarOp::Cos), x.abs() > series::kLongestWave};
    case ScalarOp::Tan: return Formula{tan(x), x.abs() > series::kLongestWave};
    case ScalarOp::Asin: return Formula{series::atan2(x, other_side(x))};
    case ScalarOp::Acos: return Formula{series::atan2(other_side(x), x)};
    case ScalarOp::Atan: return Formula{series::atan2(x, x.like(1))};
    case ScalarOp::Atan2:
      return Formula{series::atan2(x, y), x.abs() + y.abs() > series::kLargestOperand};
    case ScalarOp::Sinh:
    case ScalarOp::Cosh:
    case ScalarOp::Asinh:
    case ScalarOp::Acosh:
    case ScalarOp::Atanh: return hyperbolic(op, x);
    default: return x.is_double() ? std::nullopt : float32_formula(op, x, y);
  }
}

}  // namespace

Value* emit_function(Builder& builder, ScalarOp op, llvm::ArrayRef<Value*> operands) {
  const std::optional<Formula> formula =
      formula_for(op, {builder, operands.front()}, {builder, operands.back()});
  if (!formula) return call_libm(builder, op, operands);
  Value* const result = formula->result.value();
  if (formula->is_beyond == nullptr) return result;
  const auto mend = [&] {
    return builder.CreateSelect(formula->is_beyond, call_libm(builder, op, operands), result);
  };
  return builder.branch(builder.any(formula->is_beyond), mend, [&] { return result; });
}

}  // namespace braze::codegen
