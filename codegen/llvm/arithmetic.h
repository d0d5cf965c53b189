#pragma once

#include "codegen/llvm/builder.h"
#include "ir/expr.h"

namespace braze::codegen {

/// The operations of ir/scalar.h on scalars and vectors. None traps or yields poison.
class Arithmetic {
 public:
  /// `converts_halves` says that the CPU has instructions between float16 and float32.
  Arithmetic(Builder& builder, bool converts_halves)
      : b_(builder), converts_halves_(converts_halves) {}

  Value* constant(const ir::ExprNode& node);
  Value* convert(Value* value, DType from, DType to);
  /// Any operation but Cast. `dtype` is that of the last operand.
  Value* apply(ir::ScalarOp op, DType dtype, llvm::SmallVector<Value*, 3> operands);
  /// Combines the lanes of `value` to a scalar.
  Value* fold(ir::ScalarOp op, DType dtype, Value* value);

 private:
  Value* apply_real(ir::ScalarOp op, llvm::ArrayRef<Value*> operands);
  Value* apply_integer(ir::ScalarOp op, DType dtype, llvm::ArrayRef<Value*> operands);
  Value* extreme(llvm::CmpInst::Predicate beats, Value* a, Value* b);
  Value* divide(ir::ScalarOp op, DType dtype, Value* a, Value* b);
  Value* shift(ir::ScalarOp op, DType dtype, Value* a, Value* count);
  Value* power(DType dtype, Value* base, Value* exponent);
  Value* random_bits(Value* key, Value* counter);
  Value* truncate(Value* value, DType to);
  Value* widen_half(Value* bits, DType from);
  Value* narrow_to_half(Value* value);
  Value* narrow_to_bfloat(Value* value);

  Builder& b_;
  bool converts_halves_;
};

}  // namespace braze::codegen
