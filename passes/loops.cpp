#include "passes/loops.h"

#include <algorithm>

#include "ir/primitives.h"
#include "passes/analysis.h"

namespace braze::passes {
namespace {

using namespace ir;
using Predecessors = std::unordered_map<const Block*, std::vector<const Block*>>;

/// Adds to the loop all that leads from its header to `latch`, if every path there starts so.
void add_cycle(Loop& loop, const Block* latch, const Predecessors& predecessors) {
  std::unordered_set<const Block*> seen{loop.header};
  for (std::vector<const Block*> pending{latch}; !pending.empty();) {
    const Block* block = pending.back();
    pending.pop_back();
    if (loop.contains(block) || !seen.insert(block).second) continue;
    const auto before = predecessors.find(block);
    if (before == predecessors.end()) return;
    pending.insert(pending.end(), before->second.begin(), before->second.end());
  }
  loop.members.merge(seen);
}

bool computes_tensors(const Node& node) { return is_primitive(node.op) || node.op == Op::Launch; }

}  // namespace

std::vector<Loop> find_loops(const Graph& graph) {
  Predecessors predecessors;
  for (const auto& block : graph.blocks) {
    for (const Node& node : block->nodes) {
      for (const Edge& edge : node.targets) predecessors[edge.block].push_back(block.get());
    }
  }
  std::vector<Loop> loops;
  std::unordered_set<const Block*> earlier;
  for (const auto& header : graph.blocks) {
    const auto before = predecessors.find(header.get());
    if (before != predecessors.end()) {
      Loop loop{.header = header.get()};
      for (const Block* block : before->second) {
        if (!earlier.contains(block)) add_cycle(loop, block, predecessors);
      }
      if (!loop.members.empty()) loops.push_back(std::move(loop));
    }
    earlier.insert(header.get());
  }
  for (Loop& loop : loops) {
    for (const auto& block : graph.blocks) {
      if (loop.contains(block.get())) loop.blocks.push_back(block.get());
    }
    std::ranges::copy_if(predecessors.at(loop.header), std::back_inserter(loop.entries),
                         [&](const Block* block) { return !loop.contains(block); });
  }
  return loops;
}

Steadiness::Steadiness(const Graph& graph, const Loop& loop, const Effects& effects)
    : graph_(graph), loop_(loop), effects_(effects) {
  for (const Block* block : loop.blocks) {
    for (const Node& node : block->nodes) {
      if (writes_tensors(node)) writers_.push_back(&node);
    }
  }
  for (const Block* block : loop.blocks) {
    for (const Node& node : block->nodes) {
      if (const std::optional<Period> period = of_results(node)) {
        for (const Var* output : node.outputs) periods_.emplace(output, *period);
      }
    }
  }
}

std::optional<Period> Steadiness::of(const Var* var) const {
  const auto writes_it = [&](const Node* writer) { return effects_.may_write(*writer, var); };
  if (var->type == Type::Buffer && effects_.is_mutable(var) &&
      std::ranges::any_of(writers_, writes_it)) {
    return std::nullopt;
  }
  if (!loop_.contains(var->block)) return Period{&loop_};
  const auto found = periods_.find(var);
  return found != periods_.end() ? std::optional(found->second) : std::nullopt;
}

bool Steadiness::is_invariant(const Operand& operand) const {
  bool all = true;
  graph_.for_each_use(operand, [&](const Var* var) { all = all && of(var) == Period{&loop_}; });
  return all;
}

std::optional<Period> Steadiness::of_results(const Node& node) const {
  if (const auto header = node.attributes.find(kNumbersBatches);
      header != node.attributes.end() && header->second.as_int() == loop_.header->id) {
    return Period{&loop_, node.output()};
  }
  if (computes_tensors(node)) {
    const auto is_seen = [&](const Var* output) {
      return effects_.escapes(output) || effects_.is_mutable(output);
    };
    if (has_effect(node) || std::ranges::any_of(node.outputs, is_seen)) return std::nullopt;
  } else if (node.op != Op::Item && !is_pure_builtin(node)) {
    return std::nullopt;
  }
  std::optional<Period> shortest = Period{&loop_};
  graph_.for_each_use(node, [&](const Var* var) {
    if (!shortest) return;
    const std::optional<Period> period = of(var);
    if (!period || shortest->batch == nullptr) {
      shortest = period;
    } else if (period->batch != nullptr && period != shortest) {
      shortest.reset();
    }
  });
  return shortest;
}

std::unordered_map<const Node*, Period> find_periods(const Graph& graph,
                                                     const std::vector<Loop>& loops,
                                                     const Effects& effects) {
  std::unordered_map<const Node*, Period> periods;
  for (const Loop& loop : loops) {
    const Steadiness steadiness(graph, loop, effects);
    for (const Block* block : loop.blocks) {
      for (const Node& node : block->nodes) {
        if (!computes_tensors(node) || node.outputs.empty()) continue;
        if (const auto period = steadiness.of(node.output())) periods.emplace(&node, *period);
      }
    }
  }
  return periods;
}

}  // namespace braze::passes
