#pragma once

#include "runtime/linalg/matrices.h"

/// Reflectors I - tau v v^H as LAPACK keeps them: column k of a matrix holds v below its element
/// k, which is 1.
namespace braze::runtime::linalg {

/// Makes reflector k, whose adjoint leaves a real number on the diagonal of `a` and zeros below,
/// and applies that adjoint to the later columns. Gives tau.
template <class Scalar>
Scalar reduce_column(Matrix<Scalar>& a, Index k);

/// Multiplies `target` by the product of the reflectors, or by the adjoint of that.
template <class Scalar>
void apply_reflectors(const Matrix<Scalar>& reflectors, const Matrix<Scalar>& taus, bool adjoint,
                      Matrix<Scalar>& target);

}  // namespace braze::runtime::linalg
