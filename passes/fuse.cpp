// Operator fusion. fusion_plan.h tells its steps, and the files that hold them.
#include <algorithm>

#include "passes/editing.h"
#include "passes/fusion_plan.h"
#include "passes/passes.h"

namespace braze::passes {
namespace {

using namespace ir;

bool needs_launch(const Node& node) { return is_primitive(node.op) || is_write(node.op); }

void replace_with_launches(Graph& graph, Block& block, std::vector<Group> groups,
                           const FusionFacts* facts) {
  // All are written before any is inserted, which takes variables from their producers.
  std::unordered_map<const Node*, Node> launches;
  for (Group& group : groups) {
    const Node* root = group.root.node;
    launches.emplace(root, launch_of(std::move(group), facts));
  }
  for (auto node = block.nodes.begin(); node != block.nodes.end(); ++node) {
    const auto launch = launches.find(&*node);
    if (launch != launches.end()) graph.insert(block, node, std::move(launch->second));
  }
  erase_nodes(block, needs_launch);
}

}  // namespace

void fuse(Graph& graph, const Effects& effects, const Target& target) {
  const FusionFacts facts(graph, effects, target);
  // Backwards, so that a block still finds the leaves of those before it.
  for (auto block = graph.blocks.rbegin(); block != graph.blocks.rend(); ++block) {
    if (std::ranges::none_of((*block)->nodes, needs_launch)) continue;
    replace_with_launches(graph, **block, plan_groups(**block, facts), &facts);
  }
}

void launch_one_by_one(Graph& graph) {
  for (const auto& block : graph.blocks) {
    std::vector<Group> groups;
    for (const Node& node : block->nodes) {
      if (needs_launch(node)) groups.push_back(group_of(node));
    }
    replace_with_launches(graph, *block, std::move(groups), nullptr);
  }
}

}  // namespace braze::passes
