// Gaussian elimination. Eigen's own takes only square matrices, and picks other pivots than LAPACK.

#include "runtime/linalg/matrices.h"

namespace braze::runtime::linalg {
namespace {

/// So many columns are eliminated one by one, before a matrix product updates the rest.
constexpr Index kPanelWidth = 32;

/// Subtracts from a column the multiples of its element `k`, down to row `end`.
template <class Scalar>
void eliminate(Matrix<Scalar>& a, Index k, Index column, Index end) {
  a.col(column).segment(k + 1, end - k - 1) -= a.col(k).segment(k + 1, end - k - 1) * a(k, column);
}

template <class Scalar>
void factor(Item<Scalar>& item) {
  Matrix<Scalar>& a = item.inputs[0];
  const Index steps = std::min(a.rows(), a.cols());
  Matrix<Scalar> pivots(steps, 1);
  Index info = 0;
  for (Index first = 0; first < steps; first += kPanelWidth) {
    const Index end = std::min(first + kPanelWidth, steps);
    for (Index k = first; k < end; ++k) {
      const Index row = pivot_row(a, k, k);
      pivots(k) = static_cast<double>(row + 1);
      a.row(k).swap(a.row(row));
      if (const Scalar pivot = a(k, k); pivot != Scalar(0)) {
        for (Index below = k + 1; below < a.rows(); ++below) a(below, k) /= pivot;
      } else if (info == 0) {
        info = k + 1;
      }
      for (Index column = k + 1; column < end; ++column) eliminate(a, k, column, a.rows());
    }
    for (Index column = end; column < a.cols(); ++column) {
      for (Index k = first; k < end; ++k) eliminate(a, k, column, end);
    }
    const Index rows = a.rows() - end;
    const Index columns = a.cols() - end;
    if (rows == 0 || columns == 0) break;
    a.block(end, end, rows, columns).noalias() -=
        a.block(end, first, rows, end - first) * a.block(first, end, end - first, columns);
  }
  item.give(a);
  item.give(pivots);
  item.give_number(static_cast<double>(info));
}

template <class Scalar>
void exchange(Item<Scalar>& item) {
  const Matrix<Scalar>& pivots = item.inputs[0];
  Matrix<Scalar>& b = item.inputs[1];
  for (Index step = 0; step < pivots.size(); ++step) {
    const Index k = item.option != 0 ? pivots.size() - 1 - step : step;
    b.row(k).swap(b.row(checked_pivot(std::real(pivots(k)), b.rows())));
  }
  item.give(b);
}

template <class Scalar>
void substitute(Item<Scalar>& item) {
  Matrix<Scalar>& a = item.inputs[0];
  Matrix<Scalar>& b = item.inputs[1];
  if ((item.option & 2) != 0) a.diagonal().setOnes();
  if ((item.option & 1) != 0) {
    a.template triangularView<Eigen::Upper>().solveInPlace(b);
  } else {
    a.template triangularView<Eigen::Lower>().solveInPlace(b);
  }
  item.give(b);
}

}  // namespace

Tensor lu(Context& context, Rest arguments) {
  return for_each_item(context, arguments, factor, factor);
}

Tensor swap_rows(Context& context, Rest arguments) {
  return for_each_item(context, arguments, exchange, exchange);
}

Tensor solve_triangular(Context& context, Rest arguments) {
  return for_each_item(context, arguments, substitute, substitute);
}

}  // namespace braze::runtime::linalg
