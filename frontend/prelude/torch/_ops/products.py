"""Products of vectors, matrices and batches of matrices."""

from collections.abc import Callable, Sequence
from typing import Any

import _braze
from _braze import Number, dtype_of, is_instance, known, sizes_of, static

from torch._ops.reshaping import _known_view, _with_sizes
from torch._support.common import (
    Tensor,
    broadcast_into,
    broadcast_sizes,
    canonical_dims,
    cast,
    compact,
    conjugate,
    is_half,
    is_sequence,
    operator,
    permuted,
    product,
    rank_of,
    refuse_bool,
    require_same_dtype,
    reshaped,
    tensor_of,
    widened,
)


def _require_ranks(name: str, a: Tensor, a_rank: int, b: Tensor, b_rank: int) -> None:
    if rank_of(a) != a_rank or rank_of(b) != b_rank:
        raise RuntimeError(
            f"{name}: expected tensors of {a_rank} and {b_rank} dimensions, "
            f"but got shapes {list(sizes_of(a))} and {list(sizes_of(b))}"
        )


@operator
def matmul(input: Tensor, other: Tensor) -> Tensor:
    left, right = sizes_of(input), sizes_of(other)
    if not left or not right:
        raise RuntimeError("matmul: both arguments need at least 1 dimension")
    if left[-1] != right[-2 if len(right) > 1 else 0]:
        raise RuntimeError(f"matmul: shapes {list(left)} and {list(right)} cannot be multiplied")
    require_same_dtype("matmul", input, other)
    refuse_bool("matmul", input)
    if len(right) == 1:
        result = matmul(input, other.unsqueeze(1))
        return reshaped(result, sizes_of(result)[:-1])
    if len(right) == 2:
        if len(left) == 2:
            return _braze.matmul(input, other)
        rows = _known_view(input, (product(left[:-1]), left[-1]))
        if rows is not None:
            return reshaped(_braze.matmul(rows, other), [*left[:-1], right[1]])
    if len(left) == 1:
        return reshaped(_batched(input.unsqueeze(0), other), [*right[:-2], right[-1]])
    return _batched(input, other)


def _batched(a: Tensor, b: Tensor) -> Tensor:
    batch = broadcast_sizes(sizes_of(a)[:-2], sizes_of(b)[:-2])
    a, b = [broadcast_into("matmul", x, [*batch, *sizes_of(x)[-2:]]) for x in (a, b)]
    return _braze.matmul(a, b)


@operator
def mm(input: Tensor, mat2: Tensor) -> Tensor:
    _require_ranks("mm", input, 2, mat2, 2)
    return matmul(input, mat2)


@operator
def bmm(input: Tensor, mat2: Tensor) -> Tensor:
    _require_ranks("bmm", input, 3, mat2, 3)
    if input.size(0) != mat2.size(0):
        raise RuntimeError(f"bmm: batches of {input.size(0)} and {mat2.size(0)} matrices")
    return matmul(input, mat2)


@operator
def mv(input: Tensor, vec: Tensor) -> Tensor:
    _require_ranks("mv", input, 2, vec, 1)
    return matmul(input, vec)


@operator
def dot(input: Tensor, tensor: Tensor) -> Tensor:
    _require_ranks("dot", input, 1, tensor, 1)
    require_same_dtype("dot", input, tensor)
    refuse_bool("dot", input)
    if input.size(0) != tensor.size(0):
        raise RuntimeError(f"dot: vectors of {input.size(0)} and {tensor.size(0)} elements")
    return cast(_braze.reduce("sum", widened(input) * widened(tensor), 1), dtype_of(input))


@operator
def vdot(input: Tensor, other: Tensor) -> Tensor:
    return dot(conjugate(input), other)


@operator
def outer(input: Tensor, vec2: Tensor) -> Tensor:
    _require_ranks("outer", input, 1, vec2, 1)
    return input.unsqueeze(1) * vec2


@operator
def inner(input: Tensor, other: Tensor) -> Tensor:
    if rank_of(input) == 0 or rank_of(other) == 0:
        return input * other
    return tensordot(input, other, ([-1], [-1]))


# A product and a sum


def _added_to(name: str, x: Tensor, term: Tensor, beta: Number, alpha: Number) -> Tensor:
    """beta * x + alpha * term, where a beta of 0 hides even a NaN."""
    require_same_dtype(name, x, term)
    kind, x = dtype_of(x), broadcast_into(name, x, sizes_of(term))
    if not known(alpha == 1):
        term = term * tensor_of(alpha, kind)
    if static(beta == 0):
        return term
    return term + (x if known(beta == 1) else x * tensor_of(beta, kind))


def _product_added_to(
    name: str,
    multiply: Callable[..., Tensor],
    x: Tensor,
    a: Tensor,
    b: Tensor,
    beta: Number,
    alpha: Number,
) -> Tensor:
    if known(alpha == 1) or not is_half(dtype_of(x)):
        return _added_to(name, x, multiply(a, b), beta, alpha)
    # The product may be too large for a half until it is scaled.
    require_same_dtype(name, x, a, b)
    term = multiply(widened(a), widened(b))
    return cast(_added_to(name, widened(x), term, beta, alpha), dtype_of(x))


@operator
def addmm(
    input: Tensor, mat1: Tensor, mat2: Tensor, *, beta: Number = 1, alpha: Number = 1
) -> Tensor:
    return _product_added_to("addmm", mm, input, mat1, mat2, beta, alpha)


@operator
def baddbmm(
    input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: Number = 1, alpha: Number = 1
) -> Tensor:
    return _product_added_to("baddbmm", bmm, input, batch1, batch2, beta, alpha)


@operator(compute="float")
def addbmm(
    input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: Number = 1, alpha: Number = 1
) -> Tensor:
    total = bmm(batch1, batch2).sum(0, dtype=dtype_of(batch1))
    return _added_to("addbmm", input, total, beta, alpha)


@operator(compute="float")
def addmv(
    input: Tensor, mat: Tensor, vec: Tensor, *, beta: Number = 1, alpha: Number = 1
) -> Tensor:
    return _added_to("addmv", input, mv(mat, vec), beta, alpha)


@operator(compute="float")
def addr(
    input: Tensor, vec1: Tensor, vec2: Tensor, *, beta: Number = 1, alpha: Number = 1
) -> Tensor:
    kind = _braze.result_type(input, vec1, vec2)
    return _added_to("addr", cast(input, kind), cast(outer(vec1, vec2), kind), beta, alpha)


# Over any dimensions


def _as_matrices(x: Tensor, *groups: Sequence[int]) -> Tensor:
    """x with each group of its dimensions merged into one."""
    sizes = sizes_of(x)
    order = [dim for group in groups for dim in group]
    return _with_sizes(permuted(x, order), [product([sizes[d] for d in group]) for group in groups])


@operator
def tensordot(a: Tensor, b: Tensor, dims: Any = 2) -> Tensor:
    if is_instance(dims, Tensor):
        dims = dims.tolist()
    if not is_sequence(dims):
        if (dims < 0) | (dims > min(rank_of(a), rank_of(b))):
            raise RuntimeError(f"tensordot: cannot contract {dims} dimensions")
        dims = list(range(-static(dims), 0)), list(range(static(dims)))
    a_inner, b_inner = canonical_dims(dims[0], rank_of(a)), canonical_dims(dims[1], rank_of(b))
    if len(a_inner) != len(b_inner):
        raise RuntimeError(f"tensordot: {dims[0]} and {dims[1]} differ in length")
    for i, j in zip(a_inner, b_inner):
        a, b = _matched("tensordot", a, i, b, j)
    a_outer = [d for d in range(rank_of(a)) if d not in a_inner]
    b_outer = [d for d in range(rank_of(b)) if d not in b_inner]
    result = matmul(_as_matrices(a, a_outer, a_inner), _as_matrices(b, b_inner, b_outer))
    return reshaped(result, [a.size(d) for d in a_outer] + [b.size(d) for d in b_outer])


def _matched(name: str, a: Tensor, i: int, b: Tensor, j: int) -> tuple[Tensor, Tensor]:
    """Broadcasts dimension i of a with dimension j of b."""
    a_sizes, b_sizes = list(sizes_of(a)), list(sizes_of(b))
    if known(a_sizes[i] == b_sizes[j]):
        return a, b
    a_sizes[i] = b_sizes[j] = _braze.select(a_sizes[i] == 1, b_sizes[j], a_sizes[i])
    return broadcast_into(name, a, a_sizes), broadcast_into(name, b, b_sizes)


@operator
def kron(input: Tensor, other: Tensor) -> Tensor:
    rank = max(rank_of(input), rank_of(other))
    a, b = [x[(None,) * (rank - rank_of(x))] for x in (input, other)]
    every = slice(None)
    blocks = a[(every, None) * rank] * b[(None, every) * rank]
    return reshaped(compact(blocks), [m * n for m, n in zip(sizes_of(a), sizes_of(b))])


@operator(compute="float")
def cross(input: Tensor, other: Tensor, dim: int | None = None) -> Tensor:
    require_same_dtype("cross", input, other)
    refuse_bool("cross", input)
    if dim is None:
        dim = [*[d for d in range(rank_of(input)) if static(input.size(d) == 3)], 0][0]
    if rank_of(input) != rank_of(other) or (input.size(dim) != 3) | (other.size(dim) != 3):
        raise RuntimeError(
            f"cross: expected size 3 in dimension {dim} of tensors of one rank, "
            f"but got shapes {list(sizes_of(input))} and {list(sizes_of(other))}"
        )
    return input.roll(-1, dim) * other.roll(1, dim) - input.roll(1, dim) * other.roll(-1, dim)


ger = outer
