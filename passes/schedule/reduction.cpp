#include "passes/schedule/reduction.h"

#include <algorithm>

#include "ir/scalar.h"
#include "passes/schedule/cost.h"
#include "passes/schedule/lowering.h"

namespace braze::passes::scheduling {
namespace {

using ir::ReduceOp;
using ir::ScalarOp;
namespace expr = ir::expr;

/// No float32 accumulator takes many more terms than this: its error grows with their number.
constexpr std::int64_t kBlockLength = 256;
constexpr int kMaxUnrolledPoints = 16;
constexpr int kMaxUnrolledCost = 256;
constexpr int kMaxAccumulators = 8;

Expr identity(ReduceOp op, DType dtype) { return constant_of(dtype, identity_of(op, dtype)); }

Expr where(const Expr& condition, const Expr& then, const Expr& otherwise) {
  return expr::apply(ScalarOp::Where, {condition, then, otherwise});
}

Expr is_nan(const Expr& value) { return expr::apply(ScalarOp::Ne, {value, value}); }

/// A reduction under way. Only ArgMax and ArgMin have a position.
struct Partial {
  Expr total;
  Expr position;
};

Partial absorb(ReduceOp op, const Partial& partial, const ir::Store& term) {
  const auto& [total, position] = partial;
  if (!position) return {combine(op, total, term.value)};
  const Expr falls_short = op == ReduceOp::ArgMax ? expr::apply(ScalarOp::Le, {term.value, total})
                                                  : expr::apply(ScalarOp::Le, {total, term.value});
  const Expr stays = expr::apply(ScalarOp::Or, {falls_short, is_nan(total)});
  return {where(stays, total, term.value),
          where(stays, position, expr::cast(position->dtype, expr::index(term.offset)))};
}

Expr combine_all(ReduceOp op, std::span<const Expr> values) {
  if (values.size() == 1) return values[0];
  const std::size_t half = values.size() / 2;
  return expr::apply(combiner_of(op),
                     {combine_all(op, values.first(half)), combine_all(op, values.subspan(half))});
}

/// Whether `points` copies of the bodies are little code.
bool can_unroll(const Exprs& reductions, const Sym& points) {
  if (!points.is_constant() || points.constant() < 1 || points.constant() > kMaxUnrolledPoints) {
    return false;
  }
  const Exprs first{reductions[0]->operands[0]};
  int cost = 0;
  for_each_part(first, [&](const Expr& part) { cost += own_cost(part); });
  return cost * points.constant() <= kMaxUnrolledCost && !holds_reduce(bodies_of(reductions));
}

Replacements unrolled(NestBuilder& builder, const Exprs& reductions) {
  const Axes& axes = reductions[0]->axes;
  Replacements totals;
  for (std::int64_t point = 0; point < points_of(axes).constant(); ++point) {
    Substitution at = Substitution::unflatten(builder.free(), axes, point);
    for (const Expr& reduction : reductions) {
      if (finds_position(reduction->reduce)) continue;
      const Expr term = at(reduction->operands[0]);
      Expr& total = totals[reduction];
      total = total ? combine(reduction->reduce, total, term) : term;
    }
  }
  return totals;
}

/// A length near `limit` that leaves no ragged block, if there is one.
std::int64_t block_length(const Sym& extent, std::int64_t limit) {
  const std::int64_t step = std::max<std::int64_t>(limit / 128, 1);
  for (std::int64_t length = limit; 2 * length > limit; length -= step) {
    if (exact_div(extent, length)) return length;
  }
  return limit;
}

/// The extent of a ragged block may simplify to something with a wide range, but its index keeps
/// the bound. Without that, the block would be cut again and again.
std::int64_t most_trips(const Axis& axis) {
  return std::min(axis.extent.range().high - 1, axis.index.range().high) + 1;
}

/// Restates long float32 sums as float64 sums of blocks of at most `limit` terms.
Replacements in_blocks(NestBuilder& builder, const Exprs& reductions, Axes outer,
                       std::int64_t limit) {
  Axes inner;
  while (!outer.empty() && most_trips(outer.back()) <= limit) {
    limit /= std::max<std::int64_t>(most_trips(outer.back()), 1);
    inner.insert(inner.begin(), outer.back());
    outer.pop_back();
  }
  if (outer.empty()) return {};
  const Axis cut = outer.back();
  const std::int64_t length = block_length(cut.extent, limit);
  const Axis block = builder.fresh().make(ceil_div(cut.extent, length));
  Axis within = builder.fresh().make(length);
  if (!exact_div(cut.extent, length)) {
    within.extent = min(length, cut.extent - block.index * length);
  }
  outer.back() = block;
  inner.insert(inner.begin(), within);
  Substitution split(builder.free(), {cut.index}, {block.index * length + within.index});
  Replacements sums;
  for (const Expr& sum : reductions) {
    if (sum->reduce != ReduceOp::Sum || sum->dtype != DType::Float32) continue;
    const Expr part = expr::reduce(ReduceOp::Sum, inner, split(sum->operands[0]));
    sums[sum] = expr::cast(DType::Float32,
                           expr::reduce(ReduceOp::Sum, outer, expr::cast(DType::Float64, part)));
  }
  return sums;
}

/// The accumulators of some reductions: one set for each copy of the body of a vector loop.
class Accumulators {
 public:
  Accumulators(NestBuilder& builder, const Exprs& reductions, const LoopPlan& innermost)
      : builder_(builder), reductions_(reductions), owns_lanes_(innermost.is_vector) {
    std::vector<ir::Assignment> starts;
    const bool is_short = known_le(points_of(reductions[0]->axes), INT32_MAX);
    for (int copy = 0; copy < (owns_lanes_ ? innermost.copies : 1); ++copy) {
      for (const Expr& reduction : reductions) {
        const bool is_vector = owns_lanes_ || builder.free().uses(reduction, builder.lane().index);
        const DType dtype = reduction->operands[0]->dtype;
        Partial& partial = partials_.emplace_back(Partial{builder.local(dtype, is_vector)});
        starts.push_back({partial.total, identity(reduction->reduce, dtype)});
        if (!finds_position(reduction->reduce)) continue;
        partial.position = builder.local(is_short ? DType::Int32 : DType::Int64, is_vector);
        starts.push_back({partial.position, expr::integer(partial.position->dtype, 0)});
      }
    }
    builder.assign(std::move(starts));
  }

  void add(const Stores& terms) {
    std::vector<Partial> next = partials_;
    for (const ir::Store& term : terms) {
      const ReduceOp op = reductions_[term.slot % reductions_.size()]->reduce;
      next[term.slot] = absorb(op, next[term.slot], term);
    }
    std::vector<ir::Assignment> updates;
    const auto update = [&](const Expr& local, const Expr& value) {
      if (value == local) return;
      updates.push_back(
          {local, owns_lanes_ ? where(builder_.active_lanes(), value, local) : value});
    };
    for (std::size_t i = 0; i < next.size(); ++i) {
      update(partials_[i].total, next[i].total);
      update(partials_[i].position, next[i].position);
    }
    builder_.assign(std::move(updates));
  }

  Replacements finish() {
    Exprs values;
    for (std::size_t i = 0; i < reductions_.size(); ++i) values.push_back(result(i));
    const Exprs locals = builder_.keep(values);
    Replacements results;
    for (std::size_t i = 0; i < locals.size(); ++i) results.emplace(reductions_[i], locals[i]);
    return results;
  }

 private:
  /// Combines what `value_of` makes of each accumulator of a reduction, and then the lanes.
  Expr fold(std::size_t reduction, ReduceOp op,
            const std::function<Expr(const Partial&)>& value_of) const {
    Exprs values;
    for (std::size_t i = reduction; i < partials_.size(); i += reductions_.size()) {
      values.push_back(value_of(partials_[i]));
    }
    return expr::reduce(op, {builder_.lane()}, combine_all(op, values));
  }

  [[nodiscard]] Expr result(std::size_t reduction) const {
    const auto& [total, position] = partials_[reduction];
    if (!owns_lanes_) return position ? expr::cast(DType::Int64, position) : total;
    ReduceOp op = reductions_[reduction]->reduce;
    if (position) op = op == ReduceOp::ArgMax ? ReduceOp::Max : ReduceOp::Min;
    const Expr best = fold(reduction, op, [](const Partial& partial) { return partial.total; });
    if (!position) return best;
    const auto position_if_best = [&](const Partial& partial) {
      const Expr is_best = expr::apply(
          ScalarOp::Or, {expr::apply(ScalarOp::Eq, {partial.total, best}), is_nan(partial.total)});
      return where(is_best, partial.position, identity(ReduceOp::Min, partial.position->dtype));
    };
    return expr::cast(DType::Int64, fold(reduction, ReduceOp::Min, position_if_best));
  }

  NestBuilder& builder_;
  const Exprs& reductions_;
  bool owns_lanes_;
  std::vector<Partial> partials_;
};

LoopPlans plan_loops(NestBuilder& builder, const Exprs& reductions, const Axes& axes,
                     bool is_vector) {
  LoopPlans loops;
  for (const Axis& axis : axes) loops.push_back({axis});
  LoopPlan& innermost = loops.back();
  const Sym& extent = innermost.axis.extent;
  innermost.is_vector = is_vector;
  if (is_vector) {
    const int cost = cost_along(bodies_of(reductions), innermost.axis.index, builder.free());
    const int room = std::max(kMaxAccumulators / static_cast<int>(reductions.size()), 1);
    innermost.copies = copies_for(extent, builder.lanes(), std::min(copy_limit(cost), room));
  } else if (can_unroll(reductions, extent)) {
    innermost.copies = static_cast<int>(extent.constant());
  }
  return loops;
}

/// Whether this is a slow pass over a long row. It leaves the memory idle, if the row is in the
/// cache.
bool has_time_to_prefetch(NestBuilder& builder, const Exprs& reductions, const LoopPlan& loop) {
  constexpr std::int64_t kLongRow = 2048;
  return loop.is_vector && loop.axis.index.range().high >= kLongRow &&
         cost_along(bodies_of(reductions), loop.axis.index, builder.free()) >=
             cost_of(ScalarOp::Exp);
}

/// Prefetches what the loads of `terms` read in the next task.
void prefetch_next_row(NestBuilder& builder, const Stores& terms) {
  const Sym& lane = builder.lane().index;
  const Sym& task = builder.task();
  for_each_part(roots_of(terms), [&](const Expr& part) {
    if (part->kind != ExprNode::Kind::Load || !part->operands.empty()) return;
    if (part->index.coefficient_of(lane) != 1 || !part->index.uses(task)) return;
    builder.prefetch(part->slot, part->index.substitute(lane, 0).substitute(task, task + 1));
  });
}

/// Whether the loop goes down more rows than a CPU's own prefetcher follows, each in its own page.
bool walks_down_columns(const NestBuilder& builder, const Exprs& reductions, const Axis& axis) {
  constexpr std::int64_t kManyRows = 32;
  constexpr std::int64_t kLongStride = 256;
  // The next strip of more rows would not stay in the cache.
  constexpr std::int64_t kMostRows = 256;
  const std::int64_t rows = typical(axis.extent);
  if (!builder.in_vector_loop() || rows < kManyRows || rows > kMostRows) return false;
  bool is_strided = false;
  for_each_part(bodies_of(reductions), [&](const Expr& part) {
    if (part->kind != ExprNode::Kind::Load) return;
    const std::optional<Sym> stride = part->index.coefficient_of(axis.index);
    is_strided |= stride && estimate(*stride) >= kLongStride;
  });
  return is_strided;
}

/// Prefetches the same rows a little further right, where the next strip of columns lies.
void prefetch_next_strip(NestBuilder& builder, const Stores& terms) {
  const Sym& lane = builder.lane().index;
  for_each_part(roots_of(terms), [&](const Expr& part) {
    if (part->kind != ExprNode::Kind::Load || !part->operands.empty()) return;
    if (part->index.coefficient_of(lane) != 1) return;
    builder.prefetch(part->slot, part->index.substitute(lane, 8 * builder.lanes()));
  });
}

}  // namespace

Expr combine(ReduceOp op, const Expr& total, const Expr& term) {
  if (op == ReduceOp::Sum && term->kind == ExprNode::Kind::Apply && term->op == ScalarOp::Mul) {
    return expr::apply(ScalarOp::MulAdd, {term->operands[0], term->operands[1], total});
  }
  // The test for NaN falls on the first operand, which is off the chain of dependences.
  return expr::apply(combiner_of(op), {term, total});
}

Replacements lower_reductions(NestBuilder& builder, const Exprs& reductions) {
  Axes axes = reductions[0]->axes;
  const Sym position = flat_position(axes);
  const std::optional<std::size_t> vector_axis =
      builder.in_vector_loop() ? std::nullopt : vector_axis_of_reductions(reductions, builder);
  if (vector_axis) {
    const auto chosen = axes.begin() + static_cast<std::ptrdiff_t>(*vector_axis);
    std::rotate(chosen, chosen + 1, axes.end());
  } else if (can_unroll(reductions, points_of(axes))) {
    if (Replacements totals = unrolled(builder, reductions); !totals.empty()) return totals;
  }
  const std::int64_t limit = kBlockLength * (vector_axis ? 2 * builder.lanes() : 1);
  if (Replacements sums = in_blocks(builder, reductions, axes, limit); !sums.empty()) return sums;

  const LoopPlans loops = plan_loops(builder, reductions, axes, vector_axis.has_value());
  Accumulators accumulators(builder, reductions, loops.back());
  Stores terms;
  for (const Expr& reduction : reductions) {
    terms.push_back({.slot = static_cast<int>(terms.size()),
                     .offset = finds_position(reduction->reduce) ? position : 0,
                     .value = reduction->operands[0]});
  }
  const bool prefetches = has_time_to_prefetch(builder, reductions, loops.back());
  const bool is_strip = walks_down_columns(builder, reductions, axes.back());
  const auto accumulate = [&](const Stores& ready) {
    if (is_strip) prefetch_next_strip(builder, ready);
    if (prefetches) prefetch_next_row(builder, ready);
    accumulators.add(ready);
  };
  lower(builder, std::move(terms), loops, {Pass::Kind::Accumulate, accumulate});
  return accumulators.finish();
}

}  // namespace braze::passes::scheduling
