"""Norms and condition numbers."""

from collections.abc import Sequence

from _braze import is_instance, static

import torch
from torch._ops.statistics import _vector_norm
from torch._support.common import Dims, Tensor, canonical_dims, cast, inf, operator, rank_of
from torch._support.matrices import factor_sizes, largest, square_size
from torch._types import dtype as DType

type Order = float | str


@operator
def vector_norm(
    x: Tensor,
    ord: float = 2,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: DType | None = None,
) -> Tensor:
    return _vector_norm(x, ord, dim, keepdim, dtype=dtype)


@operator
def matrix_norm(
    A: Tensor,
    ord: Order = "fro",
    dim: Sequence[int] = (-2, -1),
    keepdim: bool = False,
    *,
    dtype: DType | None = None,
) -> Tensor:
    if rank_of(A) < 2 or len(dim) != 2:
        raise RuntimeError(
            f"matrix_norm: expected 2 dims of a matrix, got {dim} of {list(A.shape)}"
        )
    dims, order = canonical_dims(dim, rank_of(A)), static(ord)
    if order == "fro":
        return _vector_norm(A, 2, dims, keepdim, dtype=dtype)
    matrices = A.movedim(dims, (-2, -1))
    if order in ("nuc", 2, -2):
        terms = torch.linalg.svdvals(cast(matrices, dtype))
    elif order in (1, -1, inf, -inf):
        terms = _vector_norm(matrices, 1, -2 if abs(order) == 1 else -1, dtype=dtype)
    else:
        raise RuntimeError(f"matrix_norm: there is no norm of order {order}")
    if order == "nuc":
        result = terms.sum(-1)
    else:
        result = largest(terms).squeeze(-1) if order > 0 else terms.amin(-1)
    return result.unsqueeze(min(dims)).unsqueeze(max(dims)) if static(keepdim) else result


@operator
def norm(
    A: Tensor,
    ord: Order | None = None,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: DType | None = None,
) -> Tensor:
    dims = canonical_dims(dim, rank_of(A))
    if len(dims) not in (1, 2) and (ord is not None or dim is not None):
        raise RuntimeError(f"linalg.norm: expected 1 or 2 dimensions, but got {len(dims)}")
    if ord is not None and (len(dims) == 2 or is_instance(ord, str)):
        return matrix_norm(A, ord, dims, keepdim, dtype=dtype)
    return _vector_norm(A, 2 if ord is None else ord, dims, keepdim, dtype=dtype)


@operator
def cond(A: Tensor, p: Order | None = None) -> Tensor:
    is_empty, order = min(factor_sizes("linalg.cond", A)) == 0, 2 if p is None else static(p)
    if order not in ("fro", "nuc", 1, -1, 2, -2, inf, -inf):
        raise RuntimeError(f"linalg.cond: there is no norm of order {order}")
    if is_empty:
        return A.real.new_zeros(A.shape[:-2])
    if order in (2, -2):
        S = torch.linalg.svdvals(A)
        return S[..., 0] / S[..., -1] if order == 2 else S[..., -1] / S[..., 0]
    if order == "nuc":
        square_size("linalg.cond", A)
        S = torch.linalg.svdvals(A)
        return S.sum(-1) * S.reciprocal().sum(-1)
    inverse, info = torch.linalg.inv_ex(A)
    result = matrix_norm(A, order) * matrix_norm(inverse, order)
    return result.masked_fill((info != 0) | result.isnan(), inf)
