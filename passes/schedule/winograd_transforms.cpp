#include "passes/schedule/winograd_transforms.h"

#include <array>
#include <cmath>

namespace braze::passes::scheduling::winograd {
namespace {

namespace expr = ir::expr;
using ir::ScalarOp;

/// The points are 0, infinity, and each of these with both signs, in that order. Being nearly each
/// other's inverse, they keep the coefficients closer together than the usual 1 and 2.
constexpr std::array<double, 2> kPairs{0.625, 1.5};
constexpr double kProductOfSquares = kPairs[0] * kPairs[0] * kPairs[1] * kPairs[1];
constexpr double kSumOfSquares = kPairs[0] * kPairs[0] + kPairs[1] * kPairs[1];

/// `factor * value + sum`, where `sum` may be null.
Expr add_multiple(double factor, const Expr& value, const Expr& sum) {
  const Expr constant = expr::real(value->dtype, factor);
  return sum ? expr::apply(ScalarOp::MulAdd, {constant, value, sum})
             : expr::apply(ScalarOp::Mul, {constant, value});
}

void append_pair(Exprs& values, double point, const Expr& even, const Expr& odd) {
  values.push_back(add_multiple(point, odd, even));
  values.push_back(add_multiple(-point, odd, even));
}

double square_of_other(std::size_t pair) { return kPairs[1 - pair] * kPairs[1 - pair]; }

}  // namespace

Exprs transform_weights(const Exprs& taps) {
  if (taps.size() == 1) return taps;
  Exprs values{taps.front(), taps.back()};
  for (const double point : kPairs) {
    std::array<Expr, 2> parts;
    for (std::size_t i = taps.size(); i-- > 0;) {
      Expr& part = parts[i % 2];
      part = part ? add_multiple(point * point, part, taps[i]) : taps[i];
    }
    append_pair(values, point, parts[0], parts[1]);
  }
  return values;
}

/// The factors for a point are the coefficients of the polynomial that is 0 at the other points.
Exprs transform_inputs(const Exprs& inputs) {
  if (inputs.size() == 1) return inputs;
  Exprs values;
  for (const int first : {0, 1}) {
    const Expr upper = add_multiple(-kSumOfSquares, inputs[first + 2], inputs[first + 4]);
    values.push_back(add_multiple(kProductOfSquares, inputs[first], upper));
  }
  for (std::size_t pair = 0; pair < kPairs.size(); ++pair) {
    append_pair(values, kPairs[pair], add_multiple(-square_of_other(pair), inputs[2], inputs[4]),
                add_multiple(-square_of_other(pair), inputs[1], inputs[3]));
  }
  return values;
}

/// Lagrange's denominators are applied here, where they take hardly any further operations.
Exprs transform_products(const Exprs& products, int outputs) {
  if (products.size() == 1) return products;
  Exprs values(outputs);
  values.front() = add_multiple(1 / kProductOfSquares, products[0], {});
  values.back() = products[1];
  for (std::size_t pair = 0; pair < kPairs.size(); ++pair) {
    const double point = kPairs[pair];
    const double denominator = 2 * point * point * (point * point - square_of_other(pair));
    for (int i = 0; i < outputs; ++i) {
      const Expr both = expr::apply(i % 2 == 0 ? ScalarOp::Add : ScalarOp::Sub,
                                    {products[2 + 2 * pair], products[3 + 2 * pair]});
      values[i] = add_multiple(std::pow(point, i) / denominator, both, values[i]);
    }
  }
  return values;
}

Exprs transform_grid(const Exprs& grid, int columns, const Transform& down,
                     const Transform& across) {
  std::vector<Exprs> rows;
  for (int j = 0; j < columns; ++j) {
    Exprs column;
    for (std::size_t i = j; i < grid.size(); i += columns) column.push_back(grid[i]);
    column = down(column);
    rows.resize(column.size());
    for (std::size_t i = 0; i < column.size(); ++i) rows[i].push_back(column[i]);
  }
  Exprs result;
  for (const Exprs& row : rows) std::ranges::copy(across(row), std::back_inserter(result));
  return result;
}

}  // namespace braze::passes::scheduling::winograd
