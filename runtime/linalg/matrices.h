#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <complex>
#include <span>
#include <vector>

#include "runtime/fail.h"
#include "runtime/linalg/routines.h"

namespace braze::runtime::linalg {

using Eigen::Index;
using Eigen::numext::conj;
using ComplexDouble = std::complex<double>;

/// Eigen is slow to compile, so everything is computed in this type, for two scalars.
template <class Scalar>
using Matrix = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic>;

/// One item of a batch: copies of its matrices, which a step may change, and room for its results.
template <class Scalar>
struct Item {
  void give_values(std::span<const Scalar> values) {
    BRAZE_ASSERT(values.size() <= room.size());
    std::ranges::copy(values, room.begin());
    room = room.subspan(values.size());
  }
  void give(const Matrix<Scalar>& result) { give_values(std::span(result.data(), result.size())); }
  void give_number(double number) {
    const Scalar value = number;
    give_values(std::span(&value, 1));
  }

  std::vector<Matrix<Scalar>> inputs;
  std::int64_t option;
  std::span<Scalar> room;
};

template <class Scalar>
using Step = void (*)(Item<Scalar>&);

/// Runs the routine whose work on one item is one of these steps.
Tensor for_each_item(Context& context, Rest arguments, Step<double> real,
                     Step<ComplexDouble> complex);

/// The size by which LAPACK picks pivots.
inline double pivot_size(ComplexDouble x) { return std::abs(x.real()) + std::abs(x.imag()); }

/// The first row, from `first` on, with the best pivot in a column.
template <class Scalar>
Index pivot_row(const Matrix<Scalar>& a, Index first, Index column) {
  Index best = first;
  for (Index row = first + 1; row < a.rows(); ++row) {
    if (pivot_size(a(row, column)) > pivot_size(a(best, column))) best = row;
  }
  return best;
}

/// The row that a pivot, which a user may have made up, stands for.
Index checked_pivot(double pivot, Index rows);

}  // namespace braze::runtime::linalg
