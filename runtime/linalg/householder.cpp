#include "runtime/linalg/householder.h"

#include <Eigen/Householder>

namespace braze::runtime::linalg {
namespace {

/// So many reflectors stay in the cache while all the columns pass by.
constexpr Index kGroup = 32;

template <class Scalar>
void reflect_column(const Matrix<Scalar>& reflectors, Index k, Scalar tau, Matrix<Scalar>& target,
                    Index column) {
  const auto v = reflectors.col(k).tail(target.rows() - k - 1);
  auto below = target.col(column).tail(v.size());
  const Scalar weight = tau * (target(k, column) + v.dot(below));
  if (tau == Scalar(0) || weight == Scalar(0)) return;
  target(k, column) -= weight;
  below -= v * weight;
}

template <class Scalar>
void factor(Item<Scalar>& item) {
  Matrix<Scalar>& a = item.inputs[0];
  Matrix<Scalar> taus(std::min(a.rows(), a.cols()), 1);
  for (Index k = 0; k < taus.size(); ++k) taus(k) = reduce_column(a, k);
  item.give(a);
  item.give(taus);
}

template <class Scalar>
void multiply(Item<Scalar>& item) {
  apply_reflectors(item.inputs[0], item.inputs[1], item.option != 0, item.inputs[2]);
  item.give(item.inputs[2]);
}

}  // namespace

template <class Scalar>
Scalar reduce_column(Matrix<Scalar>& a, Index k) {
  auto column = a.col(k).tail(a.rows() - k);
  // Eigen squares the elements, so they are scaled to about 1 first, exactly.
  const double largest = pivot_size(a(pivot_row(a, k, k), k));
  const double scale = std::isnormal(largest) ? std::ldexp(1.0, std::ilogb(largest)) : 1;
  for (Scalar& element : column) element /= scale;
  Scalar conjugate_tau;
  double beta = 0;
  column.makeHouseholderInPlace(conjugate_tau, beta);
  a(k, k) = beta * scale;
  for (Index later = k + 1; later < a.cols(); ++later)
    reflect_column(a, k, conjugate_tau, a, later);
  return conj(conjugate_tau);
}

template <class Scalar>
void apply_reflectors(const Matrix<Scalar>& reflectors, const Matrix<Scalar>& taus, bool adjoint,
                      Matrix<Scalar>& target) {
  const Index count = taus.size();
  for (Index first = 0; first < count; first += kGroup) {
    for (Index column = 0; column < target.cols(); ++column) {
      for (Index step = first; step < std::min(first + kGroup, count); ++step) {
        const Index k = adjoint ? step : count - 1 - step;
        reflect_column(reflectors, k, adjoint ? conj(taus(k)) : taus(k), target, column);
      }
    }
  }
}

template double reduce_column(Matrix<double>&, Index);
template ComplexDouble reduce_column(Matrix<ComplexDouble>&, Index);
template void apply_reflectors(const Matrix<double>&, const Matrix<double>&, bool, Matrix<double>&);
template void apply_reflectors(const Matrix<ComplexDouble>&, const Matrix<ComplexDouble>&, bool,
                               Matrix<ComplexDouble>&);

Tensor qr(Context& context, Rest arguments) {
  return for_each_item(context, arguments, factor, factor);
}

Tensor reflect(Context& context, Rest arguments) {
  return for_each_item(context, arguments, multiply, multiply);
}

}  // namespace braze::runtime::linalg
