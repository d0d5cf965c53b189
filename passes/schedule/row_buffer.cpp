#include "passes/schedule/row_buffer.h"

#include <algorithm>
#include <unordered_set>

#include "passes/schedule/cost.h"
#include "passes/schedule/lowering.h"
#include "runtime/stack.h"

namespace braze::passes::scheduling {
namespace {

using ExprSet = std::unordered_set<Expr, Expr::Hash>;

/// Below this, computing a part again is no dearer than a pass that stores it.
constexpr int kMinCost = 6;
/// What a kernel may take of the stack. A longer row would not stay in the cache either.
constexpr std::int64_t kMaxScratchBytes = 256 << 10;
static_assert(kMaxScratchBytes < runtime::kSmallKernelStack, "its frame needs room too");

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

/// The largest parts of `reductions` that are worth keeping for the rest of `stores`.
Exprs find_shared(NestBuilder& builder, const Stores& stores, const Exprs& reductions) {
  const Sym& index = reductions[0]->axes[0].index;
  const ExprSet needed_later = parts_outside(roots_of(stores), reductions);
  Exprs shared;
  for_each_certain_part(bodies_of(reductions), [&](const Expr& part) {
    if (!builder.free().uses(part, index)) return false;
    if (!needed_later.contains(part)) return part->kind != ExprNode::Kind::Reduce;
    if (holds_reduce({part}) || cost_along({part}, index, builder.free()) >= kMinCost) {
      shared.push_back(part);
    }
    return false;
  });
  return shared;
}

}  // namespace

bool buffer_shared_rows(NestBuilder& builder, Stores& stores, const Exprs& reductions) {
  const Axes& axes = reductions[0]->axes;
  if (axes.size() != 1) return false;
  const Axis& row = axes[0];
  const std::int64_t length = row.extent.range().high;
  // Going down columns, an element of the buffer is a whole vector.
  const int width = builder.in_vector_loop() ? builder.lanes() : 1;
  const Sym offset = width == 1 ? row.index : row.index * width + builder.lane().index;
  if (length < builder.lanes() / width || length > kMaxScratchBytes) return false;
  Stores fills;
  Replacements loads;
  for (const Expr& part : find_shared(builder, stores, reductions)) {
    if (width > 1 && !builder.free().uses(part, builder.lane().index)) continue;
    const auto bytes = length * width * static_cast<std::int64_t>(size_of(part->dtype));
    if (builder.scratch_bytes() + bytes > kMaxScratchBytes) break;
    fills.push_back({builder.scratch(part->dtype, length * width), offset, {}, part});
    loads.emplace(part, ir::expr::load(part->dtype, fills.back().slot, offset));
  }
  if (fills.empty()) return false;
  LoopPlan plan{row, width == 1 && vector_axis_of_map(fills, axes, builder).has_value()};
  if (plan.is_vector) {
    const int cost = cost_along(roots_of(fills), row.index, builder.free());
    plan.copies = copies_for(row.extent, builder.lanes(), copy_limit(cost));
  }
  lower(builder, std::move(fills), {&plan, 1});
  replace(stores, std::move(loads));
  return true;
}

}  // namespace braze::passes::scheduling
