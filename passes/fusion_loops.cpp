// Chooses a kernel's loops. A reduction can join a kernel only in the loops that bind its indices,
// so a softmax over a dimension is one kernel only if that dimension is innermost.
#include <algorithm>
#include <numeric>

#include "ir/views.h"
#include "passes/fusion_plan.h"

namespace braze::passes {
namespace {

using namespace ir;

constexpr std::size_t kMostSearched = 32;
/// Each pass over a row, or over a strip of columns, should find it in the second-level cache.
constexpr double kLongestRow = 1 << 17;
constexpr double kLongestColumn = 1 << 8;
/// Fewer neighbouring columns do not fill the vectors.
constexpr double kFewestColumns = 32;

/// The first operand that `is_wanted`, of `last` or of the maps in its block that lead to it.
const View* search(const Node& last, const std::function<bool(const Node&, const View&)>& is_wanted,
                   const std::function<bool(const View&)>& may_enter) {
  std::vector<const Node*> maps{&last};
  for (std::size_t next = 0; next < std::min(maps.size(), kMostSearched); ++next) {
    for (const Operand& input : maps[next]->inputs) {
      const View& view = std::get<View>(input);
      const Node* producer = view.buffer->producer;
      if (producer == nullptr || view.buffer->block != last.output()->block) continue;
      if (is_wanted(*producer, view)) return &view;
      if (producer->op == Op::Map && may_enter(view) && std::ranges::count(maps, producer) == 0) {
        maps.push_back(producer);
      }
    }
  }
  return nullptr;
}

/// An operand on the way to `root` that repeats what was reduced from as many elements as it has.
const View* find_statistic(const Node& root) {
  const Layout& points = root.output()->layout;
  const auto reduces_all = [&](const Node& node, const View& /*view*/) {
    return node.op == Op::Reduce && node.view(0).numel() == points.numel();
  };
  const auto is_whole = [&](const View& view) {
    return view.buffer->layout.numel() == points.numel();
  };
  const auto is_statistic = [&](const Node& node, const View& view) {
    if (view.sizes != points.sizes || is_whole(view)) return false;
    return reduces_all(node, view) ||
           (node.op == Op::Map && search(node, reduces_all, std::not_fn(is_whole)) != nullptr);
  };
  return search(root, is_statistic, is_whole);
}

/// The dimensions of what `root` makes, outermost first, in an order that lets the reductions
/// before it run in its loops. That is their order in memory, unless another is worth its strides.
std::vector<int> loop_order_for_reductions(const Node& root) {
  const Layout& points = root.output()->layout;
  std::vector<int> order = points.order();
  std::erase_if(order, [&](int dim) { return points.sizes[dim] == 1; });
  const View* statistic = root.op == Op::Map && order.size() > 1 ? find_statistic(root) : nullptr;
  if (statistic == nullptr) return order;
  const auto is_kept = [&](int dim) { return statistic->strides[dim] != 0; };
  const auto size_of_dim = [&](int dim) { return count_of({&points.sizes[dim], 1}); };
  double length = 1;
  double columns = 1;
  for (const int dim : order) {
    length *= is_kept(dim) ? 1 : size_of_dim(dim);
    columns = is_kept(dim) ? columns * size_of_dim(dim) : 1;
  }
  const bool fits = is_kept(order.back())
                        ? length <= kLongestColumn && columns >= kFewestColumns
                        : length <= kLongestRow && count_of(points.sizes) >= length * kEnoughTasks;
  if (fits) std::ranges::stable_partition(order, is_kept);
  return order;
}

}  // namespace

bool is_tangled(const Syms& at) {
  constexpr int kMostMentions = 48;
  int mentions = 0;
  for (const Sym& index : at) index.for_each_variable([&](const Sym&) { ++mentions; });
  return mentions > kMostMentions;
}

Axes Group::reduction_axes(const Syms& extents, const Syms& at) {
  Axes chosen;
  for (const Sym& extent : extents) {
    const auto free = std::ranges::find_if(all_axes, [&](const Axis& axis) {
      return axis.extent == extent && std::ranges::find(chosen, axis) == chosen.end() &&
             std::ranges::none_of(at, [&](const Sym& index) { return index.uses(axis.index); });
    });
    chosen.push_back(free != all_axes.end()
                         ? *free
                         : all_axes.emplace_back(static_cast<int>(all_axes.size()), extent));
  }
  return chosen;
}

bool is_ordered(const Node& root) {
  return root.op == Op::Scatter || (root.op == Op::Store && overlaps_itself(root.view(0)));
}

Group group_of(const Node& root, bool expects_reductions) {
  const bool scatters = root.op == Op::Scatter;
  const View points = is_write(root.op) ? root.view(scatters ? 1 : 0) : View::of(root.output());
  // The loops follow the stored elements through memory, unless their order is prescribed.
  std::vector<int> order = points.order();
  if (scatters) std::iota(order.begin(), order.end(), 0);
  if (expects_reductions) order = loop_order_for_reductions(root);
  Group group{.root = {&root, Syms(points.sizes.size())}, .members = {&root}};
  for (const int dim : order) {
    if (points.sizes[dim] == 1) continue;
    const int id = static_cast<int>(group.axes.size());
    group.root.at[dim] = group.axes.emplace_back(id, points.sizes[dim]).index;
  }
  group.all_axes = group.axes;
  return group;
}

}  // namespace braze::passes
