"""Resizing images one dimension at a time: against aliasing, and for bytes in fixed point."""

from _braze import dtype_of, iota, known, reduce

import torch
from torch import Tensor
from torch._support.common import (
    along,
    cast,
    dense,
    float64,
    int32,
    int64,
    moved,
    require_float,
    uint8,
    widened,
)
from torch._support.spatial import at_positions
from torch.nn.functional._interpolation import (
    _Axis,
    _cubic_far,
    _cubic_near,
    _cubic_taps,
    _linear_taps,
)


def _cubic(distance: Tensor) -> Tensor:
    far = _cubic_far(distance.clamp_max(2), -0.5)
    return torch.where(distance < 1, _cubic_near(distance, -0.5), far)


# For each mode, the radius of its filter, and its weight at a distance.
_FILTERS = {
    "bilinear": (1, lambda distance: (1 - distance).relu()),
    "bicubic": (2, _cubic),
    "lanczos": (3, lambda distance: (distance.sinc() * (distance / 3).sinc()) * (distance < 3)),
}


def _wide_window(axis: _Axis, kind: torch.dtype, mode: str) -> tuple[Tensor, Tensor, Tensor]:
    """[outputs, taps] of positions, weights and which count. It widens as outputs move apart."""
    width = max(axis.step, 1.0)
    radius = _FILTERS[mode][0] * width
    centres = along((cast(iota(axis.count), kind) + 0.5) * axis.step, 0, 2)
    positions = axis.clamped(centres - radius + 0.5) + iota(2 * int(radius) + 3)
    is_inside = positions < cast(centres + radius + 0.5, int64).clamp_max(axis.size)
    weights = _FILTERS[mode][1](((positions - centres + 0.5) / width).abs()).where(is_inside, 0)
    return positions, weights / weights.sum(1, keepdim=True), is_inside


def _narrow_window(axis: _Axis, kind: torch.dtype, mode: str) -> tuple[Tensor, Tensor, Tensor]:
    """The same from the usual taps, of which those that an edge brings together are merged."""
    taps = _cubic_taps(axis, kind) if mode == "bicubic" else _linear_taps(axis, kind)
    positions = taps[0][0].unsqueeze(1) + iota(len(taps))
    weights = sum([w.unsqueeze(1) * (i.unsqueeze(1) == positions) for i, w in taps])
    return positions, weights, positions < axis.size


def _mixed_bytes(values: Tensor, weights: Tensor) -> Tensor:
    """As PyTorch does it: with as many fractional bits as keep each weight in an int16."""
    bits = (weights.max() * (2 << iota(22)) + 0.5 < 1 << 15).sum(dtype=int32)
    scaled = weights * (1 << bits)
    total = reduce("sum", values * cast(scaled + scaled.sign() / 2, int32), 1)
    return cast((total + (1 << bits - 1) >> bits).clamp(0, 255), uint8)


def _filtered(input: Tensor, axes: list[_Axis], mode: str, antialias: bool) -> Tensor:
    is_bytes, x = dtype_of(input) is uint8, widened(input)
    if not is_bytes:
        require_float("interpolate", input)
    for dim, axis in (3, axes[1]), (2, axes[0]):
        if known(axis.count == axis.size):
            continue
        window = _wide_window if antialias else _narrow_window
        positions, weights, is_inside = window(axis, float64 if is_bytes else dtype_of(x), mode)
        values = at_positions(moved(x, dim, 3), [axis.clamped(positions)])
        if is_bytes:
            x = moved(_mixed_bytes(values, weights), 3, dim)
        else:
            x = moved(reduce("sum", torch.where(is_inside, values * weights, 0), 1), 3, dim)
    return dense(x, dtype_of(input))
