"""Eigenvalues and eigenvectors."""

from typing import Any

from _braze import dtype_of, static

from torch._support.common import Tensor, cast, dense, named_result, operator
from torch._support.matrices import by_columns, computed, factor_size, reals, require_success

_Eig = named_result("linalg_eig", "eigenvalues", "eigenvectors")
_Eigh = named_result("linalg_eigh", "eigenvalues", "eigenvectors")

_NO_CONVERGENCE = (
    "The algorithm failed to converge because the input matrix contains non-finite values "
    "or is ill-conditioned."
)


def _decomposed(name: str, A: Tensor, with_vectors: bool) -> list[Tensor]:
    n = A.size(-1)
    shapes = [(n,), (), (n, n)] if with_vectors else [(n,), ()]
    values, info, *vectors = computed(name, shapes, int(with_vectors), A)
    require_success("linalg." + name, info, _NO_CONVERGENCE)
    return [values, *vectors]


def _hermitian(A: Tensor, UPLO: str, with_vectors: bool) -> list[Tensor]:
    factor_size("linalg.eigh", A)
    if static(UPLO) not in ("L", "U", "l", "u"):
        raise RuntimeError(f"linalg.eigh: UPLO must be 'L' or 'U', not '{UPLO}'")
    values, *vectors = _decomposed("eigh", A if UPLO in "Ll" else A.mH, with_vectors)
    return [values.real, *vectors]


@operator
def eigh(A: Tensor, UPLO: str = "L") -> Any:
    values, vectors = _hermitian(A, UPLO, True)
    return _Eigh(reals(values, A), by_columns(vectors, A))


@operator
def eigvalsh(A: Tensor, UPLO: str = "L") -> Tensor:
    return reals(_hermitian(A, UPLO, False)[0], A)


@operator
def matrix_sqrth(A: Tensor) -> Tensor:
    values, vectors = _hermitian(A, "L", True)
    return dense(vectors * values.clamp(min=0).sqrt().unsqueeze(-2) @ vectors.mH, dtype_of(A))


def _as_complex(A: Tensor) -> Tensor:
    factor_size("linalg.eig", A)
    return cast(A, dtype_of(A).to_complex())


@operator
def eig(A: Tensor) -> Any:
    A = _as_complex(A)
    values, vectors = _decomposed("eig", A, True)
    return _Eig(dense(values, dtype_of(A)), by_columns(vectors, A))


@operator
def eigvals(A: Tensor) -> Tensor:
    A = _as_complex(A)
    return dense(_decomposed("eig", A, False)[0], dtype_of(A))
