#include "passes/schedule/conditions.h"

#include <algorithm>

namespace braze::passes::scheduling {
namespace {

using Kind = ExprNode::Kind;
using ir::ScalarOp;

/// Small enough that the difference of two cannot wrap.
std::optional<Sym> as_index(const Expr& value) {
  constexpr std::int64_t kLimit = 4 * ir::kMaxSize;
  const bool is_constant = value->kind == Kind::Constant && value->dtype == DType::Int64;
  if (!is_constant && value->kind != Kind::Index) return std::nullopt;
  const Sym index = is_constant ? value->integer : value->index;
  const ir::Interval range = index.range();
  return range.low > -kLimit && range.high < kLimit ? std::optional(index) : std::nullopt;
}

}  // namespace

Exprs conjuncts_of(const Expr& condition) {
  if (condition->kind != Kind::Apply || condition->op != ScalarOp::And) return {condition};
  Exprs parts = conjuncts_of(condition->operands[0]);
  std::ranges::copy(conjuncts_of(condition->operands[1]), std::back_inserter(parts));
  return parts;
}

std::optional<Sym> margin_of(const Expr& condition) {
  if (condition->kind != Kind::Apply) return std::nullopt;
  if (condition->op == ScalarOp::Not) {
    const std::optional<Sym> opposite = margin_of(condition->operands[0]);
    return opposite ? std::optional(1 - *opposite) : std::nullopt;
  }
  if (condition->op != ScalarOp::Lt && condition->op != ScalarOp::Le) return std::nullopt;
  const std::optional<Sym> left = as_index(condition->operands[0]);
  const std::optional<Sym> right = as_index(condition->operands[1]);
  if (!left || !right) return std::nullopt;
  return *right - *left + (condition->op == ScalarOp::Le ? 1 : 0);
}

}  // namespace braze::passes::scheduling
