#include "passes/schedule/map.h"

#include <algorithm>

#include "passes/schedule/cost.h"
#include "passes/schedule/lowering.h"

namespace braze::passes::scheduling {
namespace {

using Kind = ExprNode::Kind;

/// With this many tasks, parts get nearly equal shares.
constexpr std::int64_t kEnoughTasks = 64;
/// With fewer, the vector axis is shared instead.
constexpr std::int64_t kFewTasks = 8;
constexpr int kMaxInnerCopies = 4;

/// A vector of float32 fills a register, or of float64 if the kernel computes with those.
int lanes_for(const ir::Kernel& kernel, const ir::Target& target) {
  bool is_double = false;
  for_each_part(ir::roots_of(kernel), [&](const Expr& part) {
    is_double |= part->kind == Kind::Load && part->dtype == DType::Float64;
  });
  return target.vector_bytes / (is_double ? 8 : 4);
}

/// Whether the points along the innermost axis of an ordered kernel touch distinct elements.
bool has_independent_rows(const ir::Kernel& kernel, ir::FreeIndices& free) {
  if (kernel.stores.size() != 1 || kernel.axes.empty()) return false;
  const ir::Store& store = kernel.stores[0];
  const Sym& index = kernel.axes.back().index;
  bool is_safe = store.offset.coefficient_of(index) == 1 && !free.uses(store.gathered, index);
  const Expr stored = ir::expr::load(store.value->dtype, store.slot, store.offset, store.gathered);
  for_each_part(ir::roots_of(kernel), [&](const Expr& part) {
    is_safe &= part->kind != Kind::Load || part->slot != store.slot || part == stored;
  });
  return is_safe;
}

void lower_in_order(NestBuilder& builder, const ir::Kernel& kernel) {
  LoopPlans loops;
  for (const Axis& axis : kernel.axes) loops.push_back({axis});
  if (has_independent_rows(kernel, builder.free())) loops.back().is_vector = true;
  builder.loop(1, true, [&](const Sym&) {
    lower(builder, kernel.stores, loops,
          {Pass::Kind::Ordered, [&](Stores ready) { builder.store(std::move(ready)); }});
  });
}

class MapPlanner {
 public:
  MapPlanner(NestBuilder& builder, const ir::Kernel& kernel)
      : builder_(builder), axes_(kernel.axes), stores_(kernel.stores), roots_(roots_of(stores_)) {
    for (const Axis& axis : axes_) loops_.push_back({axis});
    for (const ir::Store& store : stores_) {
      store_depth_ = std::min(store_depth_, ir::depth_of(builder.free().of(store), axes_));
    }
    survey_reductions();
  }

  void run() {
    const std::optional<std::size_t> vector_axis = vector_axis_of_map(stores_, axes_, builder_);
    if (vector_axis) {
      plan_vector_axis(*vector_axis);
    } else {
      plan_rows_of_sums();
    }
    if (store_depth_ == 0) {
      return builder_.loop(1, true, [&](const Sym&) { lower(builder_, stores_, loops_); });
    }
    share(vector_axis.value_or(axes_.size()));
    lower(builder_, stores_, loops_);
  }

 private:
  [[nodiscard]] std::size_t depth_of(const Expr& part) const {
    return ir::depth_of(builder_.free().of(part), axes_);
  }

  void survey_reductions() {
    for_each_part(roots_, [&](const Expr& part) {
      if (part->kind != Kind::Reduce || depth_of(part) == 0) return;
      reduction_depth_ = std::min(reduction_depth_, depth_of(part));
      longest_reduction_ = std::max(longest_reduction_, typical(points_of(part->axes)));
    });
  }

  /// Whether most loads along the axis `inner` are the same at each index of the axis before it.
  [[nodiscard]] bool reuses_loads(std::size_t inner) const {
    std::int64_t reused = 0;
    std::int64_t others = 0;
    for_each_part(roots_, [&](const Expr& part) {
      if (part->kind != Kind::Load || !builder_.free().uses(part, axes_[inner].index)) return;
      ++(builder_.free().uses(part, axes_[inner - 1].index) ? others : reused);
    });
    return reused >= others && (reused >= 4 || (reused > 0 && longest_reduction_ > 1));
  }

  void plan_vector_axis(std::size_t position) {
    constexpr std::int64_t kLongReduction = 64;
    LoopPlan& loop = loops_[position];
    loop.is_vector = true;
    const int cost = cost_along(roots_, loop.axis.index, builder_.free());
    int limit = copy_limit(cost);
    // Going down columns, a wide strip uses more of each page and keeps more sums in flight.
    const bool has_columns = reduction_depth_ > position && longest_reduction_ >= kLongReduction;
    if (has_columns) limit *= 2;
    if (const Sym& extent = axes_.back().extent; position + 1 < axes_.size() &&
                                                 extent.is_constant() && extent.constant() > 1 &&
                                                 extent.constant() <= kMaxInnerCopies) {
      loops_.back().copies = static_cast<int>(extent.constant());
      limit = 1;
    } else if (position > 0 && reduction_depth_ > position && reuses_loads(position)) {
      limit /= unroll(loops_[position - 1], std::min(limit, 4));
    }
    loop.copies = copies_for(loop.axis.extent, builder_.lanes(), limit);
  }

  /// Several dot products at a time share the loads of their common operand, and hide latency.
  void plan_rows_of_sums() {
    if (axes_.empty() || reduction_depth_ != axes_.size()) return;
    unroll(loops_.back(), copy_limit(4 * cost_along(roots_, axes_.back().index, builder_.free())));
  }

  static int unroll(LoopPlan& loop, int limit) {
    const Sym& extent = loop.axis.extent;
    if (extent.is_constant()) loop.copies = largest_divisor(extent.constant(), limit);
    return loop.copies;
  }

  /// Shares the outermost loops among the parts, as one loop. A store or a reduction between two
  /// loops keeps them apart, since it would be repeated.
  void share(std::size_t vector_axis) {
    const std::size_t limit = std::min({store_depth_, reduction_depth_, vector_axis});
    Axes outer;
    while (outer.size() < limit && !known_le(kEnoughTasks, points_of(outer))) {
      outer.push_back(axes_[outer.size()]);
    }
    const bool reaches_vector_axis = vector_axis < std::min(store_depth_, reduction_depth_);
    if (reaches_vector_axis && known_lt(points_of(outer), kFewTasks)) {
      loops_[vector_axis].is_shared = true;
      return;
    }
    if (outer.size() > 1) {
      const Axis task = builder_.fresh().make(points_of(outer));
      stores_ = Substitution::unflatten(builder_.free(), outer, task.index)(stores_);
      loops_.erase(loops_.begin(), loops_.begin() + std::ssize(outer) - 1);
      loops_[0].axis = task;
    }
    loops_[0].is_shared = true;
  }

  NestBuilder& builder_;
  const Axes& axes_;
  Stores stores_;
  const Exprs roots_;
  LoopPlans loops_;
  /// The fewest loops that enclose a store; and a reduction, of those that any loop encloses.
  std::size_t store_depth_ = axes_.size();
  std::size_t reduction_depth_ = axes_.size() + 1;
  std::int64_t longest_reduction_ = 0;
};

}  // namespace

ir::LoopNest schedule_map(const ir::Kernel& source, const ir::Target& target) {
  NestBuilder builder(source, lanes_for(source, target));
  const ir::Kernel kernel = with_merged_axes(source, builder.fresh());
  if (kernel.ordered) {
    lower_in_order(builder, kernel);
  } else {
    MapPlanner(builder, kernel).run();
  }
  return builder.finish();
}

}  // namespace braze::passes::scheduling
