#include "passes/schedule/score.h"

#include <cmath>
#include <limits>

#include "passes/schedule/conditions.h"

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
