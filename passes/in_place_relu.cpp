#include <algorithm>

#include "ir/kernel.h"
#include "passes/analysis.h"
#include "passes/passes.h"

namespace braze::passes {
namespace {

using namespace ir;

/// Whether the buffer in `slot` is read only where, and just before, `store` writes.
bool is_read_in_step(const Kernel& kernel, int slot, const Store& store) {
  const auto is_read = [&](const Expr& part) {
    return part->kind == ExprNode::Kind::Load && part->slot == slot;
  };
  bool in_step = std::ranges::all_of(
      kernel.axes, [&](const Axis& axis) { return store.offset.uses(axis.index); });
  std::vector<Expr> reduced;
  for_each_part(roots_of(kernel), [&](const Expr& part) {
    if (part->kind == ExprNode::Kind::Reduce) reduced.push_back(part);
    if (is_read(part) && (part->index != store.offset || !part->operands.empty())) in_step = false;
  });
  for_each_part(reduced, [&](const Expr& part) { in_step = in_step && !is_read(part); });
  return in_step;
}

/// Whether `buffer` is an intermediate of this block that nothing needs after `node`.
bool dies_in(const Node& node, const Block& block, const Var* buffer, const Uses& uses,
             const Effects& effects) {
  return buffer->block == &block && buffer->producer != nullptr &&
         buffer->producer->op == Op::Launch && !effects.escapes(buffer) &&
         uses.of(buffer).back().node == &node;
}

}  // namespace

void in_place_relu(Graph& graph, const Effects& effects) {
  const Uses uses(graph);
  for (const auto& block : graph.blocks) {
    for (Node& node : block->nodes) {
      if (node.op != Op::Launch || has_effect(node) || node.launch.kernel->contraction) continue;
      const Kernel& kernel = *node.launch.kernel;
      const int outputs = static_cast<int>(node.outputs.size());
      for (int input = 0; input < std::ssize(node.inputs); ++input) {
        const Var* buffer = buffer_of(node.inputs[input]);
        if (buffer == nullptr || !dies_in(node, *block, buffer, uses, effects)) continue;
        // Sharing can give a kernel one buffer in two slots.
        if (std::ranges::count(node.inputs, buffer, buffer_of) != 1) continue;
        const auto store = std::ranges::find_if(kernel.stores, [&](const Store& candidate) {
          const Var* output = node.outputs[candidate.slot];
          return !node.launch.reuses.contains(candidate.slot) && output->dtype == buffer->dtype &&
                 output->layout.numel() == buffer->layout.numel() &&
                 is_read_in_step(kernel, outputs + input, candidate);
        });
        if (store != kernel.stores.end()) node.launch.reuses.emplace(store->slot, input);
      }
    }
  }
}

}  // namespace braze::passes
