"""Derivatives of sampled functions."""

from typing import Any

from _braze import dtype_of, is_instance, static

from torch._ops.joining import cat
from torch._support.common import (
    Dims,
    Tensor,
    canonical_dims,
    floating,
    is_sequence,
    moved,
    operator,
    rank_of,
    uint8,
)


def _slope_at_start(y: Tensor, first: Any, second: Any, order: int) -> Tensor:
    """Of the line or the parabola through the first samples, which lie so far apart."""
    slope = (y[..., 1:2] - y[..., :1]) / first
    if order == 1:
        return slope
    return slope - ((y[..., 2:3] - y[..., 1:2]) / second - slope) * (first / (first + second))


def _slopes(samples: Tensor, dim: int, spacing: Any, order: int) -> Tensor:
    """The spacing is a step, or a vector of places."""
    last = rank_of(samples) - 1
    y = moved(samples, dim, last)
    if y.size(-1) <= order:
        raise RuntimeError(f"gradient: edge_order {order} needs more than {y.size(-1)} samples")
    if is_instance(spacing, Tensor) and rank_of(spacing) > 0:
        if spacing.shape != y.shape[-1:]:
            raise RuntimeError(f"gradient: {list(spacing.shape)} places for {y.size(-1)} samples")
        steps = spacing.diff()
        slopes, before, after = y.diff() / steps, steps[:-1], steps[1:]
        inner = (slopes[..., :-1] * after + slopes[..., 1:] * before) / (before + after)
        ends = steps[:1], steps[1:2], -steps[-1:], -steps[-2:-1]
    else:
        inner = (y[..., 2:] - y[..., :-2]) / spacing / 2
        ends = spacing, spacing, -spacing, -spacing
    start, end = _slope_at_start(y, *ends[:2], order), _slope_at_start(y.flip(-1), *ends[2:], order)
    return cat([moved(part, last, dim) for part in (start, inner, end)], dim)


@operator
def gradient(
    input: Tensor, *, spacing: Any = 1, dim: Dims = None, edge_order: int = 1
) -> tuple[Tensor, ...]:
    dims = canonical_dims(dim, rank_of(input))
    spacing = spacing if is_sequence(spacing) else [1 if spacing is None else spacing] * len(dims)
    if dtype_of(input) is uint8 or static(edge_order) not in (1, 2) or len(spacing) != len(dims):
        raise RuntimeError(
            f"gradient: expected signed numbers, an edge_order of 1 or 2 and {len(dims)} spacings, "
            f"but got {dtype_of(input)}, {edge_order} and {len(spacing)}"
        )
    return tuple([_slopes(floating(input), d, h, edge_order) for d, h in zip(dims, spacing)])
