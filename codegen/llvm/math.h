#pragma once

#include "codegen/llvm/builder.h"
#include "ir/expr.h"

namespace braze::codegen {

/// A function of floats that is no instruction. The common float32 ones are inlined, and are within
/// 4 ulp (8 for tanh and erf, which reach exactly 1 and never pass it). The rest call libm.
Value* emit_function(Builder& builder, ir::ScalarOp op, llvm::ArrayRef<Value*> operands);

}  // namespace braze::codegen
