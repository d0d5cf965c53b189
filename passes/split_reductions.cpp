#include <algorithm>
#include <limits>

#include "ir/primitives.h"
#include "ir/views.h"
#include "passes/editing.h"
#include "passes/fusion_plan.h"
#include "passes/passes.h"

namespace braze::passes {
namespace {

using namespace ir;

/// The number of partial results is about this, within a factor of 4.
constexpr std::int64_t kParts = 64;

/// What pads the last part.
std::optional<Operand> identity_of(ReduceOp op, DType dtype) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (op == ReduceOp::Sum || op == ReduceOp::Prod) return Sym(op == ReduceOp::Sum ? 0 : 1);
  if (!is_floating(dtype)) return std::nullopt;
  return Value(op == ReduceOp::Max ? -kInfinity : kInfinity);
}

std::int64_t count_parts(std::int64_t size) {
  for (std::int64_t step = 0; step <= 3 * kParts; ++step) {
    if (size % (kParts + step) == 0) return kParts + step;
    if (kParts - step >= kParts / 4 && size % (kParts - step) == 0) return kParts - step;
  }
  return kParts;
}

/// `x` with `dim` cut in two: the parts, then their elements.
std::optional<View> cut(View x, int dim, ReduceOp op, Builder& builder) {
  if (!x.sizes[dim].is_constant()) return std::nullopt;
  const std::int64_t parts = count_parts(x.sizes[dim].constant());
  const Sym length = ceil_div(x.sizes[dim], parts);
  if (length * parts != x.sizes[dim]) {
    const std::optional<Operand> identity = identity_of(op, x.dtype());
    if (!identity) return std::nullopt;
    Syms after(x.sizes.size());
    after[dim] = length * parts - x.sizes[dim];
    x = builder.pad(x, Syms(after.size()), after, *identity);
  }
  x = repeated(x, dim, parts);
  x.strides[dim] = x.strides[dim + 1] * length;
  x.sizes[dim + 1] = length;
  return x;
}

std::optional<View> split(const Node& node, Builder& builder) {
  if (node.op != Op::Reduce) return std::nullopt;
  const ReduceOp op = reduce_op_of(node);
  const Layout& result = node.output()->layout;
  if (op == ReduceOp::ArgMax || op == ReduceOp::ArgMin || count_of(result.sizes) >= kEnoughTasks ||
      count_of(node.view(0).sizes) <= kSerialWork || node.view(0).numel() == 0) {
    return std::nullopt;
  }
  // The reduced dimensions as they lie in memory. The first few of them number the parts.
  const int kept = result.rank();
  std::vector<int> order = node.view(0).order();
  const auto reduced = std::ranges::stable_partition(order, [&](int dim) { return dim < kept; });
  std::sort(order.begin(), reduced.begin());
  std::optional<View> x = permuted(node.view(0), order);
  int last = kept;
  while (4 * count_of(std::span(x->sizes).first(last + 1)) < kParts) ++last;
  const bool is_short = estimate(x->sizes[last]) <= 4 * kParts;
  if (!is_short) x = cut(*x, last, op, builder);
  if (!x) return std::nullopt;
  const View partial = builder.reduce(op, *x, x->rank() - last - 1);
  return builder.reduce(op, partial, partial.rank() - kept);
}

}  // namespace

void split_reductions(Graph& graph) {
  for (const auto& block : graph.blocks) rewrite_nodes(graph, *block, split);
}

}  // namespace braze::passes
