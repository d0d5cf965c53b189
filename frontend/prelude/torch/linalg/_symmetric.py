"""Cholesky's factorisation, and LDL for symmetric matrices that are not definite."""

from typing import Any

from _braze import sizes_of, static

from torch._support.common import Tensor, named_result, operator
from torch._support.matrices import (
    by_columns,
    computed,
    factor_size,
    integers,
    require_pivots,
    require_success,
    require_system,
)

_CholeskyEx = named_result("linalg_cholesky_ex", "L", "info")
_Factor = named_result("linalg_ldl_factor", "LD", "pivots")
_FactorEx = named_result("linalg_ldl_factor_ex", "LD", "pivots", "info")

_NOT_POSITIVE = (
    "The factorization could not be completed because the input is not positive-definite "
    "(the leading minor of order # is not positive-definite)."
)


@operator
def cholesky_ex(A: Tensor, *, upper: bool = False, check_errors: bool = False) -> Any:
    n = factor_size("linalg.cholesky", A)
    # A^T = L L^H gives A = U^H U for U = L^T.
    L, info = computed("cholesky", [(n, n), ()], 0, A.mT if static(upper) else A)
    if check_errors:
        require_success("linalg.cholesky", info, _NOT_POSITIVE)
    return _CholeskyEx(by_columns(L.mT if upper else L, A), integers(info))


@operator
def cholesky(A: Tensor, *, upper: bool = False) -> Tensor:
    return cholesky_ex(A, upper=upper, check_errors=True).L


@operator
def ldl_factor_ex(A: Tensor, *, hermitian: bool = False, check_errors: bool = False) -> Any:
    n = factor_size("linalg.ldl_factor", A)
    LD, pivots, info = computed("ldl", [(n, n), (n,), ()], int(hermitian), A)
    if check_errors:
        require_success("linalg.ldl_factor", info, "D[#,#] is zero: the matrix is singular.")
    return _FactorEx(by_columns(LD, A), integers(pivots), integers(info))


@operator
def ldl_factor(A: Tensor, *, hermitian: bool = False) -> Any:
    return _Factor(*ldl_factor_ex(A, hermitian=hermitian, check_errors=True)[:2])


@operator
def ldl_solve(LD: Tensor, pivots: Tensor, B: Tensor, *, hermitian: bool = False) -> Tensor:
    require_system("linalg.ldl_solve", LD, B)
    require_pivots("linalg.ldl_solve", pivots, LD)
    (X,) = computed("ldl_solve", [sizes_of(B)[-2:]], int(hermitian), LD, pivots.unsqueeze(-1), B)
    return by_columns(X, B)
