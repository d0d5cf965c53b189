#include "ir/products.h"

#include <algorithm>
#include <limits>

#include "runtime/fail.h"

namespace braze::ir {
namespace {

/// Below this depth, packing an operand on every call costs as much as the product.
constexpr std::int64_t kLeastPackedDepth = 5;
/// A GPU gives each matrix of a batch a block of threads, which less than this leaves idle.
constexpr double kLeastBlockResults = 16;
constexpr double kLeastBlockDepth = 8;
constexpr double kLeastBlockWork = 4096;

Value to_value(const Shape& shape) { return Tuple{{shape.begin(), shape.end()}}; }

Shape to_shape(const Value& tuple) {
  Shape shape;
  for (const Value& item : tuple.as_tuple().items) shape.push_back(item.as_int());
  return shape;
}

struct FactorIndices {
  Syms left;
  Syms right;
};

/// Appends an axis, unless it would need no loop, and gives its index.
Sym add_axis(Axes& axes, int& next_id, const Sym& extent) {
  return extent == 1 ? Sym(0) : axes.emplace_back(next_id++, extent).index;
}

}  // namespace

// matmul(a, b)[batch..., i, j] is the sum over k of a[batch..., i, k] * b[batch..., k, j]. Factors
// are first cast to the dtype of the sum: passes may give a product of halves one in float32, and
// make an int32 product of uint8s and int8s, whose depth is a multiple of `kBytesOfDot`.

View Builder::matmul(const View& a, const View& b) {
  BRAZE_ASSERT(a.rank() >= 2 && a.rank() == b.rank());
  const bool are_bytes = a.dtype() == DType::UInt8 && b.dtype() == DType::Int8;
  BRAZE_ASSERT(are_bytes || a.dtype() == b.dtype());
  Syms sizes = a.sizes;
  sizes.back() = b.sizes.back();
  return make(Op::MatMul, {a, b}, are_bytes ? DType::Int32 : a.dtype(), Layout::contiguous(sizes));
}

namespace {

FactorIndices matmul_factors(const Syms& at, const Syms& depth) {
  FactorIndices factors{at, at};
  factors.left.back() = factors.right[at.size() - 2] = depth.front();
  return factors;
}

void sort_matmul_axes(const Node& node, ProductLoops& loops, int& next_id) {
  const Syms& sizes = node.output()->layout.sizes;
  const std::size_t row = sizes.size() - 2;
  // Where the right operand is the same for a whole batch, that batch is just more rows.
  const auto is_row = [&](std::size_t dim) { return dim == row || node.view(1).strides[dim] == 0; };
  for (std::size_t dim = 0; dim <= row; ++dim) {
    if (!is_row(dim)) loops.result[dim] = add_axis(loops.batch, next_id, sizes[dim]);
  }
  for (std::size_t dim = 0; dim <= row; ++dim) {
    if (is_row(dim)) loops.result[dim] = add_axis(loops.rows, next_id, sizes[dim]);
  }
  loops.column = Axis(next_id++, sizes.back());
  loops.result.back() = loops.column.index;
}

}  // namespace

// convolution(x, weight)[n, o, p...] is the sum over (w..., c) of weight[o, c, w...] times
// x[n, c in the group of o, p * stride + w * dilation - padding...], which is 0 outside x.

View Builder::convolution(const View& x, const View& weight, const ConvolutionOptions& options) {
  BRAZE_ASSERT(x.rank() >= 3 && x.rank() == weight.rank() && x.dtype() == weight.dtype());
  Syms sizes{x.sizes[0], weight.sizes[0]};
  for (int dim = 2; dim < x.rank(); ++dim) {
    const Sym span = (weight.sizes[dim] - 1) * options.dilation[dim - 2] + 1;
    const Sym room = x.sizes[dim] + 2 * options.padding[dim - 2] - span;
    sizes.push_back(floor_div(room, options.stride[dim - 2]) + 1);
  }
  const View result = make(Op::Convolution, {x, weight}, x.dtype(), Layout::contiguous(sizes));
  set_options(*result.buffer->producer, options);
  return result;
}

ConvolutionOptions options_of(const Node& convolution) {
  return {to_shape(convolution.attribute("stride")), to_shape(convolution.attribute("padding")),
          to_shape(convolution.attribute("dilation")), convolution.attribute("groups").as_int()};
}

void set_options(Node& convolution, const ConvolutionOptions& options) {
  convolution.attributes["stride"] = to_value(options.stride);
  convolution.attributes["padding"] = to_value(options.padding);
  convolution.attributes["dilation"] = to_value(options.dilation);
  convolution.attributes["groups"] = options.groups;
}

namespace {

Sym outputs_per_group(const Node& node) {
  return floor_div(node.view(1).sizes[0], node.attribute("groups").as_int());
}

FactorIndices convolution_factors(const Node& node, const Syms& at, const Syms& depth) {
  const ConvolutionOptions options = options_of(node);
  const Sym group = options.groups == 1 ? Sym(0) : floor_div(at[1], outputs_per_group(node));
  FactorIndices factors{{at[0], group * node.view(1).sizes[1] + depth.back()},
                        {at[1], depth.back()}};
  for (std::size_t i = 0; i + 2 < at.size(); ++i) {
    factors.left.push_back(at[i + 2] * options.stride[i] + depth[i] * options.dilation[i] -
                           options.padding[i]);
    factors.right.push_back(depth[i]);
  }
  return factors;
}

void sort_convolution_axes(const Node& node, ProductLoops& loops, int& next_id) {
  const Syms& sizes = node.output()->layout.sizes;
  const Sym group = add_axis(loops.batch, next_id, node.attribute("groups").as_int());
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    if (dim != 1) loops.result[dim] = add_axis(loops.rows, next_id, sizes[dim]);
  }
  loops.column = Axis(next_id++, outputs_per_group(node));
  loops.result[1] = group * loops.column.extent + loops.column.index;
}

Syms depth_of(const Node& node) {
  if (node.op == Op::MatMul) return {node.view(0).sizes.back()};
  // Channels run innermost, as they do in memory once layouts are chosen.
  const Syms& weight = node.view(1).sizes;
  Syms depth(weight.begin() + 2, weight.end());
  depth.push_back(weight[1]);
  return depth;
}

FactorIndices factors_at(const Node& node, const Syms& at, const Syms& depth) {
  return node.op == Op::MatMul ? matmul_factors(at, depth) : convolution_factors(node, at, depth);
}

double estimated_points(const Axes& axes) {
  double points = 1;
  for (const Axis& axis : axes) points *= static_cast<double>(estimate(axis.extent));
  return points;
}

bool fills_a_block(const ProductLoops& loops) {
  const double results = estimated_points(loops.rows) * estimated_points({loops.column});
  const double depth = estimated_points(loops.depth);
  return results >= kLeastBlockResults && depth >= kLeastBlockDepth &&
         results * depth >= kLeastBlockWork;
}

}  // namespace

bool is_product(Op op) { return op == Op::MatMul || op == Op::Convolution; }

bool has_padding(const Node& product) {
  return product.op == Op::Convolution &&
         std::ranges::any_of(options_of(product).padding, [](auto count) { return count != 0; });
}

double lowest_of(DType dtype) {
  return dtype == DType::Float64 ? std::numeric_limits<double>::lowest()
                                 : std::numeric_limits<float>::lowest();
}

Expr read_padded(const Node& product, const Syms& at, Reader& reader) {
  const View& x = product.view(0);
  if (!has_padding(product)) return reader.read(x, at);
  Expr inside = expr::integer(DType::Bool, 1);
  for (int dim = 2; dim < x.rank(); ++dim) {
    if (options_of(product).padding[dim - 2] == 0) continue;
    const Expr index = expr::index(at[dim]);
    inside =
        expr::apply(ScalarOp::And, {inside, expr::apply(ScalarOp::Le, {expr::index(0), index})});
    inside = expr::apply(ScalarOp::And,
                         {inside, expr::apply(ScalarOp::Lt, {index, expr::index(x.sizes[dim])})});
  }
  return expr::guard(inside, reader.read(x, at), expr::integer(x.dtype(), 0));
}

Expr product_element(const Node& product, const Syms& at, Reader& reader) {
  const Axes axes = reader.reduction_axes(depth_of(product));
  Syms depth;
  for (const Axis& axis : axes) depth.push_back(axis.index);
  const FactorIndices factors = factors_at(product, at, depth);
  const DType dtype = product.output()->dtype;
  const Expr left = expr::cast(widened(dtype), read_padded(product, factors.left, reader));
  const Expr right = expr::cast(widened(dtype), reader.read(product.view(1), factors.right));
  return expr::cast(dtype,
                    expr::reduce(ReduceOp::Sum, axes, expr::apply(ScalarOp::Mul, {left, right})));
}

ProductLoops loops_of(const Node& product) {
  ProductLoops loops{.result = Syms(product.output()->layout.sizes.size())};
  int next_id = 0;
  (product.op == Op::MatMul ? sort_matmul_axes : sort_convolution_axes)(product, loops, next_id);
  Syms depth;
  for (const Sym& extent : depth_of(product)) {
    depth.push_back(add_axis(loops.depth, next_id, extent));
  }
  if (loops.rows.empty()) loops.rows.emplace_back(next_id, 1);
  if (loops.depth.empty()) loops.depth.emplace_back(next_id, 1);
  FactorIndices factors = factors_at(product, loops.result, depth);
  loops.left = std::move(factors.left);
  loops.right = std::move(factors.right);
  return loops;
}

bool suits_contraction(const Node& product, bool is_right_constant, const Target& target) {
  if (product.view(0).dtype() == DType::UInt8 && product.view(1).dtype() == DType::Int8)
    return true;
  if (!is_floating(product.output()->dtype)) return false;
  if (product.view(0).numel() == 0 || product.view(1).numel() == 0) return false;
  const ProductLoops loops = loops_of(product);
  const bool is_depthwise =
      product.op == Op::Convolution && !loops.batch.empty() && product.view(1).sizes[1] == 1;
  if (is_depthwise) return false;
  if (target.is_gpu()) return fills_a_block(loops);
  if (has_padding(product) || loops.column.extent == 1) return false;
  if (is_right_constant) return true;
  return loops.rows.front().extent != 1 &&
         !known_lt(ir::product(depth_of(product)), kLeastPackedDepth);
}

}  // namespace braze::ir
