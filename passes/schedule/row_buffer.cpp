#include "passes/schedule/row_buffer.h"

#include <algorithm>
#include <unordered_set>

#include "passes/schedule/cost.h"
#include "passes/schedule/lowering.h"

namespace braze::passes::scheduling {
namespace {

using ExprSet = std::unordered_set<Expr, Expr::Hash>;

/// Below this, computing a part again is no dearer than a pass that stores it.
constexpr int kMinCost = 6;
/// What a kernel may take of the stack. A longer row would not stay in the cache either.
constexpr std::int64_t kMaxScratchBytes = 256 << 10;

/// The parts of `roots` that are reached without entering `excluded`.
ExprSet parts_outside(const Exprs& roots, const Exprs& excluded) {
  ExprSet parts(excluded.begin(), excluded.end());
  const auto visit = [&](const auto& self, const Expr& part) -> void {
    if (!parts.insert(part).second) return;
    for (const Expr& operand : part->operands) self(self, operand);
  };
  for (const Expr& root : roots) visit(visit, root);
  return parts;
}

/// The largest part of `reductions` that is worth keeping for the rest of `stores`.
Expr find_shared(NestBuilder& builder, const Stores& stores, const Exprs& reductions) {
  const Sym& index = reductions[0]->axes[0].index;
  const ExprSet needed_later = parts_outside(roots_of(stores), reductions);
  ExprSet seen;
  const auto search = [&](const auto& self, const Expr& part) -> Expr {
    if (!builder.free().uses(part, index) || !seen.insert(part).second) return {};
    if (needed_later.contains(part)) {
      const bool is_costly =
          holds_reduce({part}) || cost_along({part}, index, builder.free()) >= kMinCost;
      return is_costly ? part : Expr();
    }
    if (part->kind == ExprNode::Kind::Guard || part->kind == ExprNode::Kind::Reduce) return {};
    for (const Expr& operand : part->operands) {
      if (Expr found = self(self, operand)) return found;
    }
    return {};
  };
  for (const Expr& reduction : reductions) {
    if (Expr found = search(search, reduction->operands[0])) return found;
  }
  return {};
}

}  // namespace

bool buffer_shared_row(NestBuilder& builder, Stores& stores, const Exprs& reductions) {
  const Axes& axes = reductions[0]->axes;
  if (builder.in_vector_loop() || axes.size() != 1) return false;
  const Axis& row = axes[0];
  const std::int64_t length = row.extent.range().high;
  if (length < builder.lanes() || length > kMaxScratchBytes) return false;
  const Expr shared = find_shared(builder, stores, reductions);
  if (!shared) return false;
  const auto bytes = length * static_cast<std::int64_t>(size_of(shared->dtype));
  if (builder.scratch_bytes() + bytes > kMaxScratchBytes) return false;

  const int slot = builder.scratch(shared->dtype, length);
  const Stores fill{{.slot = slot, .offset = row.index, .value = shared}};
  LoopPlan plan{row, vector_axis_of_map(fill, axes, builder).has_value()};
  if (plan.is_vector) {
    plan.copies = copies_for(row.extent, builder.lanes(),
                             copy_limit(cost_along({shared}, row.index, builder.free())));
  }
  lower(builder, fill, {&plan, 1});
  replace(stores, {{shared, ir::expr::load(shared->dtype, slot, row.index)}});
  return true;
}

}  // namespace braze::passes::scheduling
