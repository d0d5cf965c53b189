"""QR factorisation."""

from typing import Any

from _braze import sizes_of, static

from torch._support.common import (
    Tensor,
    named_result,
    operator,
    rank_of,
    require_same_dtype,
    same_sizes,
)
from torch._support.matrices import by_columns, computed, factor_sizes, identity

_Qr = named_result("linalg_qr", "Q", "R")


def _factored(name: str, A: Tensor) -> list[Tensor]:
    m, n = factor_sizes(name, A)
    return computed("qr", [(m, n), (min(m, n),)], 0, A)


def _reflected(reflectors: Tensor, tau: Tensor, B: Tensor, adjoint: bool = False) -> Tensor:
    shapes = [sizes_of(B)[-2:]]
    return computed("reflect", shapes, int(adjoint), reflectors, tau.unsqueeze(-1), B)[0]


def _require_reflectors(name: str, A: Tensor, tau: Tensor) -> None:
    count = min(factor_sizes(name, A))
    require_same_dtype(name, A, tau)
    if rank_of(tau) == 0 or not same_sizes(tau.shape[:-1], A.shape[:-2]) or tau.size(-1) > count:
        raise RuntimeError(
            f"{name}: tau of shape {list(tau.shape)} does not fit reflectors of {list(A.shape)}"
        )


@operator
def qr(A: Tensor, mode: str = "reduced") -> Any:
    mode = static(mode)
    if mode not in ("reduced", "complete", "r"):
        raise RuntimeError(f"linalg.qr: mode must be 'reduced', 'complete' or 'r', not '{mode}'")
    factors, tau = _factored("linalg.qr", A)
    m, n = sizes_of(A)[-2:]
    k = m if mode == "complete" else min(m, n)
    Q = A.new_empty(0) if mode == "r" else by_columns(_reflected(factors, tau, identity(m, k)), A)
    return _Qr(Q, by_columns(factors.narrow(-2, 0, k).triu(), A))


@operator
def householder_product(A: Tensor, tau: Tensor) -> Tensor:
    _require_reflectors("linalg.householder_product", A, tau)
    m, n = sizes_of(A)[-2:]
    if m < n:
        raise RuntimeError(
            f"linalg.householder_product: shape {list(A.shape)} has more columns than rows"
        )
    return by_columns(_reflected(A, tau, identity(m, n)), A)
