#pragma once

#include "codegen/llvm/builder.h"
#include "ir/expr.h"

namespace braze::codegen {

/// A function of floats that is no instruction. Most are inlined, and are within 5 ulp; tanh and
/// erf reach exactly 1 and never pass it. Erfc and lgamma call libm, as do erf, log10, pow and fmod
/// of float64s.
Value* emit_function(Builder& builder, ir::ScalarOp op, llvm::ArrayRef<Value*> operands);

}  // namespace braze::codegen
