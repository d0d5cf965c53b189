#include "passes/emit/written_buffers.h"

#include <map>

namespace braze::passes {

std::vector<bool> written_buffers(const ir::Graph& graph, const MemoryPlan& plan) {
  std::vector<const ir::Var*> pending;
  std::multimap<const ir::Var*, const ir::Var*> arguments;  // By the parameters that get them.
  for (const auto& block : graph.blocks) {
    for (const ir::Node& node : block->nodes) {
      if (node.op == ir::Op::Launch) {
        pending.insert(pending.end(), node.outputs.begin(), node.outputs.end());
        for (const int input : node.launch.written) {
          if (const auto* var = std::get_if<ir::Var*>(&node.inputs[input])) pending.push_back(*var);
        }
      }
      for (const ir::Edge& edge : node.targets) {
        for (std::size_t i = 0; i < edge.arguments.size(); ++i) {
          const auto* var = std::get_if<ir::Var*>(&edge.arguments[i]);
          if (var != nullptr) arguments.emplace(edge.block->parameters[i], *var);
        }
      }
    }
  }

  std::vector<bool> written(graph.var_count());
  while (!pending.empty()) {
    const ir::Var* buffer = pending.back();
    pending.pop_back();
    if (written[buffer->id]) continue;
    written[buffer->id] = true;
    pending.push_back(plan.of(buffer).owner);
    const auto [first, last] = arguments.equal_range(buffer);
    for (auto passed = first; passed != last; ++passed) pending.push_back(passed->second);
  }
  return written;
}

}  // namespace braze::passes
