// Instantiates device/product.cuh or device/attention.cuh for a kernel.
#include "codegen/cuda/product.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "codegen/cuda/holes.h"

namespace braze::codegen::cuda {
namespace {

using namespace ir;
using Kind = ExprNode::Kind;

struct Dimensions {
  [[nodiscard]] double batches() const { return static_cast<double>(estimate(batch.extent)); }
  [[nodiscard]] Extents<std::int64_t> estimates() const {
    return {estimate(rows.extent), estimate(columns.extent), estimate(depth.extent)};
  }
  void set(const Extents<int>& tile) {
    rows.tile = tile.rows;
    columns.tile = tile.columns;
    depth.tile = tile.depth;
    depth.current = "step";
  }

  Dimension batch;
  Dimension rows;
  Dimension columns;
  Dimension depth;
};

/// Heads that share their keys and values become more rows, and so read those once.
Dimensions dimensions_of(const Kernel& kernel) {
  const Contraction& product = *kernel.contraction;
  FreeIndices free;
  Axes batch;
  Axes rows;
  for (const Axis& axis : product.batch) {
    const bool is_shared = !free.uses(product.right, axis.index) &&
                           !(kernel.attention && free.uses(kernel.attention->key, axis.index));
    (is_shared ? rows : batch).push_back(axis);
  }
  rows.insert(rows.end(), product.rows.begin(), product.rows.end());
  return {Dimension(batch), Dimension(rows), Dimension({product.column}), Dimension(product.depth)};
}

/// Tensor cores if all factors widen one kind of half, whose products a float32 holds exactly.
Multiplier multiplier_for(std::initializer_list<Expr> factors, const Target& target) {
  const auto source_of = [&](const Expr& factor) {
    return tensor_core_source(factor, target.gpu_architecture);
  };
  const std::optional<DType> half = source_of(*factors.begin());
  const bool agree = std::ranges::count(factors, half, source_of) == std::ssize(factors);
  return {half && agree ? *half : (*factors.begin())->dtype, target.gpu_architecture};
}

KernelSource generate_plain(const Kernel& kernel, const std::string& name, const Target& target) {
  Dimensions dims = dimensions_of(kernel);
  Expr left = kernel.contraction->left;
  Expr right = kernel.contraction->right;
  // Results leave along the columns, so those should be what is adjacent in memory.
  const Sym& stored = kernel.stores.back().offset;
  if (dims.rows.stride_in(stored) < dims.columns.stride_in(stored)) {
    std::swap(dims.rows, dims.columns);
    std::swap(left, right);
  }
  const Multiplier multiplier = multiplier_for({left, right}, target);
  dims.set(tile_product(multiplier, dims.batches(), dims.estimates()));

  HoleWriter writer(kernel, dims.batch, dims.rows, dims.columns, dims.depth.tiles());
  const Factor a(left, multiplier.element, dims.rows, dims.depth);
  const Factor b(right, multiplier.element, dims.columns, dims.depth);
  const TileProduct product(multiplier, a.shape, b.shape, kProductThreads);
  writer.write_load("left", "Left", a);
  writer.write_load("right", "Right", b);
  const int width = writer.write_finish(dims.rows, dims.columns, multiplier.sum());
  writer.write_alias("Product", product.type("Left", "Right"));
  const int bytes =
      std::max(2 * (a.shape.bytes() + b.shape.bytes()), product.bytes_of_sums(product.slab()));
  return writer.finish(name,
                       fmt::format("tiled_product<Product, {}, {}, {}, {}>", kProductThreads,
                                   product.slab(), width, bytes),
                       "left, right, finish", kProductThreads, bytes);
}

Expr minus_infinity(DType dtype) {
  return expr::real(dtype, -std::numeric_limits<double>::infinity());
}

bool holds_product(const Expr& value) {
  bool found = false;
  for_each_part({&value, 1}, [&](const Expr& part) { found |= part->kind == Kind::Product; });
  return found;
}

/// A condition that is false only where `score` is -inf, whatever the query and the key.
Expr visibility_of(const Expr& score) {
  const std::vector<Expr>& operands = score->operands;
  if (score->kind == Kind::Apply && score->op == ScalarOp::Cast &&
      is_floating(operands[0]->dtype)) {
    return visibility_of(operands[0]);
  }
  if (score->kind == Kind::Apply && score->op == ScalarOp::Where && !holds_product(operands[0])) {
    if (operands[2] == minus_infinity(score->dtype)) {
      return expr::apply(ScalarOp::And, {operands[0], visibility_of(operands[1])});
    }
    if (operands[1] == minus_infinity(score->dtype)) {
      return expr::apply(ScalarOp::And,
                         {expr::apply(ScalarOp::Not, {operands[0]}), visibility_of(operands[2])});
    }
  }
  return expr::integer(DType::Bool, 1);
}

/// Whether the stores use the product only after rounding it to `half`.
bool rounds_product(const Kernel& kernel, DType half) {
  bool is_rounded = true;
  for (const Store& store : kernel.stores) {
    is_rounded = is_rounded && store.value->kind != Kind::Product;
    for_each_part({&store.value, 1}, [&](const Expr& part) {
      for (const Expr& operand : part->operands) {
        if (operand->kind == Kind::Product && part->dtype != half) is_rounded = false;
      }
    });
  }
  return is_rounded;
}

/// Attention's two products, for one choice of tiles.
struct AttentionTiles {
  AttentionTiles(const Kernel& kernel, const Multiplier& multiplier, const Dimensions& dims,
                 const Dimension& features)
      : query(kernel.attention->query, multiplier.element, dims.rows, features),
        key(kernel.attention->key, multiplier.element, dims.depth, features),
        value(kernel.contraction->right, multiplier.element, dims.columns, dims.depth),
        weights{multiplier.element, dims.rows.tile, dims.depth.tile},
        scores(multiplier, query.shape, key.shape, kAttentionThreads),
        results(multiplier, weights, value.shape, kAttentionThreads) {}

  [[nodiscard]] int bytes() const {
    const int operands = query.shape.bytes() + std::max(key.shape.bytes(), weights.bytes()) +
                         value.shape.bytes() + scores.bytes_of_sums(weights.outer);
    const int of_rows = weights.outer * static_cast<int>(size_of(scores.multiplier.sum()));
    return std::max(operands, results.bytes_of_sums(results.slab())) +
           std::max(of_rows, kVectorBytes);
  }

  Factor query;
  Factor key;
  Factor value;
  TileShape weights;
  TileProduct scores;
  TileProduct results;
};

KernelSource generate_attention(const Kernel& kernel, const std::string& name,
                                const Target& target) {
  constexpr int kFeatureStep = 16;
  const Attention& attention = *kernel.attention;
  const Expr& score = kernel.contraction->left;
  Multiplier multiplier =
      multiplier_for({attention.query, attention.key, kernel.contraction->right}, target);
  // Tensor cores take the weights as halves, which only a result in halves can afford.
  if (multiplier.uses_tensor_cores() && !rounds_product(kernel, multiplier.element)) {
    multiplier.element = score->dtype;
  }
  Dimensions dims = dimensions_of(kernel);
  Dimension features(attention.features);
  features.tile =
      static_cast<int>(ceil_div(features.extent, kFeatureStep).constant()) * kFeatureStep;
  Extents<int> tile = tile_attention(multiplier, dims.batches(), dims.estimates(), features.tile);
  dims.set(tile);
  while (AttentionTiles(kernel, multiplier, dims, features).bytes() > kMostSharedBytes) {
    tile = shrunk(tile, multiplier);
    dims.set(tile);
  }

  HoleWriter writer(kernel, dims.batch, dims.rows, dims.columns, dims.depth.tiles());
  const AttentionTiles tiles(kernel, multiplier, dims, features);
  const Expr visibility = visibility_of(score);
  writer.write_load("query", "Queries", tiles.query);
  writer.write_load("key", "Keys", tiles.key);
  writer.write_load("value", "Values", tiles.value);
  writer.write_element("is_visible", visibility, expr::integer(DType::Bool, 0), dims.rows,
                       dims.depth);
  writer.write_element("score", score, minus_infinity(score->dtype), dims.rows, dims.depth,
                       expr::product(score->dtype));
  const int width = writer.write_finish(dims.rows, dims.columns, multiplier.sum());
  writer.write_alias("Scores", tiles.scores.type("Queries", "Keys"));
  writer.write_alias("Results", tiles.results.type(tiles.weights.type(), "Values"));
  return writer.finish(
      name,
      fmt::format("tiled_attention<Scores, Results, {}, {}, {}, {}, {}, {}>", kAttentionThreads,
                  tiles.results.slab(), width, tiles.bytes(), visibility->kind != Kind::Constant,
                  attention.zeroes_hidden_rows),
      "query, key, value, is_visible, score, finish", kAttentionThreads, tiles.bytes());
}

}  // namespace

KernelSource generate_product(const Kernel& kernel, const std::string& name, const Target& target) {
  return (kernel.attention ? generate_attention : generate_plain)(kernel, name, target);
}

}  // namespace braze::codegen::cuda
