#include "passes/schedule/map.h"

#include <algorithm>

#include "ir/scalar.h"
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
constexpr std::int64_t kLongReduction = 64;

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
  MapPlanner(NestBuilder& builder, const ir::Kernel& kernel, const ir::Target& target)
      : builder_(builder),
        registers_(target.vector_registers),
        axes_(kernel.axes),
        stores_(kernel.stores),
        roots_(roots_of(stores_)) {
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
      const DType dtype = part->operands[0]->dtype;
      accumulators_ += (size_of(dtype) == 8 ? 2 : 1) + (finds_position(part->reduce) ? 1 : 0);
    });
  }

  /// Whether most loads along the axis `inner` are the same at each index of the axis before it.
  [[nodiscard]] bool reuses_loads(std::size_t inner) const {
    std::int64_t reused = 0;
    std::int64_t others = 0;
    for_each_part(roots_, [&](const Expr& part) {
      if (part->kind != Kind::Load || !builder_.free().uses(part, axes_[inner].index)) return;
      // Beside a long reduction, what is loaded outside it does not count.
      const auto is_ours = [&](const Sym& index) {
        return std::ranges::count(axes_, index, &Axis::index) != 0;
      };
      if (longest_reduction_ >= kLongReduction &&
          std::ranges::all_of(builder_.free().of(part), is_ours)) {
        return;
      }
      ++(builder_.free().uses(part, axes_[inner - 1].index) ? others : reused);
    });
    return reused >= others && (reused >= 4 || (reused > 0 && longest_reduction_ > 1));
  }

  /// An axis along which a load is contiguous that is strided along the axis `vector`.
  [[nodiscard]] std::optional<std::size_t> transposed_axis(std::size_t vector) const {
    std::optional<std::size_t> found;
    for_each_certain_part(roots_, [&](const Expr& part) {
      const Sym& index = axes_[vector].index;
      const bool is_strided = part->kind == Kind::Load && part->operands.empty() &&
                              part->index.uses(index) && part->index.coefficient_of(index) != 1;
      for (std::size_t i = 0; is_strided && i < axes_.size(); ++i) {
        const bool is_long = typical(axes_[i].extent) >= builder_.lanes();
        if (is_long && part->index.coefficient_of(axes_[i].index) == 1) found = i;
      }
      return true;
    });
    return found;
  }

  /// Unrolls the axis that gains most by it, and returns how many vectors a trip may take as well.
  int unroll_around(std::size_t vector) {
    constexpr int kCheap = 4;
    const int cost = cost_along(roots_, axes_[vector].index, builder_.free());
    const bool is_innermost = vector + 1 == axes_.size();
    const Sym& innermost = axes_.back().extent;
    if (!is_innermost && innermost.is_constant() && known_le(innermost, kMaxInnerCopies)) {
      unroll(loops_.back(), kMaxInnerCopies);
      return 1;
    }
    if (const auto other = transposed_axis(vector);
        other && cost <= kCheap && longest_reduction_ == 0) {
      loops_[*other].copies = builder_.lanes();
      return 1;
    }
    if (reduction_depth_ <= vector) {
      return is_innermost ? unroll_short_rows(cost) : copy_limit(cost);
    }
    const bool reuses = vector > 0 && reuses_loads(vector);
    if (longest_reduction_ >= kLongReduction) {
      // Going down columns, a wide strip uses more of each page and keeps more sums in flight.
      const int limit = std::clamp(3 * registers_ / (4 * accumulators_), 1, 2 * copy_limit(cost));
      return reuses ? limit / unroll(loops_[vector - 1], limit) : limit;
    }
    // Just short of double, as the sides of most images are multiples of 7.
    const bool is_unrolled = reuses && unroll(loops_[vector - 1], 2 * copy_limit(cost) - 1) > 1;
    return is_unrolled ? 1 : copy_limit(cost);
  }

  /// A short row is mostly waiting, for each pass to end. Several rows wait together.
  int unroll_short_rows(int cost) {
    constexpr int kShortRowVectors = 16;
    const bool are_short = known_le(axes_.back().extent, kShortRowVectors * builder_.lanes());
    if (!are_short || reduction_depth_ + 1 != axes_.size()) return copy_limit(cost);
    return copy_limit(cost) / unroll(loops_[reduction_depth_ - 1], copy_limit(cost));
  }

  void plan_vector_axis(std::size_t vector) {
    loops_[vector].is_vector = true;
    loops_[vector].copies =
        copies_for(axes_[vector].extent, builder_.lanes(), unroll_around(vector));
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
    // The digit of such an axis is 0, which would take a store out of a loop that may have no trip.
    const auto is_short = [](const Axis& axis) { return axis.extent.range().high <= 1; };
    if (outer.size() > 1 && std::ranges::none_of(outer, is_short)) {
      const Axis task = builder_.fresh().make(points_of(outer));
      stores_ = Substitution::unflatten(builder_.free(), outer, task.index)(stores_);
      loops_.erase(loops_.begin(), loops_.begin() + std::ssize(outer) - 1);
      loops_[0].axis = task;
    }
    loops_[0].is_shared = true;
  }

  NestBuilder& builder_;
  int registers_;
  const Axes& axes_;
  Stores stores_;
  const Exprs roots_;
  LoopPlans loops_;
  /// The fewest loops that enclose a store; and a reduction, of those that any loop encloses.
  std::size_t store_depth_ = axes_.size();
  std::size_t reduction_depth_ = axes_.size() + 1;
  std::int64_t longest_reduction_ = 0;
  int accumulators_ = 0;  ///< The registers that the reductions take for each vector.
};

}  // namespace

ir::LoopNest schedule_map(const ir::Kernel& source, const ir::Target& target) {
  NestBuilder builder(source, lanes_for(source, target));
  const ir::Kernel kernel = with_merged_axes(source, builder.fresh());
  if (kernel.ordered) {
    lower_in_order(builder, kernel);
  } else {
    MapPlanner(builder, kernel, target).run();
  }
  return builder.finish();
}

}  // namespace braze::passes::scheduling
