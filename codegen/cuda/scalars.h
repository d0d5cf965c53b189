#pragma once

#include <span>
#include <string>
#include <string_view>

#include "ir/scalar.h"

/// Single operations as CUDA C++. An operand is a name, a literal, or in brackets.
namespace braze::codegen::cuda {

/// The type of a value. A float16 or a bfloat16 is its bits, a `u16`.
std::string_view value_type(DType dtype);
/// The type of an element in memory, which differs only for a bool.
std::string_view element_type(DType dtype);

std::string literal(DType dtype, ir::Number value);
std::string cast_text(DType from, DType to, const std::string& operand);
/// Any operation but Cast. `dtype` is that of the last operand.
std::string operation_text(ir::ScalarOp op, DType dtype, std::span<const std::string> operands);

}  // namespace braze::codegen::cuda
