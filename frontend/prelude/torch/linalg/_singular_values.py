"""The singular value decomposition, and ranks, pseudoinverses and least squares from it."""

from typing import Any

from _braze import dtype_of, sizes_of, static

import torch
from torch._support.common import (
    Tensor,
    dense,
    float64,
    int64,
    named_result,
    operator,
    rank_of,
    require_same_dtype,
    tensor_of,
)
from torch._support.matrices import (
    by_columns,
    computed,
    factor_sizes,
    holds_vectors,
    largest,
    reals,
    require_success,
    wide,
)
from torch.linalg._eigenvalues import _hermitian

type Tolerance = Tensor | float | None

_Svd = named_result("linalg_svd", "U", "S", "Vh")
_Polar = named_result("linalg_polar", "U", "H")
_LeastSquares = named_result("linalg_lstsq", "solution", "residuals", "rank", "singular_values")

_NOT_FINITE = (
    "The algorithm failed to converge because the input matrix contained non-finite values."
)
_NOT_FULL_RANK = (
    "The least squares solution could not be computed "
    "because the input matrix does not have full rank."
)


def _values(name: str, A: Tensor) -> Tensor:
    S, info = computed("svd", [(min(factor_sizes(name, A)),), ()], 0, A)
    require_success(name, info, _NOT_FINITE)
    return S.real


def _decomposed(name: str, A: Tensor, full: bool = False) -> tuple[Tensor, Tensor, Tensor]:
    m, n = factor_sizes(name, A)
    k = min(m, n)
    factors = [(m, m), (n, n)] if full else [(m, k), (k, n)]
    S, info, U, Vh = computed("svd", [(k,), (), *factors], 2 if full else 1, A)
    require_success(name, info, _NOT_FINITE)
    return U, S.real, Vh


@operator
def svd(A: Tensor, full_matrices: bool = True, *, driver: str | None = None) -> Any:
    U, S, Vh = _decomposed("linalg.svd", A, static(full_matrices))
    return _Svd(by_columns(U, A), reals(S, A), by_columns(Vh, A))


@operator
def svdvals(A: Tensor, *, driver: str | None = None) -> Tensor:
    return reals(_values("linalg.svdvals", A), A)


@operator
def polar(A: Tensor) -> Any:
    m, n = factor_sizes("linalg.polar", A)
    if m < n:
        raise RuntimeError(f"linalg.polar: shape {list(A.shape)} has more columns than rows")
    U, S, Vh = _decomposed("linalg.polar", A)
    H = Vh.mH * S.unsqueeze(-2) @ Vh
    return _Polar(dense(U @ Vh, dtype_of(A)), dense((H + H.mH) / 2, dtype_of(A)))


def _precision(A: Tensor) -> float:
    return torch.finfo(dtype_of(A)).eps


def _significant(S: Tensor, A: Tensor, atol: Tolerance, rtol: Tolerance) -> Tensor:
    """Which singular values, or eigenvalues, do not count as zero."""
    atol = tensor_of(0 if atol is None else atol, float64).unsqueeze(-1)
    if rtol is None:
        rtol = (atol <= 0).double() * (_precision(A) * max(sizes_of(A)[-2:]))
    else:
        rtol = tensor_of(rtol, float64).unsqueeze(-1)
    return S.abs() > torch.maximum(atol, rtol * largest(S.abs()))


@operator
def matrix_rank(
    A: Tensor,
    tol: Tolerance = None,
    hermitian: bool = False,
    *,
    atol: Tolerance = None,
    rtol: Tolerance = None,
) -> Tensor:
    S = _hermitian(A, "L", False)[0] if static(hermitian) else _values("linalg.matrix_rank", A)
    return _significant(S, A, *((atol, rtol) if tol is None else (tol, 0))).sum(-1)


@operator
def pinv(
    A: Tensor,
    rcond: Tolerance = None,
    hermitian: bool = False,
    *,
    atol: Tolerance = None,
    rtol: Tolerance = None,
) -> Tensor:
    if static(hermitian):
        S, U = _hermitian(A, "L", True)
        Vh = U.mH
    else:
        U, S, Vh = _decomposed("linalg.pinv", A)
    kept = _significant(S, A, atol, rtol if rcond is None else rcond)
    return dense(Vh.mH * torch.where(kept, 1 / S, 0).unsqueeze(-2) @ U.mH, dtype_of(A))


@operator
def lstsq(A: Tensor, B: Tensor, rcond: float | None = None, *, driver: str | None = None) -> Any:
    """The drivers differ in what they report, and in whether they accept a deficient rank."""
    m, n = factor_sizes("linalg.lstsq", A)
    require_same_dtype("linalg.lstsq", A, B)
    driver = static(driver or "gelsy").lower()
    if driver not in ("gels", "gelsy", "gelsd", "gelss"):
        raise RuntimeError(f"linalg.lstsq: there is no driver '{driver}'")
    is_vector = holds_vectors(A, B)
    targets = wide(B.unsqueeze(-1) if is_vector else B)
    if rank_of(A) - rank_of(B) not in (0, 1) or targets.size(-2) != m:
        raise RuntimeError(f"linalg.lstsq: shapes {list(A.shape)} and {list(B.shape)} do not fit")

    U, S, Vh = _decomposed("linalg.lstsq", A)
    if rcond is not None and rcond < 0:
        rcond = _precision(A)
    kept = _significant(S, A, None, 0 if driver == "gels" else rcond)
    X = Vh.mH @ (torch.where(kept, 1 / S, 0).unsqueeze(-1) * (U.mH @ targets))
    rank = kept.sum(-1)
    if driver == "gels":
        require_success("linalg.lstsq", (rank > 0) & (rank < min(m, n)), _NOT_FULL_RANK)

    residuals = A.real.new_empty(0)
    if driver != "gelsy" and m > n and (driver == "gels" or (rank == n).all()):
        residuals = reals((wide(A) @ X - targets).abs().square().sum(-2), A)
    return _LeastSquares(
        by_columns(X, A).squeeze(-1) if is_vector else by_columns(X, A),
        residuals,
        A.new_empty(0, dtype=int64) if driver == "gels" else rank,
        A.real.new_empty(0) if driver in ("gels", "gelsy") else reals(S, A),
    )
