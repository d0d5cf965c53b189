#include "passes/schedule/score.h"

#include <cmath>
#include <limits>

namespace braze::passes::scheduling {
namespace {

namespace expr = ir::expr;
using Kind = ExprNode::Kind;
using enum ir::ScalarOp;

constexpr double kHidden = -std::numeric_limits<double>::infinity();

bool applies(const Expr& value, ir::ScalarOp op) {
  return value->kind == Kind::Apply && value->op == op;
}

bool is_hidden(const Expr& value) {
  return value->kind == Kind::Constant && value->real == kHidden;
}

/// What is positive exactly where `condition` holds, if that compares indices.
std::optional<Sym> margin_of(const Expr& condition) {
  if (applies(condition, Not)) {
    const std::optional<Sym> opposite = margin_of(condition->operands[0]);
    return opposite ? std::optional(1 - *opposite) : std::nullopt;
  }
  if (!applies(condition, Lt) && !applies(condition, Le)) return std::nullopt;
  const Expr& left = condition->operands[0];
  const Expr& right = condition->operands[1];
  const auto is_size = [](const Expr& side) {
    const ir::Interval range = side->index.range();
    return side->kind == Kind::Index && range.low > -4 * ir::kMaxSize &&
           range.high < 4 * ir::kMaxSize;
  };
  if (!is_size(left) || !is_size(right)) return std::nullopt;
  return right->index - left->index + (condition->op == Le ? 1 : 0);
}

}  // namespace

std::optional<Sym> end_of_causal_keys(const Expr& score, const Axis& query, const Axis& key) {
  if (!applies(score, Where) || query.extent == 1) return std::nullopt;
  std::optional<Sym> margin = margin_of(score->operands[0]);
  if (margin && !is_hidden(score->operands[2])) {
    margin = is_hidden(score->operands[1]) ? std::optional(1 - *margin) : std::nullopt;
  }
  if (!margin || margin->coefficient_of(key.index) != -1) return std::nullopt;
  const std::optional<Sym> growth = margin->coefficient_of(query.index);
  return growth && known_le(0, *growth) ? std::optional(*margin + key.index) : std::nullopt;
}

Expr with_reciprocals(const Expr& score) {
  return ir::rewrite({&score, 1}, [](ExprNode& node) {
    if (node.kind != Kind::Apply || node.op != Div) return;
    Expr& divisor = node.operands[1];
    if (node.operands[0]->kind != Kind::Product || divisor->kind != Kind::Constant) return;
    if (!std::isnormal(static_cast<float>(1 / divisor->real))) return;
    node.op = Mul;
    divisor = expr::real(node.dtype, 1 / divisor->real);
  })[0];
}

bool loads_along_both(const Expr& score, const Sym& first, const Sym& second) {
  bool found = false;
  ir::for_each_part({&score, 1}, [&](const Expr& part) {
    found |= part->kind == Kind::Load && part->index.uses(first) && part->index.uses(second);
  });
  return found;
}

Expr weight_of(const Expr& score, const Expr& highest) {
  const DType dtype = score->dtype;
  const Expr exponent = expr::apply(Sub, {score, highest});
  const Expr least = expr::real(dtype, dtype == DType::Float64 ? -708 : -87);
  const Expr vanishes = expr::apply(Lt, {exponent, least});
  return expr::apply(Exp, {expr::apply(Where, {vanishes, expr::real(dtype, kHidden), exponent})});
}

}  // namespace braze::passes::scheduling
