#include <algorithm>

#include "passes/analysis.h"
#include "passes/emit/skipping.h"
#include "passes/loops.h"
#include "passes/passes.h"

namespace braze::passes {
namespace {

using namespace ir;

void keep_from_overwriting(Node& reader, const Var* buffer) {
  std::erase_if(reader.launch.reuses, [&](const auto& reuse) {
    return buffer_of(reader.inputs[reuse.second]) == buffer;
  });
}

}  // namespace

void skip_repeated_launches(Graph& graph, const Effects& effects) {
  const std::vector<Loop> loops = find_loops(graph);
  const std::unordered_map<const Node*, Period> periods = find_periods(graph, loops, effects);
  if (periods.empty()) return;
  const Uses uses(graph);
  for (const auto& block : graph.blocks) {
    for (Node& node : block->nodes) {
      const auto found = periods.find(&node);
      if (found == periods.end()) continue;
      const Period& period = found->second;
      mark_as_skippable(node, period.loop->entries, period.batch);
      const auto is_skipped_too = [&](const Uses::Use& use) {
        const auto other = periods.find(use.node);
        return use.block == block.get() && other != periods.end() && other->second == period;
      };
      const auto lasts = [&](const Var* output) {
        return !std::ranges::all_of(uses.of(output), is_skipped_too);
      };
      if (std::ranges::none_of(node.outputs, lasts)) continue;
      mark_results_as_lasting(node);
      for (const Var* output : node.outputs) {
        for (const Uses::Use& use : uses.of(output)) keep_from_overwriting(*use.node, output);
      }
    }
  }
}

}  // namespace braze::passes
