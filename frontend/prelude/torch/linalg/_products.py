"""Products, powers and the exponential."""

from collections.abc import Sequence
from math import factorial

from _braze import dtype_of, is_static, sizes_of, static

import torch
from torch._ops import products, views
from torch._support.common import (
    Tensor,
    at_least_1d,
    dense,
    operator,
    rank_of,
    require_inexact,
    require_same_dtype,
)
from torch._support.matrices import identity, largest, square_size, wide

matmul = products.matmul


@operator
def cross(input: Tensor, other: Tensor, *, dim: int = -1) -> Tensor:
    return products.cross(input, other, dim)


@operator
def diagonal(A: Tensor, *, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    return views.diagonal(A, offset, dim1, dim2)


@operator(compute="float")
def vecdot(x: Tensor, y: Tensor, *, dim: int = -1) -> Tensor:
    require_inexact("linalg.vecdot", x)
    require_same_dtype("linalg.vecdot", x, y)
    return (x.conj() * y).sum(dim)


@operator
def vander(x: Tensor, N: int | None = None) -> Tensor:
    x = at_least_1d(x)
    count = x.size(-1) if N is None else N
    if count < 2:
        raise RuntimeError(f"linalg.vander: N must be greater than 1, but is {count}")
    powers = x.unsqueeze(-1).expand(*sizes_of(x), count - 1).cumprod(-1)
    return torch.cat([powers.new_ones(*sizes_of(x), 1), powers], -1)


def _cheapest_splits(sizes: Sequence[int]) -> dict[tuple[int, int], int]:
    """For the product of each range of matrices, whose sides these are, where to divide it."""
    costs, splits = {(i, i + 1): 0 for i in range(len(sizes))}, {}
    for count in range(2, len(sizes)):
        for i in range(len(sizes) - count):
            j = i + count
            costs[i, j], splits[i, j] = min(
                (costs[i, k] + costs[k, j] + sizes[i] * sizes[k] * sizes[j], k)
                for k in range(i + 1, j)
            )
    return splits


@operator
def multi_dot(tensors: Sequence[Tensor]) -> Tensor:
    if len(tensors) < 2:
        raise RuntimeError(f"multi_dot: expected at least 2 tensors, but got {len(tensors)}")
    for i, x in enumerate(tensors):
        if rank_of(x) != 2 and (rank_of(x) != 1 or 0 < i < len(tensors) - 1):
            raise RuntimeError(f"multi_dot: tensor {i} must be a matrix, not {list(x.shape)}")
    first, last = tensors[0], tensors[-1]
    sizes = [first.size(0) if rank_of(first) == 2 else 1, *[x.size(0) for x in tensors[1:]]]
    sizes.append(last.size(1) if rank_of(last) == 2 else 1)
    # The order is fixed now, so a size that is still open counts as a middling one.
    splits = _cheapest_splits([size if is_static(size) else 64 for size in sizes])

    def multiplied(i: int, j: int) -> Tensor:
        if j == i + 1:
            return tensors[i]
        return matmul(multiplied(i, splits[i, j]), multiplied(splits[i, j], j))

    return multiplied(0, len(tensors))


@operator
def matrix_power(A: Tensor, n: int) -> Tensor:
    size, n = square_size("linalg.matrix_power", A), static(n)
    if n < 0:
        return matrix_power(torch.linalg.inv(A), -n)
    if n <= 1:
        return dense(A if n else torch.eye(size, dtype=A.dtype).expand_as(A))
    root = matrix_power(A, n // 2)
    return root @ root @ A if n % 2 else root @ root


@operator
def matrix_exp(A: Tensor) -> Tensor:
    """Halves each matrix until its norm is at most 1, and squares its Taylor series as often."""
    n = square_size("linalg.matrix_exp", A)
    require_inexact("linalg.matrix_exp", A)
    norms = largest(wide(A).abs().sum(-2)).unsqueeze(-1)
    halvings = norms.log2().ceil().nan_to_num(0, 0, 0).clamp(min=0)
    X = wide(A) * (-halvings).exp2()
    powers = [identity(n, n), X, X @ X]
    powers.append(powers[2] @ X)
    fourth, result = powers[2] @ powers[2], None
    for first in (16, 12, 8, 4, 0):  # The first term left out is below 1 / 20!.
        terms = sum(power / factorial(first + k) for k, power in enumerate(powers))
        result = terms if result is None else result @ fourth + terms
    for step in range(int(largest(halvings.flatten()).item())):
        result = torch.where(halvings > step, result @ result, result)
    return dense(result, dtype_of(A))
