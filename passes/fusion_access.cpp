#include "passes/fusion_access.h"

#include <algorithm>

#include "ir/views.h"

namespace braze::passes::planning {

using namespace ir;

namespace {

/// What follows a reduction along rows is computed for one result at a time. Past this cost it is
/// better off in a kernel of its own, if there are results enough to fill a vector.
constexpr int kMostScalarCost = 32;
constexpr double kFewestVectorResults = 16;

bool mentions(const Syms& at, const Axis& axis) {
  return std::ranges::any_of(at, [&](const Sym& index) { return index.uses(axis.index); });
}

/// Whether neighbouring terms of a reduction are neighbours in memory, so that they take the lanes.
bool runs_along_rows(const Node& node) {
  const View& x = node.view(0);
  if (node.op == Op::Reduce) return results_per_block(node) == 1;
  return node.op == Op::MatMul && x.strides.back() == 1 && node.view(1).strides[x.rank() - 2] == 1;
}

}  // namespace

std::span<const Axis> loops_around(const Access& access) {
  std::span<const Axis> loops = access.scope->loops;
  while (!loops.empty() && !mentions(access.at, loops.back())) {
    loops = loops.first(loops.size() - 1);
  }
  return loops;
}

double points_of(std::span<const Axis> loops) {
  double points = 1;
  for (const Axis& axis : loops) points *= count_of({&axis.extent, 1});
  return points;
}

bool covers_once(const Access& access, const Var* buffer) {
  if (access.is_guarded || access.scope != access.plan->scope) return false;
  const std::span<const Axis> loops = loops_around(access);
  // What is stored outside a loop is not stored if that loop is empty.
  for (const Axis& inner : std::span(access.scope->loops).subspan(loops.size())) {
    if (!known_le(1, inner.extent)) return false;
  }
  Syms indices;
  Syms extents;
  for (const Axis& axis : loops) {
    indices.push_back(axis.index);
    extents.push_back(axis.extent);
  }
  const std::optional<Layout> layout =
      as_layout(buffer->layout.offset_of(access.at), indices, extents);
  return layout && layout->offset == 0 && layout->is_dense() &&
         layout->numel() == buffer->layout.numel();
}

bool suits_reduction(const Node& node, const Access& access, const Target& target) {
  const Group& group = access.plan->group;
  if (access.is_guarded || group.epilogue || is_ordered(*group.root.node)) return false;
  if (node.attributes.contains(kIsPartial)) return false;
  const std::span<const Axis> loops = loops_around(access);
  if (!std::ranges::all_of(loops, [&](const Axis& axis) { return mentions(access.at, axis); })) {
    return false;
  }
  const double tasks = points_of(loops.first(std::min(loops.size(), access.scope->parallel)));
  const double results = count_of(node.output()->layout.sizes);
  const double points = points_of(group.axes);
  double work = std::max(points, count_of(node.view(0).sizes));
  if (is_product(node.op)) work = std::max(work, count_of(node.view(1).sizes));
  if (!target.is_gpu() && loops.size() == access.plan->scope->loops.size() &&
      results >= kFewestVectorResults && access.plan->cost > kMostScalarCost &&
      runs_along_rows(node)) {
    return false;
  }
  if (tasks >= std::max(results, points)) return true;
  if (target.is_gpu()) return fills_gpu(std::max(1.0, tasks / results_per_block(node)), work);
  return tasks >= kEnoughTasks || work <= kSerialWork;
}

double evaluations_of(const Node& node, const Accesses& accesses) {
  double evaluations = 0;
  for (auto access = accesses.begin(); access != accesses.end(); ++access) {
    const bool is_shared =
        !is_reduction(node.op) &&
        std::ranges::find(accesses.begin(), access, access->at, &Access::at) != access;
    if (!is_shared) evaluations += points_of(loops_around(*access)) * access->share;
  }
  return evaluations;
}

}  // namespace braze::passes::planning
