#pragma once

#include "passes/schedule/rewriting.h"

/// Winograd's way to slide a window of `taps` weights along 6 inputs, which gives 7 - `taps`
/// outputs for 6 products: evaluate both at 6 points, multiply there, and interpolate.
/// Along a dimension that has one tap, each of these changes nothing.
namespace braze::passes::scheduling::winograd {

constexpr int kPoints = 6;

Exprs transform_weights(const Exprs& taps);
Exprs transform_inputs(const Exprs& inputs);
Exprs transform_products(const Exprs& products, int outputs);

/// Applies `down` to each column of a row-major grid, and then `across` to each row.
using Transform = std::function<Exprs(const Exprs&)>;
Exprs transform_grid(const Exprs& grid, int columns, const Transform& down,
                     const Transform& across);

}  // namespace braze::passes::scheduling::winograd
