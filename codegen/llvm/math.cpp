// Coefficients, lowest degree first, minimise the largest relative error on the stated range.
#include "codegen/llvm/math.h"

#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/Module.h>

#include <limits>
#include <numbers>

namespace braze::codegen {
namespace {

using ir::ScalarOp;
using Coefficients = std::initializer_list<float>;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
/// ln 2 as a sum. The first has so few bits that its product with an exponent is exact.
constexpr double kLn2High = 0x1.62e4p-1;
constexpr double kLn2Low = std::numbers::ln2 - kLn2High;
constexpr int kMantissaBits = 23;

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

/// Functions of float32 scalars or vectors. Comparisons are written so that NaN falls through.
class Approximations {
 public:
  explicit Approximations(Builder& builder) : b_(builder) {}

  Value* exp(Value* x) {
    // Below this, as for a masked score, 0 comes without an underflow, which is slow on some CPUs.
    constexpr double kLowest = -176;
    constexpr double kHighest = 89;
    if (is_avx512(x)) {
      const Exponential parts = split_exp(at_most(x, kHighest));
      Value* const is_not_zero = b_.CreateFCmpUGE(x, number(x, kLowest));
      return scale(parts.power, parts.exponent, is_not_zero);
    }
    // Scaling twice gets subnormals and overflow right, and at the low end both factors are 0.
    const Exponential parts = split_exp(clamp(x, kLowest, kHighest));
    Value* const first = b_.CreateShl(b_.CreateLShr(parts.biased, 1), kMantissaBits);
    Value* const second = b_.CreateSub(b_.CreateShl(parts.biased, kMantissaBits), first);
    return b_.CreateFMul(b_.CreateFMul(parts.power, from_bits(first)), from_bits(second));
  }

  Value* expm1(Value* x) {
    // On [-0.7, 0.7].
    Value* const near_zero =
        b_.CreateFMul(x, polynomial(x, {1, 0.5000003F, 0.16666646F, 0.04166173F, 0.008334292F,
                                        0.0014098192F, 0.00019855324F}));
    return b_.CreateSelect(b_.CreateFCmpOLT(abs(x), number(x, 0.7)), near_zero,
                           b_.CreateFSub(exp(x), number(x, 1)));
  }

  Value* log(Value* x) {
    const auto [exponent, rest] = split_log(x);
    return with_log_limits(x, mul_add(exponent, kLn2High, mul_add(exponent, kLn2Low, rest)));
  }

  Value* log2(Value* x) {
    const auto [exponent, rest] = split_log(x);
    return with_log_limits(x, mul_add(rest, std::numbers::log2e, exponent));
  }

  Value* log1p(Value* x) {
    Value* const sum = b_.CreateFAdd(x, number(x, 1));
    Value* const lost = b_.CreateFSub(x, b_.CreateFSub(sum, number(x, 1)));
    Value* const rough = log(sum);
    Value* const result = b_.CreateSelect(b_.CreateFCmpOLT(abs(rough), number(x, kInfinity)),
                                          b_.CreateFAdd(rough, b_.CreateFDiv(lost, sum)), rough);
    return b_.CreateSelect(b_.CreateFCmpOEQ(sum, number(x, 1)), x, result);
  }

  Value* tanh(Value* x) {
    return saturating(x, 8.98, {0.02976712F, 0.000114117815F},
                      {2, 0.2262008F, 0.0024117222F, 2.452701e-06F});
  }

  Value* erf(Value* x) {
    return saturating(x, 3.92, {0.1420971F, 0.017661987F, 0.00055682735F, -5.9266376e-06F},
                      {1.7724539F, 0.2784884F, 0.063257955F, 0.003989646F});
  }

  /// Sin or Cos. Beyond a limit, float64 is too short to reduce the argument.
  Value* wave(ScalarOp op, Value* x) {
    Value* const near = wave_near_zero(x, op == ScalarOp::Cos);
    Value* const is_far = b_.CreateFCmpOGT(abs(x), number(x, 0x1p20));
    return b_.branch(
        b_.any(is_far), [&] { return b_.CreateSelect(is_far, call_libm(b_, op, x), near); },
        [&] { return near; });
  }

  /// As fmod. In float64, a quotient below the limit is truncated rightly and the rest is exact.
  Value* remainder(Value* x, Value* y) {
    Type* const wide = Builder::like(x, b_.getDoubleTy());
    Value* const dividend = b_.CreateFPExt(x, wide);
    Value* const divisor = b_.CreateFPExt(y, wide);
    Value* const quotient =
        b_.CreateUnaryIntrinsic(llvm::Intrinsic::trunc, b_.CreateFDiv(dividend, divisor));
    Value* const rest = b_.CreateFSub(dividend, b_.CreateFMul(quotient, divisor));
    Value* const near = b_.CreateCopySign(b_.CreateFPTrunc(rest, x->getType()), x);
    // An infinite divisor makes the rest NaN.
    Value* const is_far = b_.CreateOr(b_.CreateFCmpUGE(abs(quotient), number(quotient, 0x1p24)),
                                      b_.CreateFCmpUNO(near, near));
    return b_.branch(
        b_.any(is_far), [&] { return call_libm(b_, ScalarOp::Rem, {x, y}); }, [&] { return near; });
  }

 private:
  static Value* number(const Value* like, double value) { return Builder::real(like, value); }
  Value* bits(Value* x) { return b_.CreateBitCast(x, Builder::like(x, b_.getInt32Ty())); }
  Value* from_bits(Value* x) { return b_.CreateBitCast(x, Builder::like(x, b_.getFloatTy())); }
  Value* abs(Value* x) { return b_.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x); }

  Value* mul_add(Value* x, Value* y, Value* z) {
    return b_.CreateIntrinsic(x->getType(), llvm::Intrinsic::fmuladd, {x, y, z});
  }
  Value* mul_add(Value* x, double y, Value* z) { return mul_add(x, number(x, y), z); }

  Value* at_most(Value* x, double high) {
    return b_.CreateSelect(b_.CreateFCmpOGT(x, number(x, high)), number(x, high), x);
  }
  Value* clamp(Value* x, double low, double high) {
    return at_most(b_.CreateSelect(b_.CreateFCmpOLT(x, number(x, low)), number(x, low), x), high);
  }

  /// No other target has 16 floats in a vector.
  [[nodiscard]] bool is_avx512(const Value* x) const {
    return Builder::is_vector(x) && b_.lanes() == 16;
  }

  /// x * 2^exponent in the lanes of `mask`, and 0 in the others.
  Value* scale(Value* x, Value* exponent, Value* mask) {
    constexpr int kCurrentRounding = 4;
    return b_.CreateIntrinsic(llvm::Intrinsic::x86_avx512_mask_scalef_ps_512, {},
                              {x, exponent, number(x, 0), b_.CreateBitCast(mask, b_.getInt16Ty()),
                               b_.getInt32(kCurrentRounding)});
  }

  /// e^x is power * 2^exponent.
  struct Exponential {
    Value* power;
    Value* exponent;
    Value* biased;  ///< In its low bits, exponent + 254: the sum of two biased exponents.
  };

  Exponential split_exp(Value* x) {
    constexpr double kShifter = 0x1.8p23 + 254;
    Value* const shifted = mul_add(x, std::numbers::log2e, number(x, kShifter));
    Value* const n = b_.CreateFSub(shifted, number(x, kShifter));
    Value* const r = mul_add(n, -kLn2Low, mul_add(n, -kLn2High, x));
    // On [-ln 2 / 2, ln 2 / 2].
    return {polynomial(r, {1, 0.9999997F, 0.4999915F, 0.16667637F, 0.041897964F, 0.008290308F}), n,
            bits(shifted)};
  }

  Value* polynomial(Value* x, Coefficients coefficients) {
    Value* sum = nullptr;
    for (const float coefficient : llvm::reverse(coefficients)) {
      sum = sum == nullptr ? number(x, coefficient) : mul_add(sum, x, number(x, coefficient));
    }
    return sum;
  }

  /// 2g / (1 + g^2) on [-limit, limit], where g is (x + x^3 P(x^2)) / Q(x^2). That is flat at g =
  /// 1, where the polynomials round the most; a plain quotient is 8 ulp off there. At the limit it
  /// is exactly 1, fused or not.
  Value* saturating(Value* x, double limit, Coefficients p, Coefficients q) {
    x = clamp(x, -limit, limit);
    Value* const square = b_.CreateFMul(x, x);
    Value* const above = mul_add(b_.CreateFMul(x, square), polynomial(square, p), x);
    Value* const below = polynomial(square, q);
    Value* const twice_product = b_.CreateFMul(b_.CreateFAdd(above, above), below);
    Value* const squares = mul_add(below, below, b_.CreateFMul(above, above));
    return clamp(b_.CreateFDiv(twice_product, squares), -1, 1);
  }

  /// For a positive x = m * 2^e, with m in [sqrt(1/2), sqrt(2)): e, and ln m.
  std::pair<Value*, Value*> split_log(Value* x) {
    constexpr std::int64_t kBitsOfRootHalf = 0x3F3504F3;
    Value* const is_subnormal = b_.CreateFCmpOLT(x, number(x, 0x1p-126));
    Value* const raw = bits(b_.CreateSelect(is_subnormal, b_.CreateFMul(x, number(x, 0x1p23)), x));
    Value* const e =
        b_.CreateAShr(b_.CreateSub(raw, Builder::integer(raw, kBitsOfRootHalf)), kMantissaBits);
    Value* const m = from_bits(b_.CreateSub(raw, b_.CreateShl(e, kMantissaBits)));
    Value* const f = b_.CreateFSub(m, number(x, 1));
    Value* const tail =
        polynomial(f, {-0.49999988F, 0.33333325F, -0.25001583F, 0.20001976F, -0.16609077F,
                       0.1418178F, -0.13242976F, 0.1290469F, -0.076221086F});
    Value* const scaling = b_.CreateSelect(is_subnormal, number(x, kMantissaBits), number(x, 0));
    return {b_.CreateFSub(b_.CreateSIToFP(e, x->getType()), scaling),
            mul_add(b_.CreateFMul(f, f), tail, f)};
  }

  Value* with_log_limits(Value* x, Value* result) {
    result = b_.CreateSelect(b_.CreateFCmpOLT(x, number(x, kInfinity)), result, x);
    result = b_.CreateSelect(b_.CreateFCmpOEQ(x, number(x, 0)), number(x, -kInfinity), result);
    return b_.CreateSelect(b_.CreateFCmpOLT(x, number(x, 0)),
                           llvm::ConstantFP::getNaN(x->getType()), result);
  }

  /// sin(n pi + r) is (-1)^n sin r, and cos((n - 1/2) pi + r) is too.
  Value* wave_near_zero(Value* x, bool is_cosine) {
    constexpr double kShifter = 0x1.8p52;
    constexpr double kPiHigh = 0x1.921fb54p+1;
    constexpr double kPiLow = 0x1.10b4611a62633p-29;
    Value* const wide = b_.CreateFPExt(x, Builder::like(x, b_.getDoubleTy()));
    Value* const phase = number(wide, is_cosine ? 0.5 : 0);
    Value* const shifted =
        b_.CreateFAdd(mul_add(wide, std::numbers::inv_pi, phase), number(wide, kShifter));
    Value* const turns = b_.CreateFSub(b_.CreateFSub(shifted, number(wide, kShifter)), phase);
    Value* const r =
        b_.CreateFPTrunc(mul_add(turns, -kPiLow, mul_add(turns, -kPiHigh, wide)), x->getType());
    // On [-pi / 2, pi / 2].
    Value* const sine = b_.CreateFMul(
        r, polynomial(b_.CreateFMul(r, r),
                      {1, -0.1666666F, 0.008333066F, -0.00019809522F, 2.6055902e-06F}));
    Value* const n = b_.CreateTrunc(b_.CreateBitCast(shifted, Builder::like(x, b_.getInt64Ty())),
                                    Builder::like(x, b_.getInt32Ty()));
    return from_bits(b_.CreateXor(bits(clamp(sine, -1, 1)), b_.CreateShl(n, 31)));
  }

  Builder& b_;
};

}  // namespace

Value* emit_function(Builder& builder, ScalarOp op, llvm::ArrayRef<Value*> operands) {
  Value* const x = operands[0];
  if (!x->getType()->getScalarType()->isFloatTy()) return call_libm(builder, op, operands);
  Approximations inlined(builder);
  switch (op) {
    case ScalarOp::Exp: return inlined.exp(x);
    case ScalarOp::Expm1: return inlined.expm1(x);
    case ScalarOp::Log: return inlined.log(x);
    case ScalarOp::Log2: return inlined.log2(x);
    case ScalarOp::Log1p: return inlined.log1p(x);
    case ScalarOp::Tanh: return inlined.tanh(x);
    case ScalarOp::Erf: return inlined.erf(x);
    case ScalarOp::Sin:
    case ScalarOp::Cos: return inlined.wave(op, x);
    case ScalarOp::Rem: return inlined.remainder(x, operands[1]);
    default: return call_libm(builder, op, operands);
  }
}

}  // namespace braze::codegen
