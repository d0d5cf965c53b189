#include "passes/schedule/cost.h"

#include <algorithm>
#include <limits>
#include <unordered_set>

#include "ir/scalar.h"

namespace braze::passes::scheduling {
namespace {

using Kind = ExprNode::Kind;

constexpr double kImpossible = std::numeric_limits<double>::infinity();
constexpr double kHorizontalCost = 10;
constexpr double kGatherCostPerLane = 1.5;
constexpr double kScatterCostPerLane = 3;
/// Operations this costly call a function for each lane.
constexpr int kCallCost = 100;
/// An outer axis has to win clearly, as its loop jumps about in memory.
constexpr double kOuterAxisPenalty = 1.25;

struct Choice {
  std::optional<std::size_t> axis;
  double cost = kImpossible;
};

/// Counts the instructions of a nest of loops in which `vector_`, an index or 0, is in the lanes.
class Estimate {
 public:
  Estimate(NestBuilder& builder, const Axes& axes, Sym vector)
      : builder_(builder), axes_(axes), vector_(std::move(vector)) {}

  double of_stores(const Stores& stores) {
    double cost = of_parts(roots_of(stores));
    for (const ir::Store& store : stores) {
      const std::size_t depth = ir::depth_of(builder_.free().of(store), axes_);
      cost += trips(depth) * of_store(store);
    }
    return cost;
  }

  double of_bodies(const Exprs& reductions) {
    const Exprs bodies = bodies_of(reductions);
    return of_parts(bodies) + trips(axes_.size()) * static_cast<double>(bodies.size());
  }

  static Choice best_for(const Exprs& reductions, NestBuilder& builder) {
    const Axes& axes = reductions[0]->axes;
    // Each lane has to meet its candidates in order.
    const bool keeps_order = std::ranges::any_of(
        reductions, [](const Expr& reduction) { return finds_position(reduction->reduce); });
    Choice best{std::nullopt, Estimate(builder, axes, 0).of_bodies(reductions)};
    for (std::size_t i = axes.size(); i-- > (keeps_order ? axes.size() - 1 : 0);) {
      const double cost = Estimate(builder, axes, axes[i].index).of_bodies(reductions) +
                          kHorizontalCost * static_cast<double>(reductions.size());
      if (cost < best.cost) best = {i, cost};
    }
    return best;
  }

 private:
  [[nodiscard]] double trips(std::size_t depth) const {
    double trips = 1;
    for (const Axis& axis : std::span(axes_).first(depth)) {
      const int step = axis.index == vector_ ? builder_.lanes() : 1;
      const std::int64_t count = (typical(axis.extent) + step - 1) / step;
      trips *= static_cast<double>(count);
    }
    return trips;
  }

  double of_parts(const Exprs& roots) {
    double cost = 0;
    for (const Expr& root : roots) {
      if (!seen_.insert(root).second) continue;
      const std::size_t depth = ir::depth_of(builder_.free().of(root), axes_);
      if (depth == 0) continue;
      if (root->kind == Kind::Reduce) {
        cost += trips(depth) * of_reduction(root, depth);
      } else {
        cost += trips(depth) * of_part(root) + of_parts(root->operands);
      }
    }
    return cost;
  }

  double of_reduction(const Expr& reduction, std::size_t depth) {
    const bool lanes_are_free = vector_ == 0 || depth < ir::depth_of({vector_}, axes_);
    if (lanes_are_free) return best_for({reduction}, builder_).cost;
    const auto varies = [&](const Axis& axis) { return axis.extent.uses(vector_); };
    if (std::ranges::any_of(reduction->axes, varies)) return kImpossible;
    return Estimate(builder_, reduction->axes, vector_).of_bodies({reduction});
  }

  double of_part(const Expr& part) {
    const int cost = own_cost(part);
    if (!builder_.free().uses(part, vector_)) return cost;
    if (part->kind != Kind::Load) return cost >= kCallCost ? cost * builder_.lanes() : cost;
    const auto pattern =
        pattern_of(part->index, part->operands.empty() ? Expr() : part->operands[0]);
    if (!pattern || !ir::is_dense(*pattern)) return kGatherCostPerLane * builder_.lanes();
    const auto [low, high] = std::ranges::minmax(*pattern);
    const std::int64_t extra_vectors = (high - low) / builder_.lanes();
    return 1 + 2 * static_cast<double>(extra_vectors);
  }

  double of_store(const ir::Store& store) {
    if (!ir::contains(builder_.free().of(store), vector_)) return 1;
    const auto pattern = pattern_of(store.offset, store.gathered);
    const std::optional<Sym> stride = store.offset.coefficient_of(vector_);
    if (pattern && pattern->back() == builder_.lanes() - 1) return 1;
    // The copies of a short inner loop fill the gaps, and are stored together.
    const bool interleaves = pattern && ir::is_dense(*pattern) && stride == axes_.back().extent;
    return interleaves ? 4 : kScatterCostPerLane * builder_.lanes();
  }

  std::optional<std::vector<std::int64_t>> pattern_of(const Sym& offset, const Expr& gathered) {
    if (builder_.free().uses(gathered, vector_)) return std::nullopt;
    // The index itself stands for the number of the vector.
    const Sym position = vector_ * builder_.lanes() + builder_.lane().index;
    return lane_pattern(offset.substitute(vector_, position), builder_.lane());
  }

  NestBuilder& builder_;
  const Axes& axes_;
  Sym vector_;
  std::unordered_set<Expr, Expr::Hash> seen_;
};

}  // namespace

int own_cost(const Expr& part) {
  if (part->kind == Kind::Apply) return cost_of(part->op);
  return part->kind == Kind::Load || !part->operands.empty() ? 1 : 0;
}

int cost_along(const Exprs& roots, const Sym& index, ir::FreeIndices& free) {
  int cost = 0;
  for_each_part(roots,
                [&](const Expr& part) { cost += free.uses(part, index) ? own_cost(part) : 0; });
  return cost;
}

int copy_limit(int cost) {
  constexpr int kBudget = 120;
  return cost <= kBudget / 4 ? 4 : cost <= kBudget / 2 ? 2 : 1;
}

std::optional<std::size_t> vector_axis_of_map(const Stores& stores, const Axes& axes,
                                              NestBuilder& builder) {
  Choice best{std::nullopt, Estimate(builder, axes, 0).of_stores(stores)};
  for (std::size_t i = axes.size(); i-- > 0;) {
    const double cost = Estimate(builder, axes, axes[i].index).of_stores(stores) *
                        (i + 1 == axes.size() ? 1 : kOuterAxisPenalty);
    if (cost < best.cost) best = {i, cost};
  }
  return best.axis;
}

std::optional<std::size_t> vector_axis_of_reductions(const Exprs& reductions,
                                                     NestBuilder& builder) {
  return Estimate::best_for(reductions, builder).axis;
}

}  // namespace braze::passes::scheduling
