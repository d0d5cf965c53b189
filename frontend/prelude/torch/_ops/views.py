"""Views that add, drop, reorder, repeat or narrow dimensions."""

from collections.abc import Sequence
from typing import Any

import _braze
from _braze import Sizes, int_max, int_min, known, offset_of, sizes_of, strided, strides_of

from torch._support.common import (
    Dims,
    Tensor,
    broadcast_into,
    canonical_dim,
    canonical_dims,
    conjugate,
    entry_at,
    int_list,
    operator,
    permuted,
    rank_of,
    replaced,
    require_countable,
    require_sizes,
    sliced,
    wrapped,
)


@operator
def detach(input: Tensor) -> Tensor:
    return strided(input, sizes_of(input), strides_of(input), offset_of(input))


@operator
def as_strided(
    input: Tensor, size: Sizes, stride: Sizes, storage_offset: int | None = None
) -> Tensor:
    if len(size) != len(stride):
        raise RuntimeError(f"as_strided: got {len(size)} sizes, but {len(stride)} strides")
    if storage_offset is not None:
        _braze.place_of(input)
    offset = offset_of(input) if storage_offset is None else storage_offset
    require_sizes("as_strided", [*size, *stride, offset])
    require_countable("as_strided", size)
    if sum([float(count) * step for count, step in zip(size, stride)]) >= 2.0**62:
        raise RuntimeError("as_strided: the size of the view's storage overflows")
    end, capacity = _end_of(size, stride, offset), _braze.capacity_of(input)
    if end > capacity:
        raise RuntimeError(f"as_strided: the view needs {end} elements of a storage of {capacity}")
    return strided(input, size, stride, offset)


def _end_of(sizes: Sizes, strides: Sizes, offset: int) -> int:
    end, is_empty = offset + 1, False
    for size, stride in zip(sizes, strides):
        end += (size - 1) * stride
        is_empty |= size == 0
    return _braze.select(is_empty, 0, end)


# Order


@operator
def permute(input: Tensor, *order: Any, dims: Sequence[int] | None = None) -> Tensor:
    order, rank = int_list(order) if dims is None else dims, rank_of(input)
    if len(order) != rank:
        raise RuntimeError(f"permute: got {len(order)} dims for a tensor of {rank} dimensions")
    return permuted(input, canonical_dims(order, rank))


@operator
def transpose(input: Tensor, dim0: int, dim1: int) -> Tensor:
    rank = rank_of(input)
    a, b = canonical_dim(dim0, rank), canonical_dim(dim1, rank)
    order = list(range(rank))
    if a != b:
        order[a], order[b] = b, a
    return permuted(input, order)


@operator
def t(input: Tensor) -> Tensor:
    if rank_of(input) > 2:
        raise RuntimeError(f"t: expected at most 2 dimensions, but got {rank_of(input)}")
    return _reversed_dims(input)


@operator
def _reversed_dims(input: Tensor) -> Tensor:
    return permuted(input, range(rank_of(input) - 1, -1, -1))


@operator
def _transposed_matrices(input: Tensor) -> Tensor:
    if rank_of(input) == 1:
        raise RuntimeError("mT: expected a matrix or a batch of matrices, but got a vector")
    return transpose(input, -2, -1) if rank_of(input) else input


@operator
def adjoint(input: Tensor) -> Tensor:
    return conjugate(_transposed_matrices(input))


@operator
def _matrix_adjoint(input: Tensor) -> Tensor:
    if rank_of(input) not in (0, 2):
        raise RuntimeError(f"H: expected a matrix, but got {rank_of(input)} dimensions")
    return adjoint(input)


@operator
def movedim(input: Tensor, source: Dims, destination: Dims) -> Tensor:
    rank = rank_of(input)
    sources, places = canonical_dims(source, rank), canonical_dims(destination, rank)
    if len(sources) != len(places):
        raise RuntimeError(f"movedim: {source} and {destination} differ in length")
    rest = [d for d in range(rank) if d not in sources]
    return permuted(
        input, [sources[places.index(d)] if d in places else rest.pop(0) for d in range(rank)]
    )


# Dimensions of size 1


@operator
def unsqueeze(input: Tensor, dim: int) -> Tensor:
    sizes, strides = list(sizes_of(input)), list(strides_of(input))
    dim = canonical_dim(dim, len(sizes) + 1)
    strides.insert(dim, sizes[dim] * strides[dim] if dim < len(sizes) else 1)
    sizes.insert(dim, 1)
    return strided(input, sizes, strides, offset_of(input))


@operator
def squeeze(input: Tensor, *dims: Any, dim: Dims = None) -> Tensor:
    chosen = canonical_dims(int_list(dims) if dims else dim, rank_of(input))
    result = detach(input)
    for dim in range(rank_of(input) - 1, -1, -1):
        if dim in chosen:
            result = _without_unit_dim(result, dim)
    return result


@operator
def _without_unit_dim(x: Tensor, dim: int) -> Tensor:
    """For a symbolic size this branches, and what follows is specialised for both ranks."""
    return select(x, dim, 0) if sizes_of(x)[dim] == 1 else x


@operator
def expand(input: Tensor, *sizes: Any, size: Sizes | None = None, implicit: bool = False) -> Tensor:
    wanted, own = int_list(sizes if size is None else size), sizes_of(input)
    extra = len(wanted) - len(own)
    for d in range(max(extra, 0), len(wanted)):
        wanted[d] = _braze.select(wanted[d] == -1, own[d - extra], wanted[d])
    require_sizes("expand", wanted)
    require_countable("expand", wanted)
    return broadcast_into("expand", input, wanted)


@operator
def expand_as(input: Tensor, other: Tensor) -> Tensor:
    return broadcast_into("expand_as", input, sizes_of(other))


# Parts


@operator
def select(input: Tensor, dim: int, index: int) -> Tensor:
    sizes, strides = list(sizes_of(input)), list(strides_of(input))
    if not sizes:
        raise IndexError("select: cannot index a 0-d tensor")
    dim = canonical_dim(dim, len(sizes))
    size, stride = sizes.pop(dim), strides.pop(dim)
    return strided(input, sizes, strides, offset_of(input) + _position(index, size, dim) * stride)


def _position(index: int, size: int, dim: int) -> int:
    if (index < -size) | (index >= size):
        raise IndexError(f"index {index} is out of bounds for dimension {dim} with size {size}")
    return wrapped(index, size)


def _span(start: int | None, stop: int | None, step: int, size: int) -> tuple[int, int]:
    """The first position and the length of a slice."""
    first = 0 if start is None else _clamped(start, size)
    length = int_max((size if stop is None else _clamped(stop, size)) - first, 0)
    if known(step == 1):
        return first, length
    if step <= 0:
        raise ValueError(f"step must be greater than zero, but got {step}")
    return first, (length - 1) // step + 1


def _clamped(bound: int, size: int) -> int:
    return _braze.select(bound < 0, int_max(bound + size, 0), int_min(bound, size))


@operator
def narrow(input: Tensor, dim: int, start: int, length: int) -> Tensor:
    size = entry_at(sizes_of(input), dim)
    if (start < -size) | (start > size):
        raise IndexError(f"narrow: start {start} is out of range for a dimension of size {size}")
    start = wrapped(start, size)
    if (length < 0) | (start + length > size):
        raise RuntimeError(f"narrow: {length} elements from {start} do not fit in {size}")
    return sliced(input, canonical_dim(dim, rank_of(input)), start, length)


@operator
def diagonal(input: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    sizes, strides = sizes_of(input), strides_of(input)
    rows, columns = canonical_dims((dim1, dim2), len(sizes))
    row, column = int_max(-offset, 0), int_max(offset, 0)
    length = int_max(int_min(sizes[rows] - row, sizes[columns] - column), 0)
    start = _braze.select(length == 0, 0, row * strides[rows] + column * strides[columns])
    rest = [d for d in range(len(sizes)) if d not in (rows, columns)]
    return strided(
        input,
        [*[sizes[d] for d in rest], length],
        [*[strides[d] for d in rest], strides[rows] + strides[columns]],
        offset_of(input) + start,
    )


@operator
def unfold(input: Tensor, dimension: int, size: int, step: int) -> Tensor:
    sizes, strides = sizes_of(input), strides_of(input)
    dim = canonical_dim(dimension, len(sizes))
    length = sizes[dim] if sizes else 1
    if (size < 0) | (size > length):
        raise RuntimeError(f"unfold: a window of {size} does not fit a dimension of size {length}")
    if step <= 0:
        raise RuntimeError(f"unfold: step must be positive, but got {step}")
    if not sizes:
        return strided(input, (size,), (1,), offset_of(input))
    return strided(
        input,
        [*replaced(sizes, dim, (length - size) // step + 1), size],
        [*replaced(strides, dim, strides[dim] * step), strides[dim]],
        offset_of(input),
    )


swapaxes = swapdims = transpose
moveaxis = movedim
broadcast_to = expand
