#include "codegen/cuda/scalars.h"

#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "runtime/fail.h"
#include "runtime/half.h"

namespace braze::codegen::cuda {
namespace {

using ir::ScalarOp;

std::string bracketed_if_negative(const std::string& number) {
  return number.starts_with('-') ? "(" + number + ")" : number;
}

template <class T>
std::string decimal(T value, std::string_view suffix) {
  const std::string digits = fmt::format("{}", value);
  const bool is_whole = digits.find_first_of(".e") == std::string::npos;
  return bracketed_if_negative(fmt::format("{}{}{}", digits, is_whole ? ".0" : "", suffix));
}

// In the patterns below, {a}, {b} and {c} are the operands and {T} is their type. {S} and {U} are
// the signed and unsigned types that it is promoted to, and {f} ends the name of a function of
// float32.

std::string_view shared_pattern(ScalarOp op) {
  switch (op) {
    case ScalarOp::Where: return "{a} ? {b} : {c}";
    case ScalarOp::Eq: return "{a} == {b}";
    case ScalarOp::Ne: return "{a} != {b}";
    case ScalarOp::Lt: return "{a} < {b}";
    case ScalarOp::Le: return "{a} <= {b}";
    case ScalarOp::Relu: return "{a} < {T}(0) ? {T}(0) : {a}";
    default: return {};
  }
}

std::string float_pattern(ScalarOp op) {
  switch (op) {
    case ScalarOp::Add: return "{a} + {b}";
    case ScalarOp::Sub: return "{a} - {b}";
    case ScalarOp::Mul: return "{a} * {b}";
    case ScalarOp::Div: return "{a} / {b}";
    case ScalarOp::Neg: return "-{a}";
    case ScalarOp::Min: return "{a} < {b} || {a} != {a} ? {a} : {b}";
    case ScalarOp::Max: return "{a} > {b} || {a} != {a} ? {a} : {b}";
    case ScalarOp::Abs: return "fabs{f}({a})";
    case ScalarOp::Round: return "rint{f}({a})";
    case ScalarOp::Rem: return "fmod{f}({a}, {b})";
    case ScalarOp::MulAdd: return "fma{f}({a}, {b}, {c})";
    default:  // The rest have their names from C.
      return std::string(name_of(op)) + (arity_of(op) == 1 ? "{f}({a})" : "{f}({a}, {b})");
  }
}

std::string_view integer_pattern(ScalarOp op, DType dtype) {
  const bool is_bool = dtype == DType::Bool;
  switch (op) {
    case ScalarOp::Add: return "{T}({U}({a}) + {U}({b}))";
    case ScalarOp::Sub: return "{T}({U}({a}) - {U}({b}))";
    case ScalarOp::Mul: return "{T}({U}({a}) * {U}({b}))";
    case ScalarOp::MulAdd: return "{T}({U}({a}) * {U}({b}) + {U}({c}))";
    case ScalarOp::Neg: return "{T}(0 - {U}({a}))";
    case ScalarOp::Abs: return "{a} < {T}(0) ? {T}(0 - {U}({a})) : {a}";
    case ScalarOp::Min: return "{a} < {b} ? {a} : {b}";
    case ScalarOp::Max: return "{a} > {b} ? {a} : {b}";
    case ScalarOp::Pow: return "{T}(integer_power({a}, {b}))";
    case ScalarOp::Div: return "{T}(integer_quotient<{S}>({a}, {b}))";
    case ScalarOp::Rem: return "{T}(integer_remainder<{S}>({a}, {b}))";
    case ScalarOp::And: return "{T}({a} & {b})";
    case ScalarOp::Or: return "{T}({a} | {b})";
    case ScalarOp::Xor: return "{T}({a} ^ {b})";
    case ScalarOp::Not: return is_bool ? "!{a}" : "{T}(~{a})";
    case ScalarOp::ShiftLeft: return is_bool ? "{a} && !{b}" : "shifted_left<{T}>({a}, {b})";
    case ScalarOp::ShiftRight: return is_bool ? "{a} && !{b}" : "shifted_right<{T}>({a}, {b})";
    case ScalarOp::RandomBits: return "philox_bits({a}, {b})";
    default: BRAZE_BUG("{} of {}", name_of(op), name_of(dtype));
  }
}

}  // namespace

std::string_view value_type(DType dtype) {
  switch (dtype) {
    case DType::Bool: return "bool";
    case DType::UInt8: return "u8";
    case DType::Int8: return "i8";
    case DType::Int16: return "short";
    case DType::Int32: return "int";
    case DType::Int64: return "i64";
    case DType::Float16:
    case DType::BFloat16: return "u16";
    case DType::Float32: return "float";
    case DType::Float64: return "double";
    default: BRAZE_BUG("a kernel holds {}", name_of(dtype));
  }
}

std::string_view element_type(DType dtype) {
  return dtype == DType::Bool ? "u8" : value_type(dtype);
}

std::string literal(DType dtype, ir::Number value) {
  if (dtype == DType::Bool) return value.integer != 0 ? "true" : "false";
  if (!is_floating(dtype)) {
    if (value.integer == ir::Interval::kLowest) return "i64(1ull << 63)";
    return fmt::format("{}({})", value_type(dtype), value.integer);
  }
  if (dtype == DType::Float64) {
    if (value.real == 0 || std::isnormal(value.real)) return decimal(value.real, "");
    return fmt::format("__longlong_as_double({:#x})", std::bit_cast<std::uint64_t>(value.real));
  }
  const auto single = static_cast<float>(value.real);
  if (dtype == DType::Float16) return fmt::format("u16({:#x})", runtime::float_to_half(single));
  if (dtype == DType::BFloat16) return fmt::format("u16({:#x})", runtime::float_to_bfloat(single));
  if (single == 0 || std::isnormal(single)) return decimal(single, "f");
  return fmt::format("__uint_as_float({:#x})", std::bit_cast<std::uint32_t>(single));
}

std::string cast_text(DType from, DType to, const std::string& operand) {
  if (from == to) return operand;
  if (is_half(from)) {
    const char* widen = from == DType::Float16 ? "half_to_float" : "bfloat_to_float";
    return cast_text(DType::Float32, to, fmt::format("{}({})", widen, operand));
  }
  if (is_half(to)) {
    const char* narrow = to == DType::Float16 ? "float_to_half" : "float_to_bfloat";
    return fmt::format("{}({})", narrow, cast_text(from, DType::Float32, operand));
  }
  if (to == DType::Bool) return fmt::format("({} != 0)", operand);
  if (is_floating(from) && !is_floating(to)) {
    const bool is_wide = to == DType::Int64 || to == DType::UInt8;
    return fmt::format("{}(truncated_to_{}({}))", value_type(to), is_wide ? "i64" : "int", operand);
  }
  return fmt::format("{}({})", value_type(to), operand);
}

std::string operation_text(ScalarOp op, DType dtype, std::span<const std::string> operands) {
  std::string pattern(shared_pattern(op));
  if (pattern.empty()) {
    pattern = is_floating(dtype) ? float_pattern(op) : std::string(integer_pattern(op, dtype));
  }
  const auto operand = [&](std::size_t i) { return operands[std::min(i, operands.size() - 1)]; };
  const bool is_wide = dtype == DType::Int64;
  return fmt::format(fmt::runtime(pattern), fmt::arg("a", operand(0)), fmt::arg("b", operand(1)),
                     fmt::arg("c", operand(2)), fmt::arg("T", value_type(dtype)),
                     fmt::arg("U", is_wide ? "u64" : "u32"), fmt::arg("S", is_wide ? "i64" : "int"),
                     fmt::arg("f", dtype == DType::Float32 ? "f" : ""));
}

}  // namespace braze::codegen::cuda
