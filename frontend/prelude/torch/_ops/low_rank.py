"""The few largest singular values or eigenvalues of a matrix."""

from typing import Any

from _braze import static, unsupported

import torch
from torch import linalg
from torch._support.common import Tensor, operator
from torch._support.matrices import factor_size, factor_sizes


@operator
def svd_lowrank(
    A: Tensor, q: int | None = 6, niter: int | None = 2, M: Tensor | None = None
) -> tuple[Tensor, Tensor, Tensor]:
    """The decomposition within a subspace that power iteration finds from a random start."""
    A = A if M is None else A - M
    columns = factor_sizes("svd_lowrank", A)[1]
    basis = linalg.qr(A @ torch.randn(columns, 6 if q is None else q, dtype=A.dtype)).Q
    for _ in range(2 if niter is None else static(niter)):
        basis = linalg.qr(A @ linalg.qr(A.mH @ basis).Q).Q
    U, S, Vh = linalg.svd(basis.mH @ A, False)
    return basis @ U, S, Vh.mH


@operator
def pca_lowrank(
    A: Tensor, q: int | None = None, center: bool = True, niter: int = 2
) -> tuple[Tensor, Tensor, Tensor]:
    most = min(factor_sizes("pca_lowrank", A))
    q = min(6, most) if q is None else q
    if (q < 0) | (q > most) | (niter < 0):
        raise ValueError(f"pca_lowrank: expected 0 <= q <= {most} and niter >= 0: {q=}, {niter=}")
    return svd_lowrank(A, q, niter, A.mean(-2, True) if static(center) else None)


@operator
def lobpcg(
    A: Tensor,
    k: int | None = None,
    B: Tensor | None = None,
    X: Tensor | None = None,
    n: int | None = None,
    iK: Tensor | None = None,
    niter: int | None = None,
    tol: float | None = None,
    largest: bool | None = None,
    method: str | None = None,
    tracker: None = None,
    **tuning: Any,
) -> tuple[Tensor, Tensor]:
    """Of AX = BXE. The solution is direct, so what would steer an iteration has no effect."""
    size = factor_size("lobpcg", A)
    if tracker is not None:
        unsupported("a tracker for lobpcg")
    k = (1 if X is None else X.size(-1)) if k is None else k
    L = torch.eye(size, dtype=A.dtype) if B is None else linalg.cholesky(B)
    halfway = linalg.solve_triangular(L, A, upper=False)
    values, vectors = linalg.eigh(linalg.solve_triangular(L, halfway.mH, upper=False))
    if largest is None or static(largest):
        values, vectors = values.flip(-1), vectors.flip(-1)
    vectors = linalg.solve_triangular(L.mH, vectors.narrow(-1, 0, k), upper=True)
    return values.narrow(-1, 0, k), vectors
