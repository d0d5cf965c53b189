#include "codegen/llvm/arithmetic.h"

#include <llvm/Analysis/VectorUtils.h>

#include "codegen/llvm/math.h"
#include "ir/scalar.h"
#include "runtime/fail.h"
#include "runtime/half.h"

namespace braze::codegen {

using ir::is_signed;
using ir::ScalarOp;
namespace intrinsic = llvm::Intrinsic;

Value* Arithmetic::constant(const ir::ExprNode& node) {
  const auto single = static_cast<float>(node.real);
  Type* const type = b_.type_of(node.dtype);
  if (node.dtype == DType::Float16) return b_.getInt16(runtime::float_to_half(single));
  if (node.dtype == DType::BFloat16) return b_.getInt16(runtime::float_to_bfloat(single));
  if (is_floating(node.dtype)) return llvm::ConstantFP::get(type, node.real);
  return llvm::ConstantInt::get(type, node.integer, is_signed(node.dtype));
}

Value* Arithmetic::convert(Value* value, DType from, DType to) {
  if (from == to) return value;
  if (is_half(from)) return convert(widen_half(value, from), DType::Float32, to);
  if (is_half(to)) {
    Value* const single = convert(value, from, DType::Float32);
    return to == DType::Float16 ? narrow_to_half(single) : narrow_to_bfloat(single);
  }
  Type* const type = Builder::like(value, b_.type_of(to));
  if (is_floating(from)) {
    if (to == DType::Bool) return b_.CreateFCmpUNE(value, Builder::real(value, 0));
    return is_floating(to) ? b_.CreateFPCast(value, type) : truncate(value, to);
  }
  if (to == DType::Bool) return b_.CreateIsNotNull(value);
  if (!is_floating(to)) return b_.CreateIntCast(value, type, is_signed(from));
  return is_signed(from) ? b_.CreateSIToFP(value, type) : b_.CreateUIToFP(value, type);
}

Value* Arithmetic::truncate(Value* value, DType to) {
  const bool is_long = to == DType::Int64 || to == DType::UInt8;
  const double limit = is_long ? 0x1p63 : 0x1p31;
  Value* const fits = b_.CreateFCmpOLT(b_.CreateUnaryIntrinsic(intrinsic::fabs, value),
                                       Builder::real(value, limit));
  Value* const whole = b_.CreateFPToSI(b_.CreateSelect(fits, value, Builder::real(value, -limit)),
                                       Builder::like(value, b_.getIntNTy(is_long ? 64 : 32)));
  return b_.CreateTrunc(whole, Builder::like(value, b_.type_of(to)));
}

Value* Arithmetic::widen_half(Value* bits, DType from) {
  Type* const single = Builder::like(bits, b_.getFloatTy());
  if (from == DType::Float16 && converts_halves_) {
    return b_.CreateFPExt(b_.CreateBitCast(bits, Builder::like(bits, b_.getHalfTy())), single);
  }
  Value* const word = b_.CreateZExt(bits, Builder::like(bits, b_.getInt32Ty()));
  if (from == DType::BFloat16) return b_.CreateBitCast(b_.CreateShl(word, 16), single);
  // Moved into place, the exponent is too small by the difference of the biases.
  Value* const rest = b_.CreateShl(b_.CreateAnd(word, 0x7FFF), 13);
  Value* const scaled = b_.CreateBitCast(
      b_.CreateFMul(b_.CreateBitCast(rest, single), llvm::ConstantFP::get(single, 0x1p112)),
      word->getType());
  Value* const is_finite = b_.CreateICmpULT(rest, Builder::integer(word, 0x7C00 << 13));
  Value* const size = b_.CreateSelect(is_finite, scaled, b_.CreateOr(rest, 0x7F800000));
  return b_.CreateBitCast(b_.CreateOr(size, b_.CreateShl(b_.CreateAnd(word, 0x8000), 16)), single);
}

Value* Arithmetic::narrow_to_half(Value* value) {
  Type* const result = Builder::like(value, b_.getInt16Ty());
  if (converts_halves_) {
    return b_.CreateBitCast(b_.CreateFPTrunc(value, Builder::like(value, b_.getHalfTy())), result);
  }
  Type* const word = Builder::like(value, b_.getInt32Ty());
  const auto number = [&](std::int64_t n) { return llvm::ConstantInt::get(word, n, true); };
  Value* const size = b_.CreateUnaryIntrinsic(intrinsic::fabs, value);
  Value* const rest = b_.CreateBitCast(size, word);
  const auto is_below = [&](double end) {
    return b_.CreateFCmpOLT(size, Builder::real(size, end));
  };
  // The last place of 0.5 is that of a subnormal half, so the addition rounds.
  Value* const subnormal = b_.CreateSub(
      b_.CreateBitCast(b_.CreateFAdd(size, Builder::real(size, 0.5)), word), number(0x3F000000));
  Value* const odd = b_.CreateAnd(b_.CreateLShr(rest, 13), 1);
  Value* const normal =
      b_.CreateLShr(b_.CreateAdd(b_.CreateAdd(rest, number(0xFFF - (112 << 23))), odd), 13);
  Value* bits = b_.CreateSelect(b_.CreateFCmpUNO(size, size), number(0x7E00), number(0x7C00));
  bits = b_.CreateSelect(is_below(0x1p16), normal, bits);
  bits = b_.CreateSelect(is_below(0x1p-14), subnormal, bits);
  Value* const sign = b_.CreateAnd(b_.CreateLShr(b_.CreateBitCast(value, word), 16), 0x8000);
  return b_.CreateTrunc(b_.CreateOr(bits, sign), result);
}

Value* Arithmetic::narrow_to_bfloat(Value* value) {
  Value* const bits = b_.CreateBitCast(value, Builder::like(value, b_.getInt32Ty()));
  Value* const odd = b_.CreateAnd(b_.CreateLShr(bits, 16), 1);
  Value* const rounded =
      b_.CreateLShr(b_.CreateAdd(b_.CreateAdd(bits, Builder::integer(bits, 0x7FFF)), odd), 16);
  return b_.CreateTrunc(
      b_.CreateSelect(b_.CreateFCmpUNO(value, value), Builder::integer(bits, 0x7FC0), rounded),
      Builder::like(value, b_.getInt16Ty()));
}

Value* Arithmetic::apply(ScalarOp op, DType dtype, llvm::SmallVector<Value*, 3> operands) {
  b_.unify(operands);
  if (op == ScalarOp::Where) return b_.CreateSelect(operands[0], operands[1], operands[2]);
  if (is_floating(dtype)) return apply_real(op, operands);
  return apply_integer(op, dtype, operands);
}

Value* Arithmetic::fold(ScalarOp op, DType dtype, Value* value) {
  value = b_.splat(value);
  for (int width = b_.lanes() / 2; width > 0; width /= 2) {
    Value* const low = b_.CreateShuffleVector(value, llvm::createSequentialMask(0, width, 0));
    Value* const high = b_.CreateShuffleVector(value, llvm::createSequentialMask(width, width, 0));
    value = apply(op, dtype, {low, high});
  }
  return b_.CreateExtractElement(value, b_.getInt64(0));
}

/// The first select is one instruction, which keeps a NaN in `b`. A constant needs no second.
Value* Arithmetic::extreme(llvm::CmpInst::Predicate beats, Value* a, Value* b) {
  if (llvm::isa<llvm::Constant>(b)) std::swap(a, b);
  Value* const winner = b_.CreateSelect(b_.CreateFCmp(beats, a, b), a, b);
  // Without the fence, LLVM joins the selects and then has no instruction for them.
  if (llvm::isa<llvm::Constant>(a)) return b_.CreateSelect(b_.CreateFCmpUNO(a, a), a, winner);
  return b_.CreateSelect(b_.CreateFCmpUNO(a, a), a,
                         b_.CreateArithmeticFence(winner, winner->getType()));
}

Value* Arithmetic::apply_real(ScalarOp op, llvm::ArrayRef<Value*> operands) {
  Value* const a = operands.front();
  Value* const b = operands.back();
  const auto call = [&](intrinsic::ID id) {
    return b_.CreateIntrinsic(a->getType(), id, operands);
  };
  switch (op) {
    case ScalarOp::Add: return b_.CreateFAdd(a, b);
    case ScalarOp::Sub: return b_.CreateFSub(a, b);
    case ScalarOp::Mul: return b_.CreateFMul(a, b);
    case ScalarOp::Div: return b_.CreateFDiv(a, b);
    case ScalarOp::Min: return extreme(llvm::CmpInst::FCMP_OLT, a, b);
    case ScalarOp::Max: return extreme(llvm::CmpInst::FCMP_OGT, a, b);
    case ScalarOp::Relu: return extreme(llvm::CmpInst::FCMP_OGT, Builder::real(a, 0), a);
    case ScalarOp::Neg: return b_.CreateFNeg(a);
    case ScalarOp::Eq: return b_.CreateFCmpOEQ(a, b);
    case ScalarOp::Ne: return b_.CreateFCmpUNE(a, b);
    case ScalarOp::Lt: return b_.CreateFCmpOLT(a, b);
    case ScalarOp::Le: return b_.CreateFCmpOLE(a, b);
    case ScalarOp::Abs: return call(intrinsic::fabs);
    case ScalarOp::MulAdd: return call(intrinsic::fmuladd);
    case ScalarOp::Floor: return call(intrinsic::floor);
    case ScalarOp::Ceil: return call(intrinsic::ceil);
    case ScalarOp::Trunc: return call(intrinsic::trunc);
    case ScalarOp::Round: return call(intrinsic::rint);
    case ScalarOp::Sqrt: return call(intrinsic::sqrt);
    case ScalarOp::CopySign: return call(intrinsic::copysign);
    default: return emit_function(b_, op, operands);
  }
}

Value* Arithmetic::apply_integer(ScalarOp op, DType dtype, llvm::ArrayRef<Value*> operands) {
  Value* const a = operands[0];
  Value* const b = operands.size() > 1 ? operands[1] : Builder::integer(a, 0);
  const bool has_sign = is_signed(dtype);
  switch (op) {
    case ScalarOp::Add: return dtype == DType::Bool ? b_.CreateOr(a, b) : b_.CreateAdd(a, b);
    case ScalarOp::Sub: return b_.CreateSub(a, b);
    case ScalarOp::Mul: return b_.CreateMul(a, b);
    case ScalarOp::MulAdd: return apply(ScalarOp::Add, dtype, {b_.CreateMul(a, b), operands[2]});
    case ScalarOp::Min:
      return b_.CreateBinaryIntrinsic(has_sign ? intrinsic::smin : intrinsic::umin, a, b);
    case ScalarOp::Max:
    case ScalarOp::Relu:
      return b_.CreateBinaryIntrinsic(has_sign ? intrinsic::smax : intrinsic::umax, a, b);
    case ScalarOp::Neg: return b_.CreateNeg(a);
    case ScalarOp::Abs:
      return has_sign ? b_.CreateBinaryIntrinsic(intrinsic::abs, a, b_.getFalse()) : a;
    case ScalarOp::Pow: return power(dtype, a, b);
    case ScalarOp::Div:
    case ScalarOp::Rem: return divide(op, dtype, a, b);
    case ScalarOp::Eq: return b_.CreateICmpEQ(a, b);
    case ScalarOp::Ne: return b_.CreateICmpNE(a, b);
    case ScalarOp::Lt: return has_sign ? b_.CreateICmpSLT(a, b) : b_.CreateICmpULT(a, b);
    case ScalarOp::Le: return has_sign ? b_.CreateICmpSLE(a, b) : b_.CreateICmpULE(a, b);
    case ScalarOp::And: return b_.CreateAnd(a, b);
    case ScalarOp::Or: return b_.CreateOr(a, b);
    case ScalarOp::Xor: return b_.CreateXor(a, b);
    case ScalarOp::Not: return b_.CreateNot(a);
    case ScalarOp::ShiftLeft:
    case ScalarOp::ShiftRight: return shift(op, dtype, a, b);
    case ScalarOp::RandomBits: return random_bits(a, b);
    default: BRAZE_BUG("{} of {}", name_of(op), name_of(dtype));
  }
}

Value* Arithmetic::divide(ScalarOp op, DType dtype, Value* a, Value* b) {
  // By 0 and by -1 the instruction can trap. Then the quotient is the product.
  const bool has_sign = is_signed(dtype);
  Value* can_trap = b_.CreateIsNull(b);
  if (has_sign) can_trap = b_.CreateOr(can_trap, b_.CreateICmpEQ(b, Builder::integer(b, -1)));
  Value* const divisor = b_.CreateSelect(can_trap, Builder::integer(b, 1), b);
  if (op == ScalarOp::Rem) return has_sign ? b_.CreateSRem(a, divisor) : b_.CreateURem(a, divisor);
  Value* const quotient = has_sign ? b_.CreateSDiv(a, divisor) : b_.CreateUDiv(a, divisor);
  return b_.CreateSelect(can_trap, b_.CreateMul(a, b), quotient);
}

Value* Arithmetic::shift(ScalarOp op, DType dtype, Value* a, Value* count) {
  Value* const last = Builder::integer(a, a->getType()->getScalarSizeInBits() - 1);
  Value* const bounded = b_.CreateBinaryIntrinsic(intrinsic::umin, count, last);
  if (op == ScalarOp::ShiftRight && is_signed(dtype)) return b_.CreateAShr(a, bounded);
  Value* const shifted =
      op == ScalarOp::ShiftLeft ? b_.CreateShl(a, bounded) : b_.CreateLShr(a, bounded);
  return b_.CreateSelect(b_.CreateICmpULE(count, last), shifted, Builder::integer(a, 0));
}

Value* Arithmetic::power(DType dtype, Value* base, Value* exponent) {
  Type* const type = base->getType();
  Value* const one = Builder::integer(base, 1);
  Value* const result = b_.stack(type);
  Value* const square = b_.stack(type);
  b_.CreateStore(one, result);
  b_.CreateStore(base, square);
  b_.loop(b_.getInt64(0), b_.getInt64(type->getScalarSizeInBits()), [&](Value* bit) {
    Value* count = b_.CreateTrunc(bit, type->getScalarType());
    if (Builder::is_vector(base)) count = b_.splat(count);
    Value* const is_set = b_.CreateIsNotNull(b_.CreateAnd(b_.CreateLShr(exponent, count), one));
    Value* const factor = b_.CreateLoad(type, square);
    b_.CreateStore(b_.CreateMul(b_.CreateLoad(type, result), b_.CreateSelect(is_set, factor, one)),
                   result);
    b_.CreateStore(b_.CreateMul(factor, factor), square);
  });
  Value* const product = b_.CreateLoad(type, result);
  if (!is_signed(dtype)) return product;
  Value* const is_unit = b_.CreateICmpEQ(apply(ScalarOp::Abs, dtype, {base}), one);
  return b_.CreateSelect(b_.CreateOr(is_unit, b_.CreateIsNotNeg(exponent)), product,
                         Builder::integer(base, 0));
}

Value* Arithmetic::random_bits(Value* key, Value* counter) {
  // Each 32-bit word lies in the low half of an int64.
  const auto low = [&](Value* x) { return b_.CreateAnd(x, 0xFFFFFFFF); };
  const auto high = [&](Value* x) { return b_.CreateLShr(x, 32); };
  const auto number = [&](std::int64_t n) { return Builder::integer(key, n); };
  std::array<Value*, 2> keys{low(key), high(key)};
  std::array<Value*, 4> words{low(counter), high(counter), number(0), number(0)};
  for (int round = 0; round < ir::philox::kRounds; ++round) {
    Value* const first = b_.CreateMul(words[0], number(ir::philox::kMultipliers[0]));
    Value* const second = b_.CreateMul(words[2], number(ir::philox::kMultipliers[1]));
    words = {b_.CreateXor(b_.CreateXor(high(second), words[1]), keys[0]), low(second),
             b_.CreateXor(b_.CreateXor(high(first), words[3]), keys[1]), low(first)};
    for (int i = 0; i < 2; ++i) {
      keys[i] = low(b_.CreateAdd(keys[i], number(ir::philox::kKeySteps[i])));
    }
  }
  return b_.CreateOr(words[0], b_.CreateShl(words[1], 32));
}

}  // namespace braze::codegen
