"""LU factorisation, and the solvers and determinants that stand on it."""

from typing import Any

from _braze import dtype_of, iota, sizes_of, static

import torch
from torch._support.common import Tensor, dense, named_result, operator, product, rank_of
from torch._support.matrices import (
    by_columns,
    computed,
    factor_size,
    factor_sizes,
    holds_vectors,
    identity,
    integers,
    reals,
    require_pivots,
    require_success,
    require_system,
)

_Lu = named_result("linalg_lu", "P", "L", "U")
_Factor = named_result("linalg_lu_factor", "LU", "pivots")
_FactorEx = named_result("linalg_lu_factor_ex", "LU", "pivots", "info")
_SolveEx = named_result("linalg_solve_ex", "result", "info")
_InverseEx = named_result("linalg_inv_ex", "inverse", "info")
_LogDeterminant = named_result("linalg_slogdet", "sign", "logabsdet")

_ZERO_PIVOT = "U[#,#] is zero and using it on lu_solve would result in a division by zero."
_NO_SOLUTION = "The solver failed because the input matrix is singular."
_NO_INVERSE = (
    "The diagonal element # is zero, the inversion could not be completed "
    "because the input matrix is singular."
)


def _factored(name: str, A: Tensor, pivot: bool = True) -> list[Tensor]:
    m, n = factor_sizes(name, A)
    if not pivot:
        raise RuntimeError(f"{name}: LU without pivoting is not implemented on the CPU")
    return computed("lu", [(m, n), (min(m, n),), ()], 0, A)


def _swapped(pivots: Tensor, B: Tensor, undo: bool) -> Tensor:
    return computed("swap_rows", [sizes_of(B)[-2:]], int(undo), pivots.real.unsqueeze(-1), B)[0]


def _substituted(A: Tensor, B: Tensor, upper: bool, unit: bool = False) -> Tensor:
    return computed("solve_triangular", [sizes_of(B)[-2:]], upper + 2 * unit, A, B)[0]


def _solved(LU: Tensor, pivots: Tensor, B: Tensor, adjoint: bool = False) -> Tensor:
    if adjoint:
        B = _substituted(LU.mH, _substituted(LU.mH, B, False), True, True)
        return _swapped(pivots, B, True)
    return _substituted(LU, _substituted(LU, _swapped(pivots, B, False), False, True), True)


def _permutation(pivots: Tensor, like: Tensor) -> Tensor:
    rows = like.size(-2)
    return dense(_swapped(pivots, identity(rows, rows), True), dtype_of(like))


def _triangles(LU: Tensor, like: Tensor) -> tuple[Tensor, Tensor]:
    m, n = sizes_of(LU)[-2:]
    lower = LU.narrow(-1, 0, min(m, n)).tril(-1) + identity(m, min(m, n))
    return dense(lower, dtype_of(like)), dense(LU.narrow(-2, 0, min(m, n)).triu(), dtype_of(like))


@operator
def lu(A: Tensor, *, pivot: bool = True) -> Any:
    LU, pivots, _ = _factored("linalg.lu", A, pivot)
    return _Lu(_permutation(pivots, A), *_triangles(LU, A))


@operator
def lu_factor_ex(A: Tensor, *, pivot: bool = True, check_errors: bool = False) -> Any:
    LU, pivots, info = _factored("linalg.lu_factor", A, pivot)
    if check_errors:
        require_success("linalg.lu_factor", info, _ZERO_PIVOT, RuntimeError)
    return _FactorEx(by_columns(LU, A), integers(pivots), integers(info))


@operator
def lu_factor(A: Tensor, *, pivot: bool = True) -> Any:
    return _Factor(*lu_factor_ex(A, pivot=pivot, check_errors=True)[:2])


# Solvers


@operator
def lu_solve(
    LU: Tensor, pivots: Tensor, B: Tensor, *, left: bool = True, adjoint: bool = False
) -> Tensor:
    require_system("linalg.lu_solve", LU, B, static(left))
    require_pivots("linalg.lu_solve", pivots, LU)
    if left:
        return by_columns(_solved(LU, pivots, B, static(adjoint)), B)
    return dense(_solved(LU, pivots, B.mH, not static(adjoint)).mH, dtype_of(B))


@operator
def solve_triangular(
    A: Tensor, B: Tensor, *, upper: bool, left: bool = True, unitriangular: bool = False
) -> Tensor:
    require_system("linalg.solve_triangular", A, B, static(left))
    if left:
        return by_columns(_substituted(A, B, upper, unitriangular), B)
    return by_columns(_substituted(A.mT, B.mT, not upper, unitriangular).mT, B)


@operator
def solve_ex(A: Tensor, B: Tensor, *, left: bool = True, check_errors: bool = False) -> Any:
    is_vector = holds_vectors(A, B)
    if is_vector and not left:
        raise RuntimeError("linalg.solve: with left=False, B must be a matrix")
    B = B.unsqueeze(-1) if is_vector else B
    require_system("linalg.solve", A, B, static(left))
    LU, pivots, info = _factored("linalg.solve", A if left else A.mT)
    if check_errors:
        require_success("linalg.solve", info, _NO_SOLUTION)
    X = by_columns(_solved(LU, pivots, B if left else B.mT), A)
    return _SolveEx(X.squeeze(-1) if is_vector else X if left else X.mT, integers(info))


@operator
def solve(A: Tensor, B: Tensor, *, left: bool = True) -> Tensor:
    return solve_ex(A, B, left=left, check_errors=True).result


@operator
def inv_ex(A: Tensor, *, check_errors: bool = False) -> Any:
    n = factor_size("linalg.inv", A)
    LU, pivots, info = _factored("linalg.inv", A)
    if check_errors:
        require_success("linalg.inv", info, _NO_INVERSE)
    return _InverseEx(by_columns(_solved(LU, pivots, identity(n, n)), A), integers(info))


@operator
def inv(A: Tensor) -> Tensor:
    return inv_ex(A, check_errors=True).inverse


@operator
def tensorinv(A: Tensor, ind: int = 2) -> Tensor:
    before, after = sizes_of(A)[: static(ind)], sizes_of(A)[static(ind) :]
    if (ind < 1) | (product(before) != product(after)):
        raise RuntimeError(f"tensorinv: {ind=} does not split {list(A.shape)} into equal halves")
    return inv(A.reshape(product(before), product(after))).reshape([*after, *before])


@operator
def tensorsolve(A: Tensor, B: Tensor, dims: Any = None) -> Tensor:
    if dims is not None:
        A = A.movedim(list(dims), list(range(-len(dims), 0)))
    sizes = sizes_of(A)[rank_of(B) :]
    if product(sizes) != B.numel():
        raise RuntimeError(f"tensorsolve: shapes {list(A.shape)} and {list(B.shape)} do not fit")
    return solve(A.reshape(B.numel(), B.numel()), B.flatten()).reshape(sizes)


# Determinants


def _determinant_factors(name: str, A: Tensor) -> Tensor:
    """The diagonal of U, with a change of sign for each exchange of rows."""
    n = factor_size(name, A)
    LU, pivots, _ = _factored(name, A)
    diagonal = LU.diagonal(0, -2, -1)
    return torch.where(pivots.real == iota(n) + 1, diagonal, -diagonal)


@operator
def det(A: Tensor) -> Tensor:
    return dense(_determinant_factors("linalg.det", A).prod(-1), dtype_of(A))


@operator
def slogdet(A: Tensor) -> Any:
    factors = _determinant_factors("linalg.slogdet", A)
    sign = dense(factors.sgn().prod(-1), dtype_of(A))
    return _LogDeterminant(sign, reals(factors.abs().log().sum(-1), A))
