// An element's address is a number in mixed radix, whose digits are indices and checked positions.
// If no digit can carry into the next, then points that differ in an index differ in their address.
#include "codegen/cuda/collisions.h"

#include <algorithm>

#include "ir/free_indices.h"

namespace braze::codegen::cuda {
namespace {

using namespace ir;
using Kind = ExprNode::Kind;
using expr::apply;

struct Digit {
  Sym stride;
  Sym extent;
};

bool is(const Expr& part, ScalarOp op) { return part->kind == Kind::Apply && part->op == op; }

/// The size of the dimension, if `position` is an index that was checked against it, and perhaps
/// counted from its end.
std::optional<Sym> size_around(const Expr& position) {
  const bool wraps = is(position, ScalarOp::Where);
  const Expr& check = wraps ? position->operands[2] : position;
  if (check->kind != Kind::Check) return std::nullopt;
  const Expr& given = check->operands[1];
  if (given->dtype != DType::Int64) return std::nullopt;
  const Expr size = expr::index(check->index);
  const Expr in_range =
      apply(ScalarOp::And, {apply(ScalarOp::Le, {expr::index(wraps ? -check->index : 0), given}),
                            apply(ScalarOp::Lt, {given, size})});
  const Expr wrapped = apply(ScalarOp::Where, {apply(ScalarOp::Lt, {check, expr::index(0)}),
                                               apply(ScalarOp::Add, {check, size}), check});
  if (check->operands[0] != in_range || (wraps && position != wrapped)) return std::nullopt;
  return check->index;
}

bool add_digits(const Expr& gathered, const Sym& stride, std::vector<Digit>& digits) {
  if (is(gathered, ScalarOp::Add)) {
    return add_digits(gathered->operands[0], stride, digits) &&
           add_digits(gathered->operands[1], stride, digits);
  }
  if (is(gathered, ScalarOp::Mul)) {
    const Expr& factor = gathered->operands[1];
    if (factor->kind != Kind::Index && factor->kind != Kind::Constant) return false;
    const Sym scale = factor->kind == Kind::Index ? factor->index : Sym(factor->integer);
    return add_digits(gathered->operands[0], stride * scale, digits);
  }
  const std::optional<Sym> size = size_around(gathered);
  if (size) digits.push_back({stride, *size});
  return size.has_value();
}

bool can_carry(std::vector<Digit> digits) {
  std::ranges::sort(digits, {}, [](const Digit& digit) {
    return std::pair(estimate(digit.stride), estimate(digit.extent));
  });
  Sym reach;
  for (const Digit& digit : digits) {
    if (mentions_an_index(digit.stride) || !known_lt(reach, digit.stride)) return true;
    reach += digit.stride * (digit.extent - 1);
  }
  return false;
}

}  // namespace

Axes independent_axes(const Store& store, const Axes& axes) {
  std::vector<Digit> digits;
  if (store.gathered && !add_digits(store.gathered, 1, digits)) return {};
  // Offsets are scaled by min(size, 1), which is 1 wherever the check holds.
  Sym offset = store.offset;
  for (const Digit& digit : digits) {
    offset = exact_div(offset, min(digit.extent, 1)).value_or(offset);
  }
  Axes independent;
  for (const Axis& axis : axes) {
    const std::optional<Sym> stride = offset.coefficient_of(axis.index);
    if (!stride) return {};
    if (*stride == 0) continue;
    digits.push_back({*stride, axis.extent});
    independent.push_back(axis);
  }
  return can_carry(std::move(digits)) ? Axes{} : independent;
}

}  // namespace braze::codegen::cuda
