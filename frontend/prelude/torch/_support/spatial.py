"""What the operators on [batch, channels, spatial...] tensors share."""

from collections.abc import Sequence

from _braze import (
    Number,
    Sizes,
    gather,
    known,
    offset_of,
    pad,
    sizes_of,
    strided,
    strides_of,
)

from torch import Tensor
from torch._support.common import int_list, permuted, rank_of

type PerDim = int | Sequence[int]


def per_dim(name: str, what: str, value: PerDim, count: int, least: int) -> list[int]:
    """An argument that gives an int for each of `count` dimensions, or one for all."""
    values = int_list([value])
    if len(values) != count and len(values) != 1:
        raise RuntimeError(f"{name}: {what} must be 1 or {count} ints, but is {values}")
    for item in values:
        if item < least:
            raise RuntimeError(f"{name}: {what} must be at least {least}, but is {values}")
    return values * (count // len(values))


def spatial_sizes(name: str, x: Tensor, count: int) -> Sizes:
    """The last `count` sizes, which must follow channels and perhaps a batch."""
    sizes = sizes_of(x)
    if len(sizes) - count not in (1, 2):
        raise RuntimeError(
            f"{name}: expected {count + 1} or {count + 2} dimensions, but got shape {list(sizes)}"
        )
    return sizes[-count:]


def require_samples(name: str, x: Tensor, count: int) -> None:
    """Refuses a tensor whose last `count` dimensions hold nothing."""
    for size in sizes_of(x)[-count:]:
        if size == 0:
            raise RuntimeError(f"{name}: only the batch may be empty, but got {list(sizes_of(x))}")


# Neighbourhoods


def padded(x: Tensor, before: Sizes, after: Sizes, value: Number) -> Tensor:
    """Pads the last dimensions. Gives x itself where there is nothing to add."""
    if all(known(count == 0) for count in (*before, *after)):
        return x
    others = [0] * (rank_of(x) - len(before))
    return pad(x, [*others, *before], [*others, *after], value)


def windows(x: Tensor, counts: Sizes, kernel: Sizes, stride: Sizes, dilation: Sizes) -> Tensor:
    """The view [..., counts..., kernel...] of windows that slide over the last dimensions."""
    sizes, strides, first = sizes_of(x), strides_of(x), rank_of(x) - len(counts)
    between = [own * step for own, step in zip(strides[first:], stride)]
    within = [own * step for own, step in zip(strides[first:], dilation)]
    return strided(
        x, [*sizes[:first], *counts, *kernel], [*strides[:first], *between, *within], offset_of(x)
    )


def at_positions(x: Tensor, indices: Sequence[Tensor]) -> Tensor:
    """`x[..., *indices]`."""
    others = rank_of(x) - len(indices)
    picked = gather(_rotated(x, others), indices, False)
    return _rotated(picked, rank_of(picked) - others)


def _rotated(x: Tensor, first: int) -> Tensor:
    return permuted(x, [*range(first, rank_of(x)), *range(first)])
