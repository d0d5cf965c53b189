"""`torch.linalg`: norms and products. What needs a factorisation is not here."""

from collections.abc import Sequence

from _braze import is_instance, static, unsupported

from torch._ops import products, views
from torch._ops.creation import eye
from torch._ops.products import matmul
from torch._ops.statistics import _vector_norm
from torch._support.common import Dims, Tensor, canonical_dims, inf, operator, rank_of
from torch._types import dtype as DType

type Order = float | str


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
    (rows, columns), order = canonical_dims(dim, rank_of(A)), static(ord)
    if order == "fro":
        return _vector_norm(A, 2, dim, keepdim, dtype=dtype)
    if order in ("nuc", 2, -2):
        unsupported(f"the matrix norm of order {order}")
    if order not in (1, -1, inf, -inf):
        raise RuntimeError(f"matrix_norm: there is no norm of order {order}")
    summed, compared = (rows, columns) if abs(order) == 1 else (columns, rows)
    sums = _vector_norm(A, 1, summed, True, dtype=dtype)
    result = sums.amax(compared, True) if order > 0 else sums.amin(compared, True)
    return result if static(keepdim) else result.squeeze(dim)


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
def cross(input: Tensor, other: Tensor, *, dim: int = -1) -> Tensor:
    return products.cross(input, other, dim)


@operator
def diagonal(A: Tensor, *, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    return views.diagonal(A, offset, dim1, dim2)


@operator(compute="float")
def vecdot(x: Tensor, y: Tensor, *, dim: int = -1) -> Tensor:
    return (x * y).sum(dim)


@operator
def multi_dot(tensors: Sequence[Tensor]) -> Tensor:
    if len(tensors) < 2:
        raise RuntimeError(f"multi_dot: expected at least 2 tensors, but got {len(tensors)}")
    result = tensors[0]
    for factor in tensors[1:]:
        result = matmul(result, factor)
    return result


@operator
def matrix_power(A: Tensor, n: int) -> Tensor:
    if rank_of(A) < 2 or A.size(-1) != A.size(-2):
        raise RuntimeError(f"matrix_power: expected square matrices, but got {list(A.shape)}")
    n = static(n)
    if n < 0:
        unsupported("a negative matrix power")
    if n <= 1:
        return (A if n else eye(A.size(-1), dtype=A.dtype).expand_as(A)).clone()
    root = matrix_power(A, n // 2)
    return root @ root @ A if n % 2 else root @ root
