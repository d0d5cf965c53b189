#include <algorithm>
#include <unordered_map>

#include "passes/editing.h"
#include "passes/passes.h"

namespace braze::passes {
namespace {

using namespace ir;

/// How many edges lead to each block that can be reached.
using EdgeCounts = std::unordered_map<const Block*, int>;

EdgeCounts count_edges(const Graph& graph) {
  EdgeCounts counts{{&graph.entry(), 1}};
  std::vector<const Block*> pending{&graph.entry()};
  while (!pending.empty()) {
    const Block* block = pending.back();
    pending.pop_back();
    for (const Node& node : block->nodes) {
      for (const Edge& edge : node.targets) {
        if (counts[edge.block]++ == 0) pending.push_back(edge.block);
      }
    }
  }
  return counts;
}

void skip_empty_blocks(const Node& node, Edge& edge) {
  // A loop of empty blocks has no end to skip to.
  constexpr int kMostHops = 16;
  for (int hop = 0; hop < kMostHops; ++hop) {
    const Node& first = edge.block->nodes.front();
    if (first.op != Op::Jump || !edge.block->parameters.empty()) return;
    if (node.op != Op::Jump && !first.targets.front().arguments.empty()) return;
    edge = Edge(first.targets.front());
  }
}

/// Not where the edge converts the argument, such as by boxing it.
bool can_replace(const Var* parameter, const Operand& argument) {
  if (const auto* var = std::get_if<Var*>(&argument)) return (*var)->type == parameter->type;
  if (const auto* literal = std::get_if<Value>(&argument)) {
    return (parameter->type == Type::Bool && literal->is(Value::Tag::Bool)) ||
           (parameter->type == Type::Float && literal->is(Value::Tag::Float));
  }
  return parameter->type == Type::Int && std::holds_alternative<Sym>(argument);
}

/// Moves the nodes of the block that `block` jumps to into it, if nothing else leads there.
bool absorb_successor(Block& block, const EdgeCounts& counts, Substitution& substitution) {
  const Node& jump = block.nodes.back();
  if (jump.op != Op::Jump) return false;
  const auto& [next, arguments] = jump.targets.front();
  if (counts.at(next) != 1 || !std::ranges::equal(next->parameters, arguments, can_replace)) {
    return false;
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    substitution.add(next->parameters[i], arguments[i]);
  }
  for (Node& node : next->nodes) {
    substitution.apply(node);
    for (Var* output : node.outputs) output->block = &block;
  }
  std::list<Node>& moved = next->nodes;
  block.nodes.pop_back();
  block.nodes.splice(block.nodes.end(), moved);
  return true;
}

}  // namespace

void simplify_control_flow(Graph& graph) {
  for (const auto& block : graph.blocks) {
    for (Node& node : block->nodes) {
      for (Edge& edge : node.targets) skip_empty_blocks(node, edge);
    }
  }
  const EdgeCounts counts = count_edges(graph);
  Substitution substitution;
  for (const auto& block : graph.blocks) {
    if (!counts.contains(block.get())) erase_nodes(*block, [](const Node&) { return true; });
    if (block->nodes.empty()) continue;
    for (Node& node : block->nodes) substitution.apply(node);
    while (absorb_successor(*block, counts, substitution)) {
    }
  }
  std::erase_if(graph.blocks, [](const auto& block) { return block->nodes.empty(); });
}

}  // namespace braze::passes
