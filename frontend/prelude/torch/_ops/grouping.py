"""Reductions over groups of slices, and tensors of positions."""

from collections.abc import Sequence

from _braze import Number, dtype_of, iota, pad, sizes_of, static

import torch
from torch._ops.indexing import _position_vector
from torch._support.common import (
    Tensor,
    along,
    at_least_1d,
    canonical_dim,
    cast,
    inf,
    int64,
    is_float,
    is_sequence,
    nan,
    operator,
    product,
    rank_of,
    replaced,
    require_float,
    same_sizes,
)
from torch._support.derived import on_a_copy


@operator
def index_reduce_(
    input: Tensor,
    dim: int,
    index: Tensor,
    source: Tensor,
    reduce: str,
    *,
    include_self: bool = True,
) -> Tensor:
    if reduce not in ("prod", "mean", "amax", "amin"):
        raise RuntimeError(f"index_reduce: there is no reduction '{reduce}'")
    dim, index = canonical_dim(dim, rank_of(input)), _position_vector("index_reduce", index)
    x, source = at_least_1d(input), at_least_1d(source)
    sizes = replaced(sizes_of(x), dim, index.size(0))
    if not same_sizes(sizes_of(source), sizes):
        raise RuntimeError(f"index_reduce: expected a source of {sizes}, not {list(source.shape)}")
    index = along(index, dim, len(sizes)).expand(sizes)
    x.scatter_reduce_(dim, index, source, reduce, include_self=include_self)
    return input


index_reduce = on_a_copy(index_reduce_)

_EMPTY_SEGMENTS = {"sum": 0.0, "mean": 0.0, "prod": 1.0, "max": -inf, "min": inf}


@operator(compute="float")
def segment_reduce(
    data: Tensor,
    reduce: str,
    *,
    lengths: Tensor | None = None,
    offsets: Tensor | None = None,
    axis: int = 0,
    unsafe: bool = False,
    initial: Number | None = None,
) -> Tensor:
    require_float("segment_reduce", data)
    reduce = static(reduce).removeprefix("a")
    if reduce not in _EMPTY_SEGMENTS or lengths is None and offsets is None:
        raise RuntimeError(f"segment_reduce: expected lengths or offsets, and got '{reduce}'")
    axis = canonical_dim(axis, rank_of(data))
    if offsets is None:
        if ((lengths < 0).any() | (lengths.sum(-1) != data.size(axis)).any()) & (not unsafe):
            raise RuntimeError(f"segment_reduce: the lengths must add up to {data.size(axis)}")
        offsets = torch.nn.functional.pad(lengths.cumsum(-1), (1, 0))
    # What lies before the first offset or after the last goes to two spare segments.
    places = iota(data.size(axis)).expand(*data.shape[:axis], -1)
    rest = (..., *[None] * (rank_of(data) - axis - 1))
    index = offsets.searchsorted(places, right=True)[rest].expand(data.shape)
    start = _EMPTY_SEGMENTS[reduce] if initial is None else initial
    result = data.new_full(replaced(data.shape, axis, offsets.size(-1) + 1), start)
    op = {"mean": "sum", "max": "amax", "min": "amin"}.get(reduce, reduce)
    result = result.scatter_reduce_(axis, index, data, op).narrow(axis, 1, offsets.size(-1) - 1)
    if reduce != "mean":
        return result.clone()
    counts = offsets.diff()[rest]
    return (result / counts).where(counts > 0, nan if initial is None else initial)


# Positions


@operator
def nonzero_static(input: Tensor, *, size: int, fill_value: int = -1) -> Tensor:
    if size < 0:
        raise RuntimeError(f"nonzero_static: size must not be negative, but is {size}")
    found = input.nonzero()[:size]
    return pad(found, (0, 0), (size - found.size(0), 0), fill_value)[:size].view(size, input.ndim)


@operator
def unravel_index(indices: Tensor, shape: int | Sequence[int]) -> tuple[Tensor, ...]:
    if is_float(dtype_of(indices)):
        raise TypeError(f"unravel_index: expected integers, but got {dtype_of(indices)}")
    shape, indices = shape if is_sequence(shape) else (shape,), cast(indices, int64)
    return tuple([indices // product(shape[d + 1 :]) % size for d, size in enumerate(shape)])


@operator
def combinations(input: Tensor, r: int = 2, with_replacement: bool = False) -> Tensor:
    if rank_of(input) != 1 or r < 0:
        raise RuntimeError(f"combinations: expected a vector and r >= 0, not {input.shape} and {r}")
    if static(r) == 0:
        return input.new_zeros(0)
    places = iota(input.size(0))
    chosen = places.unsqueeze(1)
    for _ in range(r - 1):
        rows, following = (places + int(with_replacement) > chosen[:, -1:]).nonzero(as_tuple=True)
        chosen = torch.cat([chosen[rows], following.unsqueeze(1)], 1)
    return input[chosen]
