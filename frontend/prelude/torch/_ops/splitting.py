"""A tensor as a tuple of views."""

from collections.abc import Sequence
from typing import Any

from _braze import Sizes, int_max, int_min, is_instance, known, sizes_of, static

from torch._ops.views import _span, select
from torch._support.common import (
    Tensor,
    canonical_dim,
    entry_at,
    int64,
    int_list,
    is_sequence,
    operator,
    rank_of,
    require_sizes,
    sliced,
)

type Parts = tuple[Tensor, ...]


def _in_steps(x: Tensor, dim: int, step: int, count: int) -> Parts:
    """`count` parts of that length, of which the last takes what is left."""
    dim, last = canonical_dim(dim, rank_of(x)), (count - 1) * step
    parts = [sliced(x, dim, i * step, step) for i in range(count - 1)]
    return (*parts, sliced(x, dim, last, sizes_of(x)[dim] - last))


@operator
def split(
    tensor: Tensor, split_size_or_sections: Any = None, dim: int = 0, *, split_size: Any = None
) -> Parts:
    step = split_size if split_size_or_sections is None else split_size_or_sections
    if is_sequence(step):
        return split_with_sizes(tensor, step, dim)
    (step,), size = int_list((step,)), entry_at(sizes_of(tensor), dim)
    if (step < 0) | (step == 0) & (size != 0):
        raise RuntimeError(f"split: cannot split {size} elements into parts of {step}")
    return _in_steps(tensor, dim, step, static(int_max((size - 1) // int_max(step, 1) + 1, 1)))


@operator
def split_with_sizes(input: Tensor, split_sizes: Sizes, dim: int = 0) -> Parts:
    lengths, size = int_list(split_sizes), entry_at(sizes_of(input), dim)
    require_sizes("split", lengths)
    if sum(lengths) != size:
        raise RuntimeError(f"split: the sizes {lengths} do not add up to {size}")
    dim, parts, start = canonical_dim(dim, rank_of(input)), [], 0
    for length in lengths:
        parts.append(sliced(input, dim, start, length))
        start += length
    return tuple(parts)


@operator
def chunk(input: Tensor, chunks: int, dim: int = 0) -> Parts:
    size, chunks = entry_at(sizes_of(input), dim), static(chunks)
    if chunks <= 0:
        raise RuntimeError(f"chunk: expected a positive number of chunks, but got {chunks}")
    if known(size % chunks == 0) or static(size == 0):
        return _in_steps(input, dim, size // chunks, chunks)
    return split(input, (size + chunks - 1) // chunks, dim)


@operator
def unbind(input: Tensor, dim: int = 0) -> Parts:
    return tuple([select(input, dim, i) for i in range(static(entry_at(sizes_of(input), dim)))])


@operator
def tensor_split(input: Tensor, indices_or_sections: Any, dim: int = 0) -> Parts:
    size, cuts = entry_at(sizes_of(input), dim), indices_or_sections
    if is_instance(cuts, Tensor):
        if cuts.dtype is not int64 or rank_of(cuts) > 1:
            raise RuntimeError("tensor_split: expected int64 indices of at most 1 dimension")
        cuts = cuts.tolist()
    if not is_sequence(cuts):
        count = static(cuts)
        if count <= 0:
            raise RuntimeError(f"tensor_split: expected a positive count, but got {count}")
        cuts = [i * (size // count) + int_min(i, size % count) for i in range(1, count)]
    dim, bounds = canonical_dim(dim, rank_of(input)), zip([None, *cuts], [*cuts, None])
    return tuple([sliced(input, dim, *_span(start, stop, 1, size)) for start, stop in bounds])


def _split_evenly(name: str, x: Tensor, cuts: int | Sequence[int], dim: int, rank: int) -> Parts:
    if rank_of(x) < rank:
        raise RuntimeError(f"{name}: expected at least {rank} dimensions, but got {rank_of(x)}")
    if not is_sequence(cuts):
        if x.size(dim) % int_max(cuts, 1) != 0:
            raise RuntimeError(f"{name}: {x.size(dim)} is not divisible by {cuts}")
    return tensor_split(x, cuts, dim)


@operator
def vsplit(input: Tensor, indices_or_sections: Any) -> Parts:
    return _split_evenly("vsplit", input, indices_or_sections, 0, 2)


@operator
def hsplit(input: Tensor, indices_or_sections: Any) -> Parts:
    return _split_evenly("hsplit", input, indices_or_sections, 1 if rank_of(input) > 1 else 0, 1)


@operator
def dsplit(input: Tensor, indices_or_sections: Any) -> Parts:
    return _split_evenly("dsplit", input, indices_or_sections, 2, 3)


unsafe_chunk, unsafe_split, unsafe_split_with_sizes = chunk, split, split_with_sizes
