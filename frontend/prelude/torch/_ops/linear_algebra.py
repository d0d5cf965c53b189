"""The spellings that are older than `torch.linalg`."""

from collections.abc import Sequence
from typing import Any

from _braze import dtype_of, sizes_of, static

from torch import linalg
from torch._support.common import (
    Tensor,
    dense,
    named_result,
    nan,
    operator,
    rank_of,
    require_same_dtype,
    same_sizes,
)
from torch._support.matrices import (
    by_columns,
    factor_size,
    identity,
    matrix_sizes,
    require_pivots,
    require_success,
    require_system,
)
from torch.linalg import _elimination, _householder

_LogDeterminant = named_result("slogdet", "sign", "logabsdet")
_Unpacked = named_result("lu_unpack", "P", "L", "U")
_TriangularSolution = named_result("triangular_solve", "solution", "cloned_coefficient")
_Reflectors = named_result("geqrf", "a", "tau")
_Qr = named_result("qr", "Q", "R")
_Svd = named_result("svd", "U", "S", "V")


@operator
def inverse(input: Tensor) -> Tensor:
    return linalg.inv(input)


@operator
def pinverse(input: Tensor, rcond: float = 1e-15) -> Tensor:
    return linalg.pinv(input, rcond)


@operator
def det(input: Tensor) -> Tensor:
    return linalg.det(input)


@operator
def slogdet(input: Tensor) -> Any:
    return _LogDeterminant(*linalg.slogdet(input))


@operator
def logdet(input: Tensor) -> Tensor:
    sign, size = linalg.slogdet(input)
    return sign.log() + size if input.is_complex() else size.masked_fill(sign < 0, nan)


@operator
def matrix_exp(input: Tensor) -> Tensor:
    return linalg.matrix_exp(input)


@operator
def matrix_power(input: Tensor, n: int) -> Tensor:
    return linalg.matrix_power(input, n)


@operator
def chain_matmul(*matrices: Any) -> Tensor:
    if len(matrices) == 1 and isinstance(matrices[0], (list, tuple)):
        matrices = matrices[0]
    if any(rank_of(x) != 2 for x in matrices):
        raise RuntimeError("chain_matmul: expected only matrices")
    return matrices[0].clone() if len(matrices) == 1 else linalg.multi_dot(matrices)


@operator
def frobenius_norm(input: Tensor, dim: int | Sequence[int], keepdim: bool = False) -> Tensor:
    return linalg.norm(input, None, dim, keepdim)


@operator
def nuclear_norm(input: Tensor, dim: Any = None, keepdim: bool = False) -> Tensor:
    if isinstance(dim, bool):
        dim, keepdim = None, dim
    return linalg.matrix_norm(input, "nuc", (-2, -1) if dim is None else dim, keepdim)


# LU and Cholesky


@operator
def lu(A: Tensor, pivot: bool = True, get_infos: bool = False) -> tuple[Tensor, ...]:
    return tuple(linalg.lu_factor_ex(A, pivot=pivot))[: 3 if static(get_infos) else 2]


@operator
def lu_solve(input: Tensor, LU_data: Tensor, LU_pivots: Tensor) -> Tensor:
    return linalg.lu_solve(LU_data, LU_pivots, input)


@operator
def lu_unpack(
    LU_data: Tensor, LU_pivots: Tensor, unpack_data: bool = True, unpack_pivots: bool = True
) -> Any:
    matrix_sizes("lu_unpack", LU_data)
    P, L, U = [LU_data.new_empty(0) for _ in range(3)]
    if static(unpack_pivots):
        require_pivots("lu_unpack", LU_pivots, LU_data)
        P = _elimination._permutation(LU_pivots, LU_data)
    if static(unpack_data):
        L, U = _elimination._triangles(LU_data, LU_data)
    return _Unpacked(P, L, U)


@operator
def triangular_solve(
    input: Tensor,
    A: Tensor,
    upper: bool = True,
    transpose: bool = False,
    unitriangular: bool = False,
) -> Any:
    require_system("triangular_solve", A, input)
    factor = A.mT if static(transpose) else A
    X = linalg.solve_triangular(
        factor, input, upper=upper != transpose, unitriangular=unitriangular
    )
    return _TriangularSolution(X, by_columns(A.expand(*X.shape[:-2], -1, -1), A))


@operator
def cholesky(input: Tensor, upper: bool = False) -> Tensor:
    return linalg.cholesky(input, upper=upper)


def _cholesky_solved(factor: Tensor, B: Tensor, upper: bool) -> Tensor:
    L = factor.mH if static(upper) else factor
    halfway = _elimination._substituted(L, B, False)
    return by_columns(_elimination._substituted(L.mH, halfway, True), factor)


@operator
def cholesky_solve(input: Tensor, input2: Tensor, upper: bool = False) -> Tensor:
    require_system("cholesky_solve", input2, input)
    return _cholesky_solved(input2, input, upper)


@operator
def cholesky_inverse(input: Tensor, upper: bool = False) -> Tensor:
    n = factor_size("cholesky_inverse", input)
    is_singular = (input.diagonal(0, -2, -1) == 0).any(-1)
    require_success("cholesky_inverse", is_singular, "The input matrix is singular.")
    return _cholesky_solved(input, identity(n, n), upper)


# QR and SVD


@operator
def qr(input: Tensor, some: bool = True) -> Any:
    return _Qr(*linalg.qr(input, "reduced" if static(some) else "complete"))


@operator
def geqrf(input: Tensor) -> Any:
    factors, tau = _householder._factored("geqrf", input)
    return _Reflectors(by_columns(factors, input), dense(tau, dtype_of(input)))


@operator
def orgqr(input: Tensor, input2: Tensor) -> Tensor:
    return linalg.householder_product(input, input2)


@operator
def ormqr(
    input: Tensor, input2: Tensor, input3: Tensor, left: bool = True, transpose: bool = False
) -> Tensor:
    _householder._require_reflectors("ormqr", input, input2)
    require_same_dtype("ormqr", input, input3)
    matrix_sizes("ormqr", input3)
    other = input3 if static(left) else input3.mH
    if not same_sizes(sizes_of(other)[:-1], sizes_of(input)[:-1]):
        raise RuntimeError(f"ormqr: shapes {list(input.shape)} and {list(input3.shape)} do not fit")
    result = _householder._reflected(input, input2, other, transpose == left)
    return by_columns(result if left else result.mH, input)


@operator
def svd(input: Tensor, some: bool = True, compute_uv: bool = True) -> Any:
    if static(compute_uv):
        U, S, Vh = linalg.svd(input, not some)
        return _Svd(U, S, Vh.mH)
    S = linalg.svdvals(input)
    U, V = [input.new_zeros(*input.shape[:-2], size, size) for size in input.shape[-2:]]
    return _Svd(U, S, V.mT)
