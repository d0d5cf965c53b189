#include "ir/composites.h"
#include "passes/editing.h"
#include "passes/passes.h"

namespace braze::passes {

using namespace ir;

void expand_composites(Graph& graph) {
  for (const auto& block : graph.blocks) {
    rewrite_nodes(graph, *block, [&](Node& node, Builder& builder) -> std::optional<View> {
      if (!is_composite(node.op)) return std::nullopt;
      const int first_new = graph.var_count();
      const View result = expand(node, builder);
      for (int id = first_new; id < graph.var_count(); ++id) {
        graph.var(id)->producer->attributes["part_of"] = std::string(name_of(node.op));
      }
      return result;
    });
  }
}

}  // namespace braze::passes
