#include <array>

#include "ir/products.h"
#include "ir/views.h"
#include "passes/analysis.h"
#include "passes/editing.h"
#include "passes/passes.h"

namespace braze::passes {
namespace {

using namespace ir;

/// `make` of each element of `x` once, however often its batch repeats it.
View once_each(View x, const std::function<View(const View&)>& make) {
  const View whole = x;
  const auto repeats = [&](int dim) { return dim + 2 < x.rank() && whole.strides[dim] == 0; };
  for (int dim = 0; dim < x.rank(); ++dim) {
    if (repeats(dim)) x.sizes[dim] = min(x.sizes[dim], 1);
  }
  View result = make(x);
  for (int dim = 0; dim < x.rank(); ++dim) {
    if (!repeats(dim)) continue;
    result.sizes[dim] = whole.sizes[dim];
    result.strides[dim] = 0;
  }
  return result;
}

/// A tile broadcasts its left operand from memory, where converting it would cost as much as the
/// sums.
void widen_left(Node& product, Builder& builder, const Constants& constants, const Target& target) {
  const bool has_rows = loops_of(product).rows.front().extent != 1;
  if (has_rows && suits_contraction(product, constants.contains(product.view(1).buffer), target)) {
    product.inputs[0] =
        once_each(product.view(0), [&](const View& x) { return builder.copy(x, DType::Float32); });
  }
}

std::optional<DType> dtype_before_cast(const View& x, const Effects& effects) {
  const Node* producer = x.buffer->producer;
  const bool is_cast = producer != nullptr && is_map(*producer, ScalarOp::Cast);
  return is_cast && !effects.is_mutable(x.buffer) ? std::optional(producer->view(0).dtype())
                                                  : std::nullopt;
}

View number_like(const View& x, std::int64_t value, Builder& builder) {
  return broadcast(builder.full(x.dtype(), {}, Sym(value)), x.sizes);
}

/// With zeros at the end of the depth, `from_end` dimensions before the last, to fill a dot.
View as_bytes(const View& x, DType dtype, int from_end, Builder& builder) {
  const View bytes = builder.copy(x, dtype, Layout::contiguous(x.sizes));
  Syms after(x.rank());
  after.rbegin()[from_end] = mod(-x.sizes.rbegin()[from_end], kBytesOfDot);
  if (after.rbegin()[from_end] == 0) return bytes;
  return builder.pad(bytes, Syms(x.rank()), after, Sym(0));
}

std::optional<View> multiply_bytes(const Node& node, Builder& builder, const Effects& effects) {
  constexpr std::int64_t kSignedShift = 128;
  const View& a = node.view(0);
  const View& b = node.view(1);
  const std::optional<DType> left = dtype_before_cast(a, effects);
  if (dtype_before_cast(b, effects) != DType::Int8 ||
      (left != DType::UInt8 && left != DType::Int8) || !a.sizes.back().is_constant() ||
      a.numel() == 0 || known_le(b.sizes.back(), 2)) {
    return std::nullopt;
  }
  const auto shifted = [&](const View& x) {
    if (left == DType::UInt8) return x;
    return builder.map(ScalarOp::Add, std::array{x, number_like(x, kSignedShift, builder)});
  };
  const View sums = builder.matmul(
      once_each(a, [&](const View& x) { return as_bytes(shifted(x), DType::UInt8, 0, builder); }),
      once_each(b, [&](const View& x) { return as_bytes(x, DType::Int8, 1, builder); }));
  if (left == DType::UInt8) return sums;
  View excess = once_each(b, [&](const View& x) {
    const View total = builder.reduce(ReduceOp::Sum, moved_dim(x, x.rank() - 2, x.rank() - 1), 1);
    const View shift = number_like(total, kSignedShift, builder);
    return repeated(builder.map(ScalarOp::Mul, std::array{total, shift}), x.rank() - 2, 1);
  });
  excess.sizes = sums.sizes;
  excess.strides[excess.rank() - 2] = 0;
  const View result = builder.map(ScalarOp::Sub, std::array{sums, excess});
  return builder.copy(result, DType::Int32, node.output()->layout);
}

}  // namespace

void narrow_products(Graph& graph, const Effects& effects, const Target& target) {
  const Constants constants(graph, effects);
  for (const auto& block : graph.blocks) {
    rewrite_nodes(graph, *block, [&](Node& node, Builder& builder) -> std::optional<View> {
      if (!is_product(node.op)) return std::nullopt;
      const DType dtype = node.output()->dtype;
      if (is_half(dtype)) widen_left(node, builder, constants, target);
      if (node.op != Op::MatMul || dtype != DType::Int32) return std::nullopt;
      return multiply_bytes(node, builder, effects);
    });
  }
}

}  // namespace braze::passes
