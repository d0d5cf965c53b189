#pragma once

#include "runtime/bind.h"

/// The routines under `torch.linalg`, for batches of real or complex matrices.
///
/// Each takes the rank of the batch, the number of results for one of its items, an int option,
/// and then its matrices, of any dtype and strides. It gives one row for each item: of float64, or
/// of complex128 if any matrix is complex. That holds all the item's results in turn, column by
/// column. Pivots count from 1, and `info` is 0 unless the item fails, as in LAPACK.
namespace braze::runtime::linalg {

/// A -> LU, pivots, info.
Tensor lu(Context& context, Rest arguments);
/// pivots, B -> B with its rows exchanged as they say. The option undoes that instead.
Tensor swap_rows(Context& context, Rest arguments);
/// A, B -> X. The option is 1 for an upper A, plus 2 if its diagonal is to be taken for ones.
Tensor solve_triangular(Context& context, Rest arguments);

/// A -> L, info. This and the next two read lower triangles.
Tensor cholesky(Context& context, Rest arguments);
/// A -> LD, pivots, info. The option says that A is Hermitian, not symmetric.
Tensor ldl(Context& context, Rest arguments);
/// LD, pivots, B -> X, with the same option.
Tensor ldl_solve(Context& context, Rest arguments);

/// A -> R and the reflectors below it, tau.
Tensor qr(Context& context, Rest arguments);
/// reflectors, tau, B -> Q B. The option takes the adjoint of Q.
Tensor reflect(Context& context, Rest arguments);

/// A -> S, info, and if the option is 1 (reduced) or 2 (full), U, Vh.
Tensor svd(Context& context, Rest arguments);
/// The lower triangle of A -> eigenvalues, info, and with the option, eigenvectors.
Tensor eigh(Context& context, Rest arguments);
/// The same for any complex A.
Tensor eig(Context& context, Rest arguments);

}  // namespace braze::runtime::linalg
