#include <algorithm>

#include "ir/primitives.h"
#include "passes/editing.h"
#include "passes/passes.h"

namespace braze::passes {
namespace {

using namespace ir;

/// The buffer that `node` writes, if the graph made it: then the write matters only if it does.
const Var* local_target(const Node& node) {
  if (!is_write(node.op)) return nullptr;
  const Var* target = node.view(0).buffer;
  return target->producer != nullptr && target->producer->op != Op::Builtin ? target : nullptr;
}

/// Marks from the effects backwards, so that a cycle that only feeds itself stays unmarked.
std::vector<bool> find_live(const Graph& graph) {
  std::vector<bool> live(graph.var_count());
  std::vector<const Var*> pending;
  const std::function<void(Var*)> mark = [&](const Var* var) {
    if (!live[var->id]) pending.push_back(var);
    live[var->id] = true;
  };
  // Besides its producer's operands: a parameter's arguments, and what is written into a buffer.
  std::vector<std::vector<const Operand*>> sources(graph.var_count());
  for (const auto& block : graph.blocks) {
    for (const Node& node : block->nodes) {
      if (const Var* target = local_target(node)) {
        for (const Operand& input : node.inputs) sources[target->id].push_back(&input);
      } else if (has_effect(node)) {
        for (const Operand& input : node.inputs) graph.for_each_use(input, mark);
        std::ranges::for_each(node.outputs, mark);
      }
      for (const Edge& edge : node.targets) {
        for (std::size_t i = 0; i < edge.arguments.size(); ++i) {
          sources[edge.block->parameters[i]->id].push_back(&edge.arguments[i]);
        }
      }
    }
  }
  std::ranges::for_each(graph.entry().parameters, mark);
  while (!pending.empty()) {
    const Var* var = pending.back();
    pending.pop_back();
    if (var->producer != nullptr) graph.for_each_use(*var->producer, mark);
    for (const Operand* source : sources[var->id]) graph.for_each_use(*source, mark);
  }
  return live;
}

}  // namespace

void remove_dead_code(Graph& graph) {
  const std::vector<bool> live = find_live(graph);
  const auto is_live = [&](const Var* var) { return live[var->id]; };
  for (const auto& block : graph.blocks) {
    erase_nodes(*block, [&](const Node& node) {
      if (is_write(node.op)) return !is_live(node.view(0).buffer);
      return !has_effect(node) && std::ranges::none_of(node.outputs, is_live);
    });
    for (Node& node : block->nodes) {
      for (Edge& edge : node.targets) {
        std::vector<Operand> kept;
        for (std::size_t i = 0; i < edge.arguments.size(); ++i) {
          if (is_live(edge.block->parameters[i])) kept.push_back(std::move(edge.arguments[i]));
        }
        edge.arguments = std::move(kept);
      }
    }
  }
  for (const auto& block : graph.blocks) std::erase_if(block->parameters, std::not_fn(is_live));
}

}  // namespace braze::passes
