#include <algorithm>
#include <numeric>
#include <unordered_set>

#include "ir/products.h"
#include "ir/views.h"
#include "passes/analysis.h"
#include "passes/editing.h"
#include "passes/estimates.h"
#include "passes/passes.h"

namespace braze::passes {
namespace {

using namespace ir;

/// An input with fewer elements stays in the cache, however its channels lie.
constexpr double kCachedElements = 1 << 14;

/// The dimensions in order, but with `dim` innermost.
std::vector<int> order_ending_in(int dim, int rank) {
  std::vector<int> order(rank);
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin() + dim, order.begin() + dim + 1, order.end());
  return order;
}

Layout channels_last(const Syms& sizes) {
  return Layout::dense(sizes, order_ending_in(1, static_cast<int>(sizes.size())));
}

bool is_broadcast(const View& view) {
  for (int dim = 0; dim < view.rank(); ++dim) {
    if (view.strides[dim] == 0 && view.sizes[dim] != 1) return true;
  }
  return false;
}

class LayoutChooser {
 public:
  LayoutChooser(const Graph& graph, const Effects& effects, const Target& target)
      : effects_(effects), target_(target), uses_(graph), constants_(graph, effects) {}

  void visit(Node& node, Builder& builder) {
    if (node.op == Op::Convolution &&
        (target_.is_gpu() ? prepare_for_gpu(node, builder) : prepare_contraction(node, builder))) {
      lay_out(node.output(), order_ending_in(1, node.view(0).rank()));
    } else if (const View* leader = leader_of(node)) {
      std::vector<int> order = leader->order();
      std::erase_if(order, [&](int dim) { return dim >= node.output()->layout.rank(); });
      lay_out(node.output(), order);
      if (node.op == Op::Convolution) prepare_depthwise(node, builder);
    }
  }

 private:
  /// Makes the input a plain load with adjacent channels, unless this is no contraction.
  bool prepare_contraction(Node& convolution, Builder& builder) const {
    const ConvolutionOptions options = options_of(convolution);
    const bool is_padded = has_padding(convolution);
    ConvolutionOptions unpadded = options;
    std::ranges::fill(unpadded.padding, 0);
    set_options(convolution, unpadded);
    if (!suits_contraction(convolution, constants_.contains(convolution.view(1).buffer), target_)) {
      set_options(convolution, options);
      return false;
    }
    const View x = convolution.view(0);
    if (is_padded) {
      Syms counts(2);
      counts.insert(counts.end(), options.padding.begin(), options.padding.end());
      Var* padded = builder.pad(x, counts, counts, Sym(0)).buffer;
      padded->layout = channels_last(padded->layout.sizes);
      convolution.inputs[0] = View::of(padded);
    } else if (x.sizes[1] != 1 && x.strides[1] != 1 && count_of(x.sizes) > kCachedElements) {
      convolution.inputs[0] = builder.copy(x, x.dtype(), channels_last(x.sizes));
    }
    return true;
  }

  /// A GPU pads as it loads, and takes the input as it lies. Constant weights follow the depth.
  bool prepare_for_gpu(Node& convolution, Builder& builder) const {
    const View weight = convolution.view(1);
    const bool is_constant = constants_.contains(weight.buffer);
    if (!suits_contraction(convolution, is_constant, target_)) return false;
    if (is_constant && !moved_dim(weight, 1, weight.rank() - 1).is_contiguous()) {
      convolution.inputs[1] = builder.copy(weight, weight.dtype(), channels_last(weight.sizes));
    }
    return true;
  }

  /// Vectors run along the channels, so constant weights should too.
  void prepare_depthwise(Node& convolution, Builder& builder) const {
    const View weight = convolution.view(1);
    if (convolution.output()->layout.strides[1] != 1 || !constants_.contains(weight.buffer)) return;
    const Layout layout = Layout::dense(weight.sizes, order_ending_in(0, weight.rank()));
    convolution.inputs[1] = builder.copy(weight, weight.dtype(), layout);
  }

  /// The operand, itself following a convolution, whose order in memory the result should take.
  [[nodiscard]] const View* leader_of(const Node& node) const {
    if (node.op != Op::Map && node.op != Op::Pad && node.op != Op::Cat && node.op != Op::Reduce &&
        node.op != Op::Convolution) {
      return nullptr;
    }
    for (const Operand& input : node.inputs) {
      const auto* view = std::get_if<View>(&input);
      if (view != nullptr && chosen_.contains(view->buffer) && !is_broadcast(*view)) return view;
      if (node.op == Op::Convolution) break;
    }
    return nullptr;
  }

  /// Does nothing unless every reader can follow.
  void lay_out(Var* buffer, std::span<const int> order) {
    if (effects_.escapes(buffer) || effects_.is_mutable(buffer)) return;
    const Layout layout = Layout::dense(buffer->layout.sizes, order);
    std::vector<std::pair<View*, Layout>> changes;
    for (const Uses::Use& use : uses_.of(buffer)) {
      // A builtin could show the strides.
      if (!is_primitive(use.node->op) && !is_write(use.node->op) && use.node->op != Op::Item) {
        return;
      }
      for (Operand& input : use.node->inputs) {
        if (buffer_of(input) != buffer) continue;
        View& view = std::get<View>(input);
        std::optional<Layout> moved = restride(view, buffer->layout, layout);
        if (!moved) return;
        changes.emplace_back(&view, *std::move(moved));
      }
    }
    for (auto& [view, moved] : changes) *view = {std::move(moved), buffer};
    buffer->layout = layout;
    chosen_.insert(buffer);
  }

  const Effects& effects_;
  const Target& target_;
  const Uses uses_;
  const Constants constants_;
  std::unordered_set<const Var*> chosen_;
};

}  // namespace

void choose_layouts(Graph& graph, const Effects& effects, const Target& target) {
  LayoutChooser chooser(graph, effects, target);
  for (const auto& block : graph.blocks) {
    rewrite_nodes(graph, *block, [&](Node& node, Builder& builder) -> std::optional<View> {
      chooser.visit(node, builder);
      return std::nullopt;
    });
  }
}

}  // namespace braze::passes
