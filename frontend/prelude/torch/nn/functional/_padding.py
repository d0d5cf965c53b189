"""Padding of the last dimensions. A negative count cuts off instead."""

from collections.abc import Sequence

from _braze import (
    Number,
    Sizes,
    dtype_of,
    iota,
    known,
    offset_of,
    sizes_of,
    static,
    strided,
    strides_of,
)

from torch import Tensor
from torch._support.common import (
    along,
    boolean,
    compact,
    dense,
    int_list,
    is_inexact,
    number_of,
    operator,
    rank_of,
)
from torch._support.layouts import laid_out_like
from torch._support.spatial import at_positions, padded, spatial_sizes


def _constant_padded(x: Tensor, before: Sizes, after: Sizes, value: Number) -> Tensor:
    """May be a view of x."""
    sizes, strides, offset = list(sizes_of(x)), strides_of(x), offset_of(x)
    for dim, low, high in zip(range(len(sizes) - len(before), len(sizes)), before, after):
        sizes[dim] += min(low, 0) + min(high, 0)
        offset -= min(low, 0) * strides[dim]
        if sizes[dim] < 0:
            raise RuntimeError(
                f"pad: ({low}, {high}) cuts more than all of dimension {dim} of {list(x.shape)}"
            )
    kept = strided(x, sizes, strides, offset)
    return padded(kept, [max(low, 0) for low in before], [max(high, 0) for high in after], value)


def _source_positions(mode: str, size: int, low: int, high: int) -> Tensor:
    """Where each element of a padded dimension comes from."""
    if (size < 1) | (size + low + high < 1):
        raise RuntimeError(f"pad: ({low}, {high}) leaves nothing of a dimension of size {size}")
    positions = iota(size + low + high) - low
    if mode == "replicate":
        return positions.clamp(0, size - 1)
    first = max(-low, 0)
    period = size - first - max(-high, 0)
    if max(low, high) > (period if mode == "circular" else size - 1):
        raise RuntimeError(f"pad: ({low}, {high}) is too much to {mode} a dimension of size {size}")
    if mode == "reflect":
        return (size - 1) - (positions.abs() - (size - 1)).abs()
    return (positions - first) % period + first


@operator
def pad(
    input: Tensor, pad: Sequence[int], mode: str = "constant", value: Number | None = None
) -> Tensor:
    counts, mode = int_list([pad]), static(mode)
    if len(counts) % 2 != 0 or len(counts) > 2 * rank_of(input):
        raise RuntimeError(
            f"pad: expected up to {rank_of(input)} pairs of counts, but got {counts}"
        )
    before, after = counts[0::2][::-1], counts[1::2][::-1]
    if mode == "constant":
        result = _constant_padded(input, before, after, _fill_value(input, value))
        if all(known(count <= 0) for count in counts):
            return result.clone()
        is_fresh = any(known(count > 0) for count in counts)
        return laid_out_like(result if is_fresh else dense(result), input)
    if mode not in ("reflect", "replicate", "circular"):
        raise RuntimeError(f"pad: unknown mode '{mode}'")
    if value is not None and value != 0:
        raise RuntimeError(f"pad: mode '{mode}' takes no value")
    if not 1 <= len(before) <= 3:
        raise RuntimeError(f"pad: mode '{mode}' pads 1 to 3 dimensions, not {len(before)}")
    sizes = spatial_sizes("pad", input, len(before))
    indices = [
        along(_source_positions(mode, size, before[dim], after[dim]), dim, len(sizes))
        for dim, size in enumerate(sizes)
    ]
    result = at_positions(input, indices)
    return compact(result) if mode == "circular" else laid_out_like(result, input)


def _fill_value(x: Tensor, value: Number | Tensor | None) -> Number:
    value, kind = 0 if value is None else number_of(value), dtype_of(x)
    if isinstance(value, complex):
        return value
    return bool(value) if kind is boolean else float(value) if is_inexact(kind) else int(value)
