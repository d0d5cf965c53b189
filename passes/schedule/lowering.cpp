#include "passes/schedule/lowering.h"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "passes/schedule/cost.h"
#include "passes/schedule/pieces.h"
#include "passes/schedule/reduction.h"
#include "passes/schedule/row_buffer.h"

namespace braze::passes::scheduling {
namespace {

using Kind = ExprNode::Kind;
using ExprSet = std::unordered_set<Expr, Expr::Hash>;

bool are_bound(const NestBuilder& builder, const Syms& indices) {
  return std::ranges::all_of(indices, [&](const Sym& index) { return builder.is_bound(index); });
}

/// Reductions that are ready, wait for no other, and can share their loops.
Exprs next_reductions(NestBuilder& builder, const Stores& stores) {
  Exprs group;
  ExprSet waiting;
  for_each_part(roots_of(stores), [&](const Expr& part) {
    const auto waits = [&](const Expr& operand) { return waiting.contains(operand); };
    if (std::ranges::any_of(part->operands, waits)) {
      waiting.insert(part);
    } else if (part->kind == Kind::Reduce && is_ready(builder, part)) {
      waiting.insert(part);
      if (group.empty() || group[0]->axes == part->axes) group.push_back(part);
    }
  });
  return group;
}

void lower_ready_reductions(NestBuilder& builder, Stores& stores, const Pass& pass) {
  for (Exprs group = next_reductions(builder, stores); !group.empty();
       group = next_reductions(builder, stores)) {
    if (pass.kind != Pass::Kind::Ordered && buffer_shared_rows(builder, stores, group)) continue;
    replace(stores, lower_reductions(builder, group));
  }
}

/// Keeps the largest parts that are ready in locals. The sides of a guard stay where they are.
void hoist(NestBuilder& builder, Stores& stores) {
  Exprs parts;
  for_each_certain_part(roots_of(stores), [&](const Expr& part) {
    if (!is_ready(builder, part)) return true;
    if (own_cost(part) > 0) parts.push_back(part);
    return false;
  });
  const Exprs locals = builder.keep(parts);
  Replacements replacements;
  for (std::size_t i = 0; i < parts.size(); ++i) replacements.emplace(parts[i], locals[i]);
  replace(stores, std::move(replacements));
}

void descend(NestBuilder& builder, Stores stores, std::span<const LoopPlan> loops,
             const Pass& pass);

void open_loop(NestBuilder& builder, const Stores& stores, const LoopPlan& plan,
               std::span<const LoopPlan> inner, const Pass& pass) {
  builder.loop(plan, [&](const Syms& positions) {
    const bool has_own_slots = plan.is_vector && pass.kind == Pass::Kind::Accumulate;
    Stores copies;
    for (const Sym& position : positions) {
      const int first_slot = has_own_slots ? static_cast<int>(copies.size()) : 0;
      for (ir::Store& copy : Substitution(builder.free(), {plan.axis.index}, {position})(stores)) {
        copy.slot += first_slot;
        copies.push_back(std::move(copy));
      }
    }
    descend(builder, std::move(copies), inner, pass);
  });
}

/// Gives each piece of a concatenation, or of a padding, its own loop. A cut may bring to light
/// further ones, for as long as the code stays within `most_pieces`.
void open_split_loops(NestBuilder& builder, const Stores& stores, const LoopPlan& plan,
                      std::span<const LoopPlan> inner, const Pass& pass,
                      std::size_t most_pieces = 4) {
  const bool may_split = plan.is_vector && plan.axis.extent.is_constant();
  const auto cuts =
      may_split ? cuts_of(stores, plan.axis, builder.lanes()) : std::set<std::int64_t>();
  if (cuts.size() <= 2 || cuts.size() > most_pieces + 1) {
    return open_loop(builder, stores, plan, inner, pass);
  }
  for (auto start = cuts.begin(), end = std::next(start); end != cuts.end(); start = end++) {
    LoopPlan piece = plan;
    piece.axis = builder.fresh().make(*end - *start);
    piece.copies = copies_for(piece.axis.extent, builder.lanes(), plan.copies);
    Substitution shift(builder.free(), {plan.axis.index}, {piece.axis.index + *start});
    open_split_loops(builder, shift(stores), piece, inner, pass, most_pieces + 2 - cuts.size());
  }
}

void descend(NestBuilder& builder, Stores stores, std::span<const LoopPlan> loops,
             const Pass& pass) {
  lower_ready_reductions(builder, stores, pass);
  if (loops.empty()) return pass.write(std::move(stores));
  if (pass.kind != Pass::Kind::Ordered) hoist(builder, stores);
  Stores here;
  Stores within;
  for (ir::Store& store : stores) {
    const bool is_here =
        pass.kind == Pass::Kind::Map && are_bound(builder, builder.free().of(store));
    (is_here ? here : within).push_back(std::move(store));
  }
  if (!within.empty()) open_split_loops(builder, within, loops[0], loops.subspan(1), pass);
  // After the loops, whose guards may still have to read the old values.
  if (!here.empty()) pass.write(std::move(here));
}

/// 0 if one of the loops around all the stores is empty, else 1. What is hoisted out of such a loop
/// must not run: it may load from an empty buffer, or fail a check that no point makes.
Sym needed_trips(NestBuilder& builder, const Stores& stores, std::span<const LoopPlan> loops,
                 const Pass& pass) {
  Axes axes;
  for (const LoopPlan& plan : loops) axes.push_back(plan.axis);
  std::size_t depth = axes.size();
  for (const ir::Store& store : stores) {
    if (pass.kind != Pass::Kind::Map) break;
    depth = std::min(depth, ir::depth_of(builder.free().of(store), axes));
  }
  Sym trips = 1;
  for (const Axis& axis : std::span(axes).first(depth)) {
    if (known_le(1, axis.extent)) continue;
    bool may_hoist = false;
    for_each_part(roots_of(stores), [&](const Expr& part) {
      may_hoist |= (part->kind == Kind::Load || part->kind == Kind::Check) &&
                   !builder.free().uses(part, axis.index);
    });
    if (may_hoist) trips = min(trips, axis.extent);
  }
  return trips;
}

}  // namespace

bool is_ready(NestBuilder& builder, const Expr& value) {
  return are_bound(builder, builder.free().of(value));
}

void lower(NestBuilder& builder, Stores stores, std::span<const LoopPlan> loops, const Pass& pass) {
  builder.loop(needed_trips(builder, stores, loops, pass), false,
               [&](const Sym&) { descend(builder, std::move(stores), loops, pass); });
}

void lower(NestBuilder& builder, Stores stores, std::span<const LoopPlan> loops) {
  lower(builder, std::move(stores), loops,
        {.write = [&](Stores ready) { builder.store(std::move(ready)); }});
}

}  // namespace braze::passes::scheduling
