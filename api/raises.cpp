#include "api/raises.h"

#include <algorithm>
#include <unordered_set>

namespace braze::api {
namespace {

Error error_of(const ir::Node& raise) {
  const auto* message = std::get_if<Value>(raise.inputs.data());
  return {
      raise.attributes.contains("unsupported") ? Error::Kind::Unsupported : Error::Kind::Program,
      raise.attribute("type").as_str(),
      message != nullptr ? message->as_str() : "(the message depends on the data)",
      ir::places_of(raise.origin)};
}

}  // namespace

bool may_return(const ir::Graph& graph) {
  return std::ranges::any_of(
      graph.blocks, [](const auto& block) { return block->nodes.back().op == ir::Op::Return; });
}

std::vector<Error> notable_errors(const ir::Graph& graph) {
  const bool returns = may_return(graph);
  std::vector<Error> errors;
  // Errors behind guards depend on the data even if no path returns.
  std::unordered_set<const ir::Block*> cold;
  for (const auto& block : graph.blocks) {
    for (const ir::Node& node : block->nodes) {
      for (const ir::Edge& edge : node.targets) {
        if (node.op == ir::Op::Guard || cold.contains(block.get())) cold.insert(edge.block);
      }
    }
    const ir::Node& last = block->nodes.back();
    if (last.op != ir::Op::Raise) continue;
    Error error = error_of(last);
    if (error.kind == Error::Kind::Unsupported || (!returns && !cold.contains(block.get()))) {
      errors.push_back(std::move(error));
    }
  }
  return errors;
}

}  // namespace braze::api
