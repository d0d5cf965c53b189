#include <algorithm>

#include "ir/primitives.h"
#include "ir/views.h"
#include "passes/editing.h"
#include "passes/estimates.h"
#include "passes/passes.h"

namespace braze::passes {
namespace {

using namespace ir;

/// A block takes about this many results at the least, and a large GPU wants this many blocks.
constexpr double kBlockResults = 256;
constexpr double kWantedBlocks = 256;
/// Anything less does not repay a second launch.
constexpr std::int64_t kShortestPart = 1024;
constexpr std::int64_t kFewestParts = 8;
/// Parts start where 16-byte loads can.
constexpr std::int64_t kAlignment = 8;

View narrowed(View x, int dim, std::int64_t start, std::int64_t length) {
  x.offset += x.strides[dim] * start;
  x.sizes[dim] = length;
  return x;
}

/// With the start of `dim` cut into parts, which a new first dimension counts.
View in_parts(const View& x, int dim, std::int64_t parts, std::int64_t length) {
  View cut = repeated(narrowed(x, dim, 0, length), 0, parts);
  cut.strides[0] = x.strides[dim] * length;
  return cut;
}

std::optional<View> split(const Node& node, Builder& builder) {
  if (node.op != Op::MatMul || !node.view(0).sizes.back().is_constant()) return std::nullopt;
  const DType dtype = node.output()->dtype;
  const std::int64_t depth = node.view(0).sizes.back().constant();
  const double blocks = std::max(1.0, count_of(node.output()->layout.sizes) / kBlockResults);
  const std::int64_t parts =
      std::min(depth / kShortestPart, static_cast<std::int64_t>(kWantedBlocks / blocks));
  if (parts < kFewestParts || !is_floating(dtype) || node.output()->layout.numel() == 0) {
    return std::nullopt;
  }
  // Partial sums of halves must not be rounded.
  const auto wide = [&](const View& x) {
    return is_half(dtype) ? builder.copy(x, DType::Float32) : x;
  };
  const View a = wide(node.view(0));
  const View b = wide(node.view(1));
  const int last = a.rank() - 1;
  const std::int64_t length = depth / parts / kAlignment * kAlignment;
  const View partial =
      builder.matmul(in_parts(a, last, parts, length), in_parts(b, last - 1, parts, length));
  View sum = builder.reduce(ReduceOp::Sum, moved_dim(partial, 0, last + 1), 1);
  if (const std::int64_t done = parts * length; done < depth) {
    const View rest = builder.matmul(narrowed(a, last, done, depth - done),
                                     narrowed(b, last - 1, done, depth - done));
    sum = builder.map(ScalarOp::Add, std::array{sum, rest});
  }
  return is_half(dtype) ? builder.copy(sum, dtype) : sum;
}

}  // namespace

void split_products(Graph& graph) {
  for (const auto& block : graph.blocks) rewrite_nodes(graph, *block, split);
}

}  // namespace braze::passes
