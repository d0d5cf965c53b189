#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "ir/expr.h"
#include "ir/graph.h"

namespace braze::ir {

struct ConvolutionOptions {
  Shape stride;
  Shape padding;  ///< On both sides.
  Shape dilation;
  std::int64_t groups = 1;
};

enum class Reduction : std::uint8_t { None, Mean, Sum };

/// Adds nodes to a graph. Its callers have checked, promoted and broadcast the operands.
/// A result is contiguous, except where noted. Each operation is defined beside its meaning, in
/// primitives.cpp, products.cpp or composites.cpp.
class Builder {
 public:
  /// Inserts before `position`.
  Builder(Graph& graph, Block& block, std::list<Node>::iterator position, Origin origin);

  Node& add(Op op, std::vector<Operand> inputs, std::vector<Var*> outputs = {},
            std::map<std::string, Value> attributes = {});

  /// `value` is a bool, an int or a float, which is converted to `dtype`.
  View full(DType dtype, const Syms& sizes, const Operand& value);
  /// The int64s 0, 1, ..., size - 1.
  View iota(const Sym& size);
  /// The operands have the same sizes. The result has the strides that PyTorch would give it.
  /// An integer Div or Rem by zero is a fault.
  View map(ScalarOp op, std::span<const View> operands);
  /// A copy as `dtype`: with the strides that `map` would give, or in `layout`, which is dense.
  View copy(const View& x, DType dtype, const std::optional<Layout>& layout = std::nullopt);
  /// Reduces the last `count` dimensions away. Not for halves.
  View reduce(ReduceOp op, const View& x, int count);
  View cat(std::span<const View> parts, int dim);
  /// `before` and `after` hold a count, never negative, for each dimension.
  View pad(const View& x, const Syms& before, const Syms& after, const Operand& value);
  /// result[i..., j...] is x[indices[0][i...], ..., indices[k][i...], j...]. The indices are int64
  /// and have the same sizes. One out of range is a fault; with `wrap`, -1 is the last.
  View gather(const View& x, std::span<const View> indices, bool wrap);
  /// [batch..., m, k] by [batch..., k, n], of any one dtype. Halves are summed as float32.
  View matmul(const View& a, const View& b);
  /// [n, c, spatial...] by [out, c / groups, window...], for 1 to 3 spatial dimensions.
  View convolution(const View& x, const View& weight, const ConvolutionOptions& options);

  /// Writes `source` into `target`, of the same sizes and dtype, as if it were read whole first.
  void store(const View& target, const View& source);
  /// The converse of `gather`: sets, or adds to, each element named, in row-major order.
  void scatter(const View& target, std::span<const View> indices, const View& source, bool wrap,
               bool accumulate);

  // Composites stay whole until the rewrites have seen them. Halves are computed as float32.

  /// With running statistics, over dimension 1. The other operands are vectors of any float dtype.
  /// The result has the strides that `map` would give.
  View batch_norm(const View& x, const View& mean, const View& variance, const View& weight,
                  const View& bias, double epsilon);
  View log_softmax(const View& x, int dim);
  /// `x` is [c] or [n, c, d...], and the int64 `target` [] or [n, d...].
  View nll_loss(const View& x, const View& target, const std::optional<View>& weight,
                Reduction reduction, const Sym& ignore_index);

 private:
  /// Adds a node that makes one buffer.
  View make(Op op, std::vector<Operand> inputs, DType dtype, Layout layout,
            std::map<std::string, Value> attributes = {});

  Graph& graph_;
  Block& block_;
  std::list<Node>::iterator position_;
  Origin origin_;
};

}  // namespace braze::ir
