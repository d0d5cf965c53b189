#include <algorithm>

#include "ir/composites.h"
#include "ir/primitives.h"
#include "ir/views.h"
#include "passes/analysis.h"
#include "passes/editing.h"
#include "passes/passes.h"

namespace braze::passes {
namespace {

using namespace ir;

/// A loss's operand, followed back through casts and copies.
struct Source {
  const Node* softmax = nullptr;
  Layout view;                   ///< Of the softmax's result.
  std::vector<DType> roundings;  ///< From the softmax to the loss.
};

std::optional<Source> find_softmax(const Node& loss, const Block& block, const Uses& uses) {
  Source source{.view = loss.view(0)};
  // Another reader would have the log-probabilities stored anyway.
  for (const Var* buffer = loss.view(0).buffer; const Node* node = uses.sole_source(buffer, block);
       buffer = node->view(0).buffer) {
    if (!is_floating(buffer->dtype)) break;
    source.roundings.insert(source.roundings.begin(), buffer->dtype);
    if (node->op == Op::LogSoftmax) {
      source.softmax = node;
      return source;
    }
    if (!is_map(*node, ScalarOp::Cast)) break;
    const std::optional<Layout> view = restride(source.view, buffer->layout, node->view(0));
    if (!view) break;
    source.view = *view;
  }
  return std::nullopt;
}

bool normalises_classes(const Source& source) {
  const int class_dim = source.view.rank() == 1 ? 0 : 1;
  return follows_dim(source.view, class_dim, source.softmax->output()->layout,
                     static_cast<int>(source.softmax->attribute("dim").as_int()));
}

/// The softmax's operand, viewed as the loss views its result.
View logits_of(const Source& source, Builder& builder) {
  const View& x = source.softmax->view(0);
  const Layout& result = source.softmax->output()->layout;
  if (const std::optional<Layout> view = restride(source.view, result, x)) return {*view, x.buffer};
  return {source.view, builder.copy(x, x.dtype(), result).buffer};
}

}  // namespace

void fuse_log_softmax_nll(Graph& graph, const Effects& effects) {
  const Uses uses(graph);
  for (const auto& block : graph.blocks) {
    if (std::ranges::find(block->nodes, Op::NllLoss, &Node::op) == block->nodes.end()) continue;
    const Timeline timeline(*block, effects);
    rewrite_nodes(graph, *block, [&](Node& loss, Builder& builder) -> std::optional<View> {
      if (loss.op != Op::NllLoss) return std::nullopt;
      const std::optional<Source> source = find_softmax(loss, *block, uses);
      if (source && normalises_classes(*source) &&
          !timeline.inputs_may_change(*source->softmax, timeline.position(loss))) {
        make_cross_entropy(loss, logits_of(*source, builder), source->roundings);
      }
      return std::nullopt;
    });
  }
}

}  // namespace braze::passes
