// Operator fusion. fusion_plan.h tells its steps, and the files that hold them.
#include <algorithm>
#include <numeric>

#include "ir/views.h"
#include "passes/editing.h"
#include "passes/fusion_plan.h"
#include "passes/loops.h"
#include "passes/passes.h"

namespace braze::passes {
namespace {

using namespace ir;

bool needs_launch(const Node& node) { return is_primitive(node.op) || is_write(node.op); }

Expr sketch_of_leaf(const Node& leaf) {
  const Var* buffer = leaf.output();
  if (leaf.op == Op::Iota) return expr::index(Sym::index(buffer->id, buffer->layout.sizes[0]));
  const auto* value = std::get_if<Sym>(leaf.inputs.data());
  return value != nullptr ? expr::cast(buffer->dtype, expr::index(*value))
                          : expr::scalar(buffer->dtype, buffer->id);
}

void replace_with_launches(Graph& graph, Block& block, std::vector<Group> groups,
                           const FusionFacts* facts) {
  // All are written before any is inserted, which takes variables from their producers.
  std::unordered_map<const Node*, Node> launches;
  for (Group& group : groups) {
    const Node* root = group.root.node;
    launches.emplace(root, launch_of(std::move(group), facts));
  }
  for (auto node = block.nodes.begin(); node != block.nodes.end(); ++node) {
    const auto launch = launches.find(&*node);
    if (launch != launches.end()) graph.insert(block, node, std::move(launch->second));
  }
  erase_nodes(block, needs_launch);
}

}  // namespace

double count_of(std::span<const Sym> sizes) {
  double count = 1;
  for (const Sym& size : sizes) count *= std::max(1.0, static_cast<double>(estimate(size)));
  return count;
}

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

FusionFacts::FusionFacts(const Graph& graph, const Effects& effects, const Target& target)
    : effects(effects), target(target), uses(graph), constants(graph, effects) {
  std::vector<const Block*> pending;
  for (const auto& block : graph.blocks) {
    for (const Node& node : block->nodes) {
      note_if_generated(node);
      if (node.op == Op::Guard) pending.push_back(node.targets.front().block);
    }
  }
  while (!pending.empty()) {
    const Block* block = pending.back();
    pending.pop_back();
    if (!cold_.insert(block).second) continue;
    for (const Edge& edge : block->nodes.back().targets) pending.push_back(edge.block);
  }
  find_kept(graph);
}

void FusionFacts::find_kept(const Graph& graph) {
  // Up to this many operations for each element are no dearer than loading the result.
  constexpr int kMostRepeatedCost = 2;
  const std::vector<Loop> loops = find_loops(graph);
  const std::unordered_map<const Node*, Period> periods = find_periods(graph, loops, effects);
  std::unordered_map<const Var*, int> costs;
  for (const auto& block : graph.blocks) {
    for (const Node& node : block->nodes) {
      const auto period = periods.find(&node);
      if (period == periods.end()) continue;
      const Var* buffer = node.output();
      if (constants.contains(buffer) || is_generated(buffer)) continue;
      const bool is_cheap_kind = node.op == Op::Map && period->second.batch == nullptr;
      int cost = is_cheap_kind ? cost_of(scalar_op_of(node)) : kMostRepeatedCost + 1;
      for (const Operand& input : node.inputs) cost += costs[buffer_of(input)];
      costs[buffer] = std::min(cost, kMostRepeatedCost + 1);
      const auto changes_sooner = [&](const Uses::Use& use) {
        const auto other = periods.find(use.node);
        return other == periods.end() || other->second != period->second;
      };
      if (cost > kMostRepeatedCost && std::ranges::any_of(uses.of(buffer), changes_sooner)) {
        kept_.insert(buffer);
      }
    }
  }
}

bool FusionFacts::is_leaf(const Var* buffer) const {
  const Node* node = buffer->producer;
  return node != nullptr && (node->op == Op::Full || node->op == Op::Iota) &&
         !effects.is_mutable(buffer);
}

void FusionFacts::note_if_generated(const Node& node) {
  constexpr int kMostCost = 16;
  constexpr int kMostCostOfATable = 4;
  constexpr double kLongestTable = 4096;
  if (!is_primitive(node.op) || effects.is_mutable(node.output())) return;
  const Var* buffer = node.output();
  if (is_leaf(buffer)) generated_.emplace(buffer, Generated{0, sketch_of_leaf(node)});
  if (node.op != Op::Map) return;
  int cost = 0;
  std::vector<Expr> operands;
  for (const Operand& input : node.inputs) {
    const auto found = generated_.find(buffer_of(input));
    if (found == generated_.end()) return;
    cost += found->second.cost;
    operands.push_back(found->second.sketch);
  }
  const ScalarOp op = scalar_op_of(node);
  const Expr sketch = expr::cast(buffer->dtype, expr::apply(op, std::move(operands)));
  // One element is computed outside all loops. Arithmetic on indices becomes part of an address,
  // where a table would need a gather and a check.
  const bool is_cheap = buffer->layout.numel() == 1 || sketch->kind == ExprNode::Kind::Index;
  cost += is_cheap ? 1 : cost_of(op);
  // Floats fold into no index or guard, and a short table of them is made once.
  const bool makes_a_table = !is_cheap && is_floating(buffer->dtype) &&
                             constants.contains(buffer) &&
                             count_of(buffer->layout.sizes) <= kLongestTable;
  if (cost <= (makes_a_table ? kMostCostOfATable : kMostCost))
    generated_.emplace(buffer, Generated{cost, sketch});
}

void fuse(Graph& graph, const Effects& effects, const Target& target) {
  const FusionFacts facts(graph, effects, target);
  // Backwards, so that a block still finds the leaves of those before it.
  for (auto block = graph.blocks.rbegin(); block != graph.blocks.rend(); ++block) {
    if (std::ranges::none_of((*block)->nodes, needs_launch)) continue;
    replace_with_launches(graph, **block, plan_groups(**block, facts), &facts);
  }
}

void launch_one_by_one(Graph& graph) {
  for (const auto& block : graph.blocks) {
    std::vector<Group> groups;
    for (const Node& node : block->nodes) {
      if (needs_launch(node)) groups.push_back(group_of(node));
    }
    replace_with_launches(graph, *block, std::move(groups), nullptr);
  }
}

}  // namespace braze::passes
