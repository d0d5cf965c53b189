#pragma once

#include <optional>
#include <vector>

#include "ir/builder.h"

/// Operations that rewrites look for by name, and their definitions in primitives.
namespace braze::ir {

bool is_composite(Op op);

/// Builds the primitives that `node` stands for. The result is all of the last one's buffer.
View expand(const Node& node, Builder& builder);

/// A batch norm is `x * scale + shift`, with a vector of each along dimension 1.
struct Affine {
  View scale;
  View shift;
};
Affine affine_of(const Node& batch_norm, Builder& builder);

/// Makes `loss`, an NllLoss, take the log-softmax of `logits` itself. The log-probabilities are
/// rounded to each of `roundings` in turn, the last of which is the loss's dtype.
void make_cross_entropy(Node& loss, const View& logits, const std::vector<DType>& roundings);

}  // namespace braze::ir
