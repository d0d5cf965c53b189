"""Resizing. Each output element gathers a few inputs, at indices that the kernel computes."""

from collections.abc import Callable, Sequence
from typing import Any

from _braze import (
    Sizes,
    dtype_of,
    iota,
    is_for_gpu,
    is_static,
    known,
    known_contiguous,
    select,
    sizes_of,
    static,
)

import torch
from torch import Tensor
from torch._ops.indexing import _picked
from torch._support.common import (
    along,
    cast,
    dense,
    float32,
    int64,
    int_list,
    is_sequence,
    number_of,
    operator,
    require_float,
    widened,
)
from torch._support.layouts import laid_out_like
from torch._support.spatial import at_positions, require_samples
from torch.nn import functional as F

type Size = int | Sequence[int] | None
type Scale = float | Sequence[float] | None

# The inputs that an output mixes along one dimension: an index and a weight for each.
type Taps = list[tuple[Tensor, Tensor]]

# How many spatial dimensions each mode that mixes neighbours takes.
_MIXING_MODES = {"linear": 1, "bilinear": 2, "bicubic": 2, "lanczos": 2, "trilinear": 3}

# Up to this factor, PyTorch's float32 arithmetic picks exactly `index // factor`.
_LARGEST_EXACT_FACTOR = 16


class _Axis:
    """A dimension that goes from `size` elements to `count`. Outputs lie `step` inputs apart."""

    def __init__(self, size: int, count: int, scale: float | None, align_corners: bool) -> None:
        self.size = size
        self.count = count
        self.scale = scale
        self.align_corners = align_corners
        if align_corners:
            self.step = select(count > 1, (size - 1) / max(count - 1, 1), 0.0)
        else:
            self.step = size / count if scale is None else 1 / scale

    def centres(self, kind: torch.dtype, step: float) -> Tensor:
        """Where the outputs lie, if input i lies at i."""
        outputs = cast(iota(self.count), kind)
        return outputs * step if self.align_corners else (outputs + 0.5) * step - 0.5

    def clamped(self, positions: Tensor) -> Tensor:
        return cast(positions, int64).clamp(0, self.size - 1)

    def whole_factor(self) -> int | None:
        """How often nearest neighbours repeat each input, if that is known to be one number."""
        for factor in range(1, _LARGEST_EXACT_FACTOR + 1):
            if known(self.count == self.size * factor):
                return factor if self.scale is None or known(self.scale == factor) else None
        return None


def _nearest(x: Tensor, axes: list[_Axis], is_exact: bool) -> Tensor:
    factors = [axis.whole_factor() for axis in axes]
    if None not in factors:
        outer = sizes_of(x)[:2]
        split = x.view(*outer, *[size for axis in axes for size in (axis.size, 1)])
        pairs = [size for axis, factor in zip(axes, factors) for size in (axis.size, factor)]
        return dense(split.expand(*outer, *pairs)).view(*outer, *[axis.count for axis in axes])
    indices = []
    for dim, axis in enumerate(axes):
        outputs, step = cast(iota(axis.count), float32), axis.step
        if is_exact:
            outputs = outputs + 0.5
        elif len(axes) == 2:  # PyTorch's images ignore the scale for these two sizes.
            is_plain = (axis.count == axis.size) | (axis.count == 2 * axis.size)
            step = select(is_plain, axis.size / axis.count, step)
        indices.append(along(axis.clamped(outputs * step), dim, len(axes)))
    return at_positions(x, indices)


def _linear_taps(axis: _Axis, kind: torch.dtype) -> Taps:
    centres = axis.centres(kind, select(axis.count == axis.size, 1.0, axis.step)).clamp_min(0)
    below = axis.clamped(centres)
    share = (centres - below).clamp_max(1)
    return [(below, 1 - share), (axis.clamped(below + 1), share)]


def _cubic_near(x: Tensor, a: float) -> Tensor:
    return ((a + 2) * x - (a + 3)) * x * x + 1


def _cubic_far(x: Tensor, a: float) -> Tensor:
    return ((a * x - 5 * a) * x + 8 * a) * x - 4 * a


def _cubic_weights(share: Tensor) -> list[Tensor]:
    """Keys' weights of the four inputs round a point that lies `share` past the second."""
    a, rest = -0.75, 1 - share
    return [
        _cubic_far(share + 1, a),
        _cubic_near(share, a),
        _cubic_near(rest, a),
        _cubic_far(rest + 1, a),
    ]


def _cubic_taps(axis: _Axis, kind: torch.dtype) -> Taps:
    centres = axis.centres(kind, axis.step)
    below = centres.floor()
    weights = _cubic_weights(centres - below)
    return [(axis.clamped(below + shift), weight) for shift, weight in enumerate(weights, -1)]


def _mixed(
    read: Callable[[list[Tensor]], Tensor], taps: list[Taps], chosen: list[Tensor]
) -> Tensor:
    """The weighted sum of `read` over each choice of one tap a dimension, after `chosen`."""
    if len(chosen) == len(taps):
        return read(chosen)
    terms = [_mixed(read, taps, [*chosen, index]) * weight for index, weight in taps[len(chosen)]]
    return sum(terms[1:], terms[0])


def _mixing(input: Tensor, axes: list[_Axis], mode: str, antialias: bool) -> Tensor:
    if antialias or dtype_of(input) is torch.uint8 and len(axes) == 2:
        return F._filtering._filtered(input, axes, mode, antialias)
    require_float("interpolate", input)
    x = widened(input)
    taps_of = _cubic_taps if mode == "bicubic" else _linear_taps
    if known_contiguous(x) and not is_for_gpu and all(known(a.count >= a.size) for a in axes):
        # One dimension at a time: then only the last one gathers, and only from the input's rows.
        for dim, axis in reversed(list(enumerate(axes, 2))):
            taps = taps_of(axis, x.dtype)
            terms = [_picked(x, dim, i) * along(w, dim, len(axes) + 2) for i, w in taps]
            x = sum(terms[1:], terms[0])
        return cast(x, dtype_of(input))
    taps = [
        [(along(i, dim, len(axes)), along(w, dim, len(axes))) for i, w in taps_of(axis, x.dtype)]
        for dim, axis in enumerate(axes)
    ]
    return cast(_mixed(lambda indices: at_positions(x, indices), taps, []), dtype_of(input))


def _each(what: str, value: Any, count: int) -> list[Any]:
    values = list(value) if is_sequence(value) else [value] * count
    if len(values) != count:
        raise ValueError(f"interpolate: {what} {values} does not fit {count} spatial dimensions")
    return values


def _scaled(size: int, scale: float) -> int:
    if is_static(scale) and scale > 0:
        # These stay expressions of a symbolic size.
        if scale == int(scale):
            return size * int(scale)
        if scale in (0.5, 0.25, 0.125):
            return size // int(1 / scale)
    return int(size * scale)


def _targets(sizes: Sizes, size: Size, scale_factor: Scale) -> tuple[Sizes, list[float | None]]:
    """The output's sizes, and the scales if they were given."""
    if (size is None) == (scale_factor is None):
        raise ValueError("interpolate: give exactly one of size and scale_factor")
    if size is None:
        scales = [float(number_of(s)) for s in _each("scale_factor", scale_factor, len(sizes))]
        counts = [_scaled(size, scale) for size, scale in zip(sizes, scales)]
    else:
        counts, scales = int_list(_each("size", size, len(sizes))), [None] * len(sizes)
    return counts, scales


def _require_mode(mode: str, count: int, align_corners: bool | None, antialias: bool) -> None:
    if mode in _MIXING_MODES:
        if _MIXING_MODES[mode] != count:
            raise RuntimeError(f"interpolate: mode '{mode}' does not take {count + 2} dimensions")
    elif mode not in ("nearest", "nearest-exact", "area"):
        raise ValueError(f"interpolate: unknown mode '{mode}'")
    elif align_corners is not None:
        raise ValueError(f"interpolate: mode '{mode}' does not take align_corners")
    if mode == "lanczos" and (align_corners or not antialias):
        raise ValueError("interpolate: mode 'lanczos' needs antialias, and takes no align_corners")
    if antialias and _MIXING_MODES.get(mode) != 2:
        raise ValueError(f"interpolate: mode '{mode}' does not take antialias")


@operator
def _resampled(
    input: Tensor,
    counts: Sizes,
    scales: Sequence[float | None],
    mode: str,
    align_corners: bool | None,
    antialias: bool,
) -> Tensor:
    """A scale, where there is one, places the samples even if it would give another count."""
    sizes, mode, antialias = sizes_of(input)[2:], static(mode), static(antialias)
    if not 1 <= len(sizes) <= 3:
        raise RuntimeError(f"interpolate: expected 3 to 5 dimensions, not {list(input.shape)}")
    require_samples("interpolate", input, len(sizes) + 1)
    _require_mode(mode, len(sizes), align_corners, antialias)
    counts = int_list(_each("size", counts, len(sizes)))
    for count in counts:
        if count < 1:
            raise RuntimeError(f"interpolate: the output's sizes must be positive, not {counts}")
    if mode == "area":
        return getattr(F, f"adaptive_avg_pool{len(sizes)}d")(input, counts)
    axes = [_Axis(*axis, static(bool(align_corners))) for axis in zip(sizes, counts, scales)]
    if mode in _MIXING_MODES:
        return laid_out_like(_mixing(input, axes, mode, antialias), input)
    return laid_out_like(_nearest(input, axes, mode == "nearest-exact"), input)


@operator
def interpolate(
    input: Tensor,
    size: Size = None,
    scale_factor: Scale = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Tensor:
    counts, scales = _targets(sizes_of(input)[2:], size, scale_factor)
    if static(recompute_scale_factor):
        scales = [None] * len(scales)
    return _resampled(input, counts, scales, mode, align_corners, antialias)


def upsample(
    input: Tensor,
    size: Size = None,
    scale_factor: Scale = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
) -> Tensor:
    return interpolate(input, size, scale_factor, mode, align_corners)


def upsample_nearest(input: Tensor, size: Size = None, scale_factor: Scale = None) -> Tensor:
    return interpolate(input, size, scale_factor)


def upsample_bilinear(input: Tensor, size: Size = None, scale_factor: Scale = None) -> Tensor:
    return interpolate(input, size, scale_factor, "bilinear", True)
