#include <algorithm>

#include "passes/editing.h"
#include "passes/passes.h"

namespace braze::passes {
namespace {

using namespace ir;

constexpr std::size_t kMostParts = 32;

std::optional<View> split(const Node& node, Builder& builder) {
  if (node.op != Op::Cat || node.inputs.size() <= kMostParts) return std::nullopt;
  const int dim = static_cast<int>(node.attribute("dim").as_int());
  std::vector<View> parts;
  for (const Operand& input : node.inputs) parts.push_back(std::get<View>(input));
  while (parts.size() > 1) {
    std::vector<View> joined;
    for (std::span<const View> rest = parts; !rest.empty();) {
      const std::size_t count = std::min(rest.size(), kMostParts);
      joined.push_back(builder.cat(rest.first(count), dim));
      rest = rest.subspan(count);
    }
    parts = std::move(joined);
  }
  return parts.front();
}

}  // namespace

void split_concatenations(Graph& graph) {
  for (const auto& block : graph.blocks) rewrite_nodes(graph, *block, split);
}

}  // namespace braze::passes
