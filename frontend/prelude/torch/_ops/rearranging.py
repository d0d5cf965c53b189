"""Copies whose elements are reversed, rotated, repeated or masked by their place."""

from collections.abc import Sequence
from typing import Any

from _braze import (
    Sizes,
    dtype_of,
    full,
    int_max,
    iota,
    is_instance,
    offset_of,
    pointwise,
    routine,
    sizes_of,
    static,
    store,
    strided,
    strides_of,
)

from torch._ops.indexing import _picked, _position_vector
from torch._ops.joining import cat
from torch._support.common import (
    Dims,
    Tensor,
    along,
    broadcast_into,
    canonical_dim,
    canonical_dims,
    compact,
    dense,
    entry_at,
    int64,
    int_list,
    numel_of,
    operator,
    rank_of,
    replaced,
    require_sizes,
    reshaped,
    sliced,
    tensor_of,
)
from torch._support.layouts import like_elementwise

# Reversing and rotating


@operator
def flip(input: Tensor, *axes: Any, dims: Dims = None) -> Tensor:
    sizes, result = sizes_of(input), input
    for dim in canonical_dims(int_list(axes) if dims is None else dims, len(sizes)):
        if sizes:
            result = _picked(result, dim, sizes[dim] - 1 - iota(sizes[dim]))
    return input.clone() if result is input else like_elementwise(result, input)


@operator
def flipud(input: Tensor) -> Tensor:
    if rank_of(input) == 0:
        raise RuntimeError("flipud: expected at least 1 dimension")
    return flip(input, 0)


@operator
def fliplr(input: Tensor) -> Tensor:
    return flip(input, 1)


@operator
def rot90(input: Tensor, k: int = 1, dims: Sequence[int] = (0, 1)) -> Tensor:
    if len(dims) != 2:
        raise RuntimeError(f"rot90: expected 2 dims, but got {len(dims)}")
    (a, b), turns = canonical_dims(dims, rank_of(input)), static(k % 4)
    if turns == 0:
        return dense(input)
    flipped = flip(input, ((b,), (a, b), (a,))[turns - 1])
    return flipped.transpose(a, b) if turns % 2 else flipped


@operator
def roll(input: Tensor, shifts: int | Sizes, dims: Dims = None) -> Tensor:
    shifts = int_list((shifts,))
    dims = [] if dims is None else int_list((dims,))
    if not dims and len(shifts) == 1:
        return reshaped(roll(input.flatten(), shifts, 0), sizes_of(input))
    if not shifts or len(shifts) != len(dims):
        raise RuntimeError(f"roll: got {len(shifts)} shifts for {len(dims)} dims")
    for shift, dim in zip(shifts, dims):
        size = entry_at(sizes_of(input), dim)
        first = -shift % int_max(size, 1)
        dim = canonical_dim(dim, rank_of(input))
        input = cat([sliced(input, dim, first, size - first), sliced(input, dim, 0, first)], dim)
    return input


# Repeating


@operator
def repeat(input: Tensor, *sizes: Any, repeats: Sizes | None = None) -> Tensor:
    counts = int_list(sizes if repeats is None else repeats)
    extra = len(counts) - rank_of(input)
    if extra < 0:
        raise RuntimeError(f"repeat: got {len(counts)} counts for {rank_of(input)} dimensions")
    require_sizes("repeat", counts)
    own, strides = [*[1] * extra, *sizes_of(input)], [*[0] * extra, *strides_of(input)]
    copies = strided(
        input,
        [size for pair in zip(counts, own) for size in pair],
        [step for stride in strides for step in (0, stride)],
        offset_of(input),
    )
    return reshaped(dense(copies), [count * size for count, size in zip(counts, own)])


@operator
def tile(input: Tensor, *sizes: Any, dims: Sizes | None = None) -> Tensor:
    counts = int_list(sizes if dims is None else dims)
    return repeat(input, [1] * (rank_of(input) - len(counts)) + counts)


@operator
def repeat_interleave(
    input: Tensor,
    repeats: Any = None,
    dim: int | None = None,
    *,
    output_size: int | None = None,
) -> Tensor:
    if repeats is None:
        input, repeats = iota(numel_of(input)).type_as(input), input
    if dim is None:
        input, dim = input.flatten(), 0
    sizes = sizes_of(input)
    size, dim = entry_at(sizes, dim), canonical_dim(dim, len(sizes))
    if is_instance(repeats, Tensor):
        result = _picked(input, dim, _owners(repeats, size))
    else:
        require_sizes("repeat_interleave", (repeats,))
        copies = input.unsqueeze(dim + 1)
        copies = copies.expand(replaced(sizes_of(copies), dim + 1, repeats))
        result = reshaped(dense(copies), replaced(sizes, dim, size * repeats))
    if output_size is not None:
        if output_size != result.size(dim):
            raise RuntimeError(f"repeat_interleave: expected an output_size of {result.size(dim)}")
    return result


def _owners(repeats: Tensor, size: int) -> Tensor:
    """Each position below `size`, as often as `repeats` says."""
    counts = _position_vector("repeat_interleave", repeats)
    counts = broadcast_into("repeat_interleave", counts, (size,))
    if (counts < 0).any():
        raise RuntimeError("repeat_interleave: repeats must not be negative")
    # Summed as floats, which cannot wrap. A total that they round is too large anyway.
    total = int_max(int(counts.double().sum().clamp(max=2.0**62)), 0)
    return routine("tensor.searchsorted", int64, (total,), counts.cumsum(0), iota(total), True)


# Triangles and diagonals


def _offsets_from_diagonal(name: str, x: Tensor) -> Tensor:
    if rank_of(x) < 2:
        raise RuntimeError(f"{name}: expected at least 2 dimensions, but got {rank_of(x)}")
    return iota(x.size(-1)) - along(iota(x.size(-2)), 0, 2)


def _kept_where(mask: Tensor, x: Tensor) -> Tensor:
    return compact(pointwise("where", mask, x, tensor_of(0, dtype_of(x))))


@operator
def tril(input: Tensor, diagonal: int = 0) -> Tensor:
    return _kept_where(_offsets_from_diagonal("tril", input) <= diagonal, input)


@operator
def triu(input: Tensor, diagonal: int = 0) -> Tensor:
    return _kept_where(_offsets_from_diagonal("triu", input) >= diagonal, input)


@operator
def diag_embed(input: Tensor, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    side = entry_at(sizes_of(input), -1) + int_max(offset, -offset)
    sizes = list(sizes_of(input)[:-1])
    for dim in sorted(canonical_dims((dim1, dim2), len(sizes) + 2)):
        sizes.insert(dim, side)
    result = full(dtype_of(input), sizes, 0)
    store(result.diagonal(offset, dim1, dim2), input)
    return result


@operator
def diag(input: Tensor, diagonal: int = 0) -> Tensor:
    if rank_of(input) not in (1, 2):
        raise RuntimeError(f"diag: expected 1 or 2 dimensions, but got {rank_of(input)}")
    return diag_embed(input, diagonal) if rank_of(input) == 1 else dense(input.diagonal(diagonal))


@operator
def diagflat(input: Tensor, offset: int = 0) -> Tensor:
    return diag_embed(input.flatten(), offset)
