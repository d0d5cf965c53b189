#include <algorithm>

#include "passes/fusion_plan.h"
#include "passes/loops.h"

namespace braze::passes {
namespace {

using namespace ir;

Expr sketch_of_leaf(const Node& leaf) {
  const Var* buffer = leaf.output();
  if (leaf.op == Op::Iota) return expr::index(Sym::index(buffer->id, buffer->layout.sizes[0]));
  const auto* value = std::get_if<Sym>(leaf.inputs.data());
  return value != nullptr ? expr::cast(buffer->dtype, expr::index(*value))
                          : expr::scalar(buffer->dtype, buffer->id);
}

}  // namespace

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

}  // namespace braze::passes
