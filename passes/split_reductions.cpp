#include <algorithm>
#include <numeric>

#include "ir/primitives.h"
#include "ir/scalar.h"
#include "ir/views.h"
#include "passes/editing.h"
#include "passes/estimates.h"
#include "passes/passes.h"

namespace braze::passes {
namespace {

using namespace ir;

/// On a CPU, the number of partial results is about this, within a factor of 4.
constexpr std::int64_t kParts = 64;
constexpr double kFewestRowsOfABand = 16;
/// On a GPU it is about what gives this many blocks, if they still have `kBlockWork` each.
constexpr double kBlocks = 512;
constexpr double kBlockWork = 1 << 13;
/// The parts of a GPU start at multiples of this, so that they can be read in vectors.
constexpr int kVector = 8;

/// How many parts each result of `node` should have on a GPU, or 0 for no split.
std::int64_t parts_for_gpu(const Node& node) {
  const View& x = node.view(0);
  const Layout& result = node.output()->layout;
  // A size that comes later may be too much for one block, and another launch costs little.
  if (result.numel() == 1 && !x.numel().is_constant() && x.numel().range().high > kSerialWork) {
    return static_cast<std::int64_t>(kEnoughBlocks);
  }
  const double blocks = count_of(result.sizes) / results_per_block(node);
  const double work = count_of(x.sizes);
  if (fills_gpu(blocks, work)) return 0;
  return static_cast<std::int64_t>(std::min(kBlocks, work / kBlockWork) / blocks);
}

std::int64_t parts_for_cpu(const Node& node) {
  const double work = count_of(node.view(0).sizes);
  if (work <= kSerialWork || finds_position(reduce_op_of(node))) return 0;
  const double results = count_of(node.output()->layout.sizes);
  if (results < kEnoughTasks) return kParts;
  // Results that are neighbours in memory share vectors. Tall columns are cut into bands, each of
  // which is then read from one stretch of memory, by one thread.
  const bool has_tall_columns = results_per_block(node) > 1 && node.output()->layout.rank() <= 2 &&
                                work > results * kParts * kFewestRowsOfABand;
  return has_tall_columns ? kParts : 0;
}

/// What pads the last part.
Operand padding_for(ReduceOp op, DType dtype) {
  const Number identity = identity_of(op, dtype);
  return is_floating(dtype) ? Value(identity.real) : Value(identity.integer);
}

/// A divisor of `size` near `parts`, if there is one.
std::int64_t count_parts(std::int64_t size, std::int64_t parts) {
  for (std::int64_t step = 0; step <= 3 * parts; ++step) {
    if (size % (parts + step) == 0) return parts + step;
    if (parts - step >= std::max<std::int64_t>(parts / 4, 2) && size % (parts - step) == 0) {
      return parts - step;
    }
  }
  return parts;
}

class Splitter {
 public:
  Splitter(const Node& node, Builder& builder, const Target& target)
      : node_(node),
        builder_(builder),
        is_gpu_(target.is_gpu()),
        op_(reduce_op_of(node)),
        kept_(node.output()->layout.rank()) {}

  std::optional<View> run() {
    const std::int64_t parts = is_gpu_ ? parts_for_gpu(node_) : parts_for_cpu(node_);
    if (parts < 2 || node_.view(0).numel() == 0) return std::nullopt;
    if (!finds_position(op_)) return combine(parts);
    if (node_.view(0).rank() != kept_ + 1) return std::nullopt;
    return locate(cut(node_.view(0), kept_, parts));
  }

 private:
  /// `x` with `dim` cut in two: about `parts` parts, then their elements.
  View cut(View x, int dim, std::int64_t parts) {
    const Sym size = x.sizes[dim];
    const bool is_innermost = is_gpu_ && x.strides[dim] == 1;
    const int unit = is_innermost && (!size.is_constant() || mod(size, kVector) == 0) ? kVector : 1;
    if (size.is_constant()) parts = count_parts(size.constant() / unit, parts);
    const Sym length = ceil_div(size, parts * unit) * unit;
    if (length * parts != size) {
      Syms after(x.sizes.size());
      after[dim] = length * parts - size;
      x = builder_.pad(x, Syms(after.size()), after, padding_for(op_, x.dtype()));
    }
    x = repeated(x, dim, parts);
    x.strides[dim] = x.strides[dim + 1] * length;
    x.sizes[dim + 1] = length;
    return x;
  }

  std::optional<View> combine(std::int64_t parts) {
    // The reduced dimensions as they lie in memory. The first few of them number the parts.
    std::vector<int> order = node_.view(0).order();
    const auto reduced = std::ranges::stable_partition(order, [&](int dim) { return dim < kept_; });
    std::sort(order.begin(), reduced.begin());
    View x = permuted(node_.view(0), order);
    const int first = is_gpu_ ? kept_ : 0;
    const auto count_before = [&](int dim) {
      return static_cast<std::int64_t>(count_of(std::span(x.sizes).first(dim).subspan(first)));
    };
    int last = kept_;
    while (last + 1 < x.rank() && 4 * count_before(last + 1) < parts) ++last;
    if (is_gpu_) parts = std::max<std::int64_t>(parts / count_before(last), 2);
    if (last + 1 == x.rank() || estimate(x.sizes[last]) > 4 * parts) {
      if (!is_gpu_ && !x.sizes[last].is_constant()) return std::nullopt;
      x = cut(x, last, parts);
    }
    View partial = builder_.reduce(op_, x, x.rank() - last - 1);
    if (!is_gpu_) partial = as_tasks(partial.buffer);
    return builder_.reduce(op_, partial, partial.rank() - kept_);
  }

  /// Keeps partial results from being fused away, with those of each part together in memory.
  [[nodiscard]] View as_tasks(Var* partial) const {
    partial->producer->attributes[kIsPartial] = true;
    std::vector<int> order(partial->layout.rank());
    std::iota(order.begin(), order.end(), 0);
    std::rotate(order.begin(), order.begin() + kept_, order.end());
    partial->layout = Layout::dense(partial->layout.sizes, order);
    return View::of(partial);
  }

  /// The position of the extreme within the first part that holds it.
  View locate(const View& x) {
    const ReduceOp extreme = op_ == ReduceOp::ArgMax ? ReduceOp::Max : ReduceOp::Min;
    const View extremes = builder_.reduce(extreme, x, 1);
    const View positions = builder_.reduce(op_, x, 1);
    const Syms& sizes = positions.sizes;
    const View winner = repeated(builder_.reduce(op_, extremes, 1), kept_, sizes.back());
    const View part = spread(builder_.iota(sizes.back()), sizes, kept_);
    const auto full = [&](const Sym& value) { return builder_.full(DType::Int64, sizes, value); };
    const auto map = [&](ScalarOp op, const std::vector<View>& of) { return builder_.map(op, of); };
    const View found = map(ScalarOp::MulAdd, {part, full(x.sizes.back()), positions});
    const View only = map(ScalarOp::Where, {map(ScalarOp::Eq, {part, winner}), found, full(0)});
    return builder_.reduce(ReduceOp::Sum, only, 1);
  }

  const Node& node_;
  Builder& builder_;
  bool is_gpu_;
  ReduceOp op_;
  int kept_;
};

}  // namespace

void split_reductions(Graph& graph, const Target& target) {
  const auto split = [&](const Node& node, Builder& builder) {
    return node.op == Op::Reduce ? Splitter(node, builder, target).run() : std::nullopt;
  };
  for (const auto& block : graph.blocks) rewrite_nodes(graph, *block, split);
}

}  // namespace braze::passes
