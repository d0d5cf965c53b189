#include <algorithm>

#include "ir/composites.h"
#include "ir/products.h"
#include "ir/views.h"
#include "passes/analysis.h"
#include "passes/editing.h"
#include "passes/passes.h"

namespace braze::passes {
namespace {

using namespace ir;

/// batch_norm(product) or batch_norm(product + bias), with any views in between.
struct Match {
  const Node* product = nullptr;
  const Node* sum = nullptr;
  View addend;  ///< The product, as `sum` views it.
  View bias;    ///< A vector.
};

int channel_dim(const Node& product) { return product.op == Op::MatMul ? 1 : 0; }

/// `view` as a vector along `dim`, if it repeats along the others.
std::optional<View> as_vector(const View& view, int dim) {
  for (int other = 0; other < view.rank(); ++other) {
    if (other != dim && view.sizes[other] != 1 && view.strides[other] != 0) return std::nullopt;
  }
  return View{{{view.sizes[dim]}, {view.strides[dim]}, view.offset}, view.buffer};
}

class Matcher {
 public:
  Matcher(const Block& block, const Uses& uses, const Constants& constants)
      : block_(block), uses_(uses), constants_(constants) {}

  [[nodiscard]] std::optional<Match> match(const Node& norm) const {
    // Scaled weights would be rounded to half precision again.
    if (norm.op != Op::BatchNorm || is_half(norm.output()->dtype)) return std::nullopt;
    for (std::size_t i = 1; i < norm.inputs.size(); ++i) {
      if (!constants_.contains(norm.view(i).buffer)) return std::nullopt;
    }
    const View& x = norm.view(0);
    if (const Node* product = product_behind(x, 1)) return Match{product};
    const Node* sum = uses_.sole_source(x.buffer, block_);
    if (sum == nullptr || !is_map(*sum, ScalarOp::Add)) return std::nullopt;
    for (int dim = 0; dim < x.buffer->layout.rank(); ++dim) {
      if (!follows_dim(x, 1, x.buffer->layout, dim)) continue;
      for (const int side : {0, 1}) {
        const Node* product = product_behind(sum->view(side), dim);
        const std::optional<View> bias = as_vector(sum->view(1 - side), dim);
        if (product != nullptr && bias && constants_.contains(bias->buffer)) {
          return Match{product, sum, sum->view(side), *bias};
        }
      }
    }
    return std::nullopt;
  }

 private:
  /// The product with constant weights whose channels run along `dim` of its only reader's `view`.
  [[nodiscard]] const Node* product_behind(const View& view, int dim) const {
    const Node* node = uses_.sole_source(view.buffer, block_);
    if (node == nullptr || !is_product(node->op)) return nullptr;
    if (node->op == Op::MatMul && node->view(1).rank() != 2) return nullptr;
    const bool fits =
        constants_.contains(node->view(1).buffer) && follows_dim(view, dim, view.buffer->layout, 1);
    return fits ? node : nullptr;
  }

  const Block& block_;
  const Uses& uses_;
  const Constants& constants_;
};

View fold(const Node& norm, const Match& match, Builder& builder) {
  const auto map = [&](ScalarOp op, std::initializer_list<View> operands) {
    return builder.map(op, operands);
  };
  auto [scale, shift] = affine_of(norm, builder);
  const Node& product = *match.product;
  const View& weight = product.view(1);
  const View scaled =
      map(ScalarOp::Mul, {weight, spread(scale, weight.sizes, channel_dim(product))});
  View x = norm.view(0);
  x.buffer =
      (product.op == Op::MatMul ? builder.matmul(product.view(0), scaled)
                                : builder.convolution(product.view(0), scaled, options_of(product)))
          .buffer;
  x.buffer->layout = product.output()->layout;
  if (match.sum != nullptr) {
    shift = map(ScalarOp::MulAdd, {match.bias, scale, shift});
    x.buffer =
        builder.copy({match.addend, x.buffer}, x.dtype(), match.sum->output()->layout).buffer;
  }
  return map(ScalarOp::Add, {x, spread(shift, x.sizes, 1)});
}

}  // namespace

void fold_batch_norm(Graph& graph, const Effects& effects) {
  const Uses uses(graph);
  const Constants constants(graph, effects);
  for (const auto& block : graph.blocks) {
    if (std::ranges::find(block->nodes, Op::BatchNorm, &Node::op) == block->nodes.end()) continue;
    const Timeline timeline(*block, effects);
    const Matcher matcher(*block, uses, constants);
    rewrite_nodes(graph, *block, [&](Node& norm, Builder& builder) -> std::optional<View> {
      const std::optional<Match> match = matcher.match(norm);
      if (!match || timeline.inputs_may_change(*match->product, timeline.position(norm))) {
        return std::nullopt;
      }
      return fold(norm, *match, builder);
    });
  }
}

}  // namespace braze::passes
