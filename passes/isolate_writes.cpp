#include "ir/primitives.h"
#include "passes/editing.h"
#include "passes/passes.h"

namespace braze::passes {

using namespace ir;

void isolate_writes(Graph& graph, const Effects& effects) {
  for (const auto& block : graph.blocks) {
    erase_nodes(*block, [](const Node& node) {
      if (!is_write(node.op)) return false;
      return node.view(1).numel() == 0 || (node.op == Op::Store && node.view(0) == node.view(1));
    });
    rewrite_nodes(graph, *block, [&](Node& node, Builder& builder) -> std::optional<View> {
      for (std::size_t i = 1; is_write(node.op) && i < node.inputs.size(); ++i) {
        const View& read = node.view(i);
        if (effects.may_write(node, read.buffer)) node.inputs[i] = builder.copy(read, read.dtype());
      }
      return std::nullopt;
    });
  }
}

}  // namespace braze::passes
