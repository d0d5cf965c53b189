// PyTorch's type promotion, and the elementwise operations that follow it: the rest of tensors.h.
#include <algorithm>

#include "passes/specialise/exceptions.h"
#include "passes/specialise/scalars.h"
#include "passes/specialise/tensors.h"
#include "runtime/complex.h"

namespace braze::specialise {
namespace {

using ir::ScalarOp;
using MaybeDType = std::optional<DType>;

DType promote(DType a, DType b) {
  const auto [low, high] = std::minmax(a, b);
  if (low == DType::Float64 && is_complex(high)) return DType::Complex128;
  if (low == DType::UInt8 && high == DType::Int8) return DType::Int16;
  return low == DType::Float16 && high == DType::BFloat16 ? DType::Float32 : high;
}

/// Operands of a lower rank count only if they are of a higher kind: bool, integer, float, complex.
MaybeDType outrank(MaybeDType higher, MaybeDType lower) {
  if (!higher || !lower) return higher ? higher : lower;
  if (is_complex(*higher)) return higher;
  if (is_complex(*lower)) {
    if (is_half(*higher)) unsupported("a complex result of half precision");
    return is_floating(*higher) ? runtime::complex_dtype(*higher) : lower;
  }
  if (is_floating(*higher)) return higher;
  return *higher == DType::Bool || is_floating(*lower) ? promote(*higher, *lower) : higher;
}

bool needs_floats(ScalarOp op) { return op >= ScalarOp::Floor; }
bool needs_integers(ScalarOp op) { return op >= ScalarOp::And && op <= ScalarOp::RandomBits; }
bool only_picks(ScalarOp op) {
  return op == ScalarOp::Min || op == ScalarOp::Max || (op >= ScalarOp::Eq && op <= ScalarOp::Le);
}

Abstract combine(Specialiser& s, ScalarOp op, const Abstract& a, const Abstract& b) {
  return pointwise(s, op, std::array{a, b});
}

/// A bool: whether any element of the mask is true.
Abstract any_of(Specialiser& s, const Abstract& mask) {
  const ir::View elements = view_of(s, *mask.tensor());
  return item_of(
      s, *fresh_tensor(s, s.builder().reduce(ir::ReduceOp::Sum, elements, elements.rank())));
}

void check_divisor_ahead(Specialiser& s, const Abstract& divisor) {
  if (!is_watched(s)) return;
  s.fail_if(any_of(s, combine(s, ScalarOp::Eq, divisor, Sym(0))),
            [] { fail("RuntimeError", "ZeroDivisionError"); });
}

}  // namespace

void check_indices_ahead(Specialiser& s, const Abstract& indices, const Sym& size, bool wrap,
                         const std::optional<Sym>& ignored) {
  if (!is_watched(s)) return;
  Abstract outside = combine(s, ScalarOp::Or, combine(s, ScalarOp::Le, size, indices),
                             combine(s, ScalarOp::Lt, indices, wrap ? -size : 0));
  if (ignored) {
    outside = combine(s, ScalarOp::And, outside, combine(s, ScalarOp::Ne, indices, *ignored));
  }
  s.fail_if(any_of(s, outside), [] { fail("IndexError", "an index is out of bounds"); });
}

DType result_type(std::span<const Abstract> operands) {
  MaybeDType with_dimensions;
  MaybeDType without;
  MaybeDType numbers;
  for (const Abstract& operand : operands) {
    const TensorObject* tensor = operand.tensor();
    MaybeDType& group = tensor == nullptr            ? numbers
                        : tensor->layout.rank() == 0 ? without
                                                     : with_dimensions;
    const DType dtype = tensor != nullptr          ? tensor->dtype()
                        : operand.is(Tag::Complex) ? DType::Complex64
                        : operand.is(Tag::Float)   ? DType::Float32
                        : operand.is(Tag::Int)     ? DType::Int64
                                                   : DType::Bool;
    group = promote(group.value_or(dtype), dtype);
  }
  return outrank(with_dimensions, outrank(without, numbers)).value();
}

TensorRef pointwise(Specialiser& s, ScalarOp op, std::span<const Abstract> operands) {
  const std::size_t first_value = op == ScalarOp::Where ? 1 : 0;
  DType common = result_type(operands.subspan(first_value));
  if (needs_floats(op) && !is_floating(common)) common = DType::Float32;
  if (needs_integers(op) && is_floating(common)) {
    fail("RuntimeError", "bitwise '{}' is not defined for {}", name_of(op), name_of(common));
  }
  if ((op == ScalarOp::Div || op == ScalarOp::Rem) && !is_floating(common)) {
    check_divisor_ahead(s, operands[1]);
  }
  const DType computed = is_half(common) && op != ScalarOp::Where ? DType::Float32 : common;

  std::vector<ir::View> views;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const TensorObject* tensor = operands[i].tensor();
    // As in PyTorch, arithmetic on halves takes a number at full precision, and so a factor or a
    // divisor without dimensions.
    const bool is_number = tensor == nullptr || (i == 1 && tensor->layout.rank() == 0 &&
                                                 (op == ScalarOp::Mul || op == ScalarOp::Div));
    const DType given = i < first_value                ? DType::Bool
                        : is_number && !only_picks(op) ? computed
                                                       : common;
    const ir::View view = tensor != nullptr ? convert(s, elements_of(s, *tensor), given)
                                            : s.builder().full(given, {}, operand_of(operands[i]));
    views.push_back(i < first_value ? view : convert(s, view, computed));
  }
  const Syms sizes = broadcast_sizes(s, views);
  for (ir::View& view : views) view = expand_to(s, view, sizes);
  const ir::View result = s.builder().map(op, views);
  return fresh_tensor(s, result.dtype() == computed ? convert(s, result, common) : result);
}

}  // namespace braze::specialise
