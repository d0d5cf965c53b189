#pragma once

#include "ir/builder.h"
#include "ir/primitives.h"
#include "ir/target.h"

/// Matrix products and convolutions: sums over a depth of inputs[0] times inputs[1].
namespace braze::ir {

/// A CPU multiplies this many uint8s with as many int8s, and sums them in an int32, at once.
constexpr int kBytesOfDot = 4;

bool is_product(Op op);
ConvolutionOptions options_of(const Node& convolution);
void set_options(Node& convolution, const ConvolutionOptions& options);
bool has_padding(const Node& product);

/// The lowest finite float32 or float64.
double lowest_of(DType dtype);

/// The element `at` of inputs[0], which is 0 in a convolution's padding.
Expr read_padded(const Node& product, const Syms& at, Reader& reader);
/// The element `at` of the result, as a Reduce.
Expr product_element(const Node& product, const Syms& at, Reader& reader);

/// A product's loops, as `Contraction` sorts them, and what it touches in their body.
struct ProductLoops {
  Axes batch;
  Axes rows;
  Axis column{0, 1};
  Axes depth;
  Syms result;
  Syms left;
  Syms right;
};
ProductLoops loops_of(const Node& product);

/// Whether register tiles suit the product, given whether its right operand is a constant that
/// can be packed in advance. If not, it is an ordinary reduction.
bool suits_contraction(const Node& product, bool is_right_constant, const Target& target);

}  // namespace braze::ir
