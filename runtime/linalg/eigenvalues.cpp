#include <Eigen/Eigenvalues>

#include "runtime/linalg/matrices.h"

namespace braze::runtime::linalg {
namespace {

template <class Scalar>
void decompose_hermitian(Item<Scalar>& item) {
  Matrix<Scalar>& a = item.inputs[0];
  const Index n = a.rows();
  for (Index column = 1; column < n; ++column) a.col(column).head(column).setZero();
  if (n == 0 || !a.allFinite()) {
    item.give(Matrix<Scalar>::Constant(n, 1, std::numeric_limits<double>::quiet_NaN()));
    // Up to two rows, LAPACK has a formula, and so nothing that could fail to converge.
    return item.give_number(n > 2 ? 1 : 0);
  }
  const Eigen::SelfAdjointEigenSolver<Matrix<Scalar>> solver(
      a, item.option != 0 ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
  for (const double value : solver.eigenvalues()) item.give_number(value);
  item.give_number(solver.info() == Eigen::Success ? 0 : 1);
  if (item.option != 0) item.give(solver.eigenvectors());
}

/// As in LAPACK, the largest element of a vector that is not real becomes real.
void fix_phases(Matrix<ComplexDouble>& vectors) {
  for (Index column = 0; column < vectors.cols(); ++column) {
    const std::span vector(&vectors(0, column), vectors.rows());
    ComplexDouble& largest =
        *std::ranges::max_element(vector, {}, [](ComplexDouble x) { return std::norm(x); });
    if (largest.imag() == 0) continue;
    const ComplexDouble phase = conj(largest) / std::abs(largest);
    for (ComplexDouble& element : vector) element *= phase;
    largest.imag(0);
  }
}

template <class Solver>
void give_solution(Item<ComplexDouble>& item, const Solver& solver) {
  const bool converges = solver.info() == Eigen::Success;
  item.give_values(std::span(solver.eigenvalues().data(), solver.eigenvalues().size()));
  item.give_number(converges ? 0 : 1);
  if (item.option == 0 || !converges) return;
  Matrix<ComplexDouble> vectors = solver.eigenvectors();
  fix_phases(vectors);
  item.give(vectors);
}

void decompose_general(Item<ComplexDouble>& item) {
  const Matrix<ComplexDouble>& a = item.inputs[0];
  if (a.rows() == 0 || !a.allFinite()) {
    item.give(Matrix<ComplexDouble>::Zero(a.rows(), 1));
    item.give_number(a.rows() == 0 ? 0 : -1);
  } else if (a.imag().isZero(0)) {
    // Only in real arithmetic are the eigenvalues exactly real, or exactly conjugate.
    const Matrix<double> real = a.real();
    give_solution(item, Eigen::EigenSolver<Matrix<double>>(real, item.option != 0));
  } else {
    give_solution(item, Eigen::ComplexEigenSolver<Matrix<ComplexDouble>>(a, item.option != 0));
  }
}

}  // namespace

Tensor eigh(Context& context, Rest arguments) {
  return for_each_item(context, arguments, decompose_hermitian, decompose_hermitian);
}

Tensor eig(Context& context, Rest arguments) {
  return for_each_item(context, arguments, nullptr, decompose_general);
}

}  // namespace braze::runtime::linalg
