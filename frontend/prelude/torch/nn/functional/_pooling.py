"""Pooling: a reduction over a view of overlapping windows."""

from collections.abc import Callable, Sequence

from _braze import Number, Sizes, dtype_of, full, iota, known, reduce, scatter, sizes_of, static

import torch
from torch import Tensor
from torch._support.common import (
    along,
    cast,
    compact,
    inf,
    int_list,
    is_sequence,
    operator,
    product,
    rank_of,
    require_float,
    same_sizes,
    widened,
)
from torch._support.layouts import laid_out_like
from torch._support.spatial import (
    PerDim,
    padded,
    per_dim,
    require_samples,
    spatial_sizes,
    windows,
)


def _stride_or_kernel(stride: PerDim | None, kernel_size: PerDim) -> PerDim:
    return kernel_size if stride is None or (is_sequence(stride) and not stride) else stride


class _Windows:
    """Where the windows of a pooling lie in the last `count` dimensions of x."""

    def __init__(
        self,
        name: str,
        x: Tensor,
        count: int,
        kernel_size: PerDim,
        stride: PerDim | None,
        padding: PerDim,
        dilation: PerDim,
        ceil_mode: bool,
    ) -> None:
        self.sizes = spatial_sizes(name, x, count)
        require_samples(name, x, count + 1)
        self.kernel = per_dim(name, "kernel_size", kernel_size, count, 1)
        self.stride = per_dim(name, "stride", _stride_or_kernel(stride, kernel_size), count, 1)
        self.before = per_dim(name, "padding", padding, count, 0)
        self.dilation = per_dim(name, "dilation", dilation, count, 1)
        self.counts: list[int] = []
        self.after: list[int] = []
        for size, taps, step, side, gap in zip(
            self.sizes, self.kernel, self.stride, self.before, self.dilation
        ):
            if side > taps // 2:
                raise RuntimeError(f"{name}: padding {side} is more than half the kernel, {taps}")
            span = (taps - 1) * gap + 1
            last = (size + 2 * side - span) // step
            if static(ceil_mode):  # The last window may overhang, but may not start in the padding.
                last = min(size + 2 * side - span + step - 1, size + side - 1) // step
            if last < 0:
                raise RuntimeError(
                    f"{name}: a kernel of {self.kernel} does not fit into shape {list(x.shape)}"
                )
            self.counts.append(last + 1)
            self.after.append(max(last * step + span - size - side, 0) if ceil_mode else side)

    def of(self, x: Tensor, outside: Number) -> Tensor:
        x = padded(x, self.before, self.after, outside)
        return windows(x, self.counts, self.kernel, self.stride, self.dilation)

    def areas(self, with_padding: bool) -> Tensor | int:
        """How many elements each window covers."""
        result = 1
        for dim, size in enumerate(self.sizes):
            side, taps = self.before[dim], self.kernel[dim]
            counted = side if with_padding else 0
            if known(max(side, self.after[dim]) <= counted):
                result = result * taps
                continue
            starts = iota(self.counts[dim]) * self.stride[dim] - side
            lengths = (starts + taps).clamp_max(size + counted) - starts.clamp_min(-counted)
            result = result * along(lengths, dim, len(self.sizes))
        return result


def _laid_out_as_images(result: Tensor, input: Tensor, count: int) -> Tensor:
    """PyTorch pools a batch of sequences as images of one row, and makes volumes contiguous."""
    if count == 3 or rank_of(input) != count + 2:
        return compact(result)
    if count == 2:
        return laid_out_like(result, input)
    return laid_out_like(result.unsqueeze(2), input.unsqueeze(2)).squeeze(2)


def _flat_positions(sizes: Sizes) -> Tensor:
    return iota(product(sizes)).view(sizes)


def _position_of_max(values: Tensor, positions: Tensor, count: int) -> Tensor:
    """That of the last NaN in the last `count` dimensions, else of the first maximum.

    A position of -1 marks padding.
    """
    best = reduce("max", values, count)
    is_best = (values == best.view(sizes_of(best) + (1,) * count)) & (positions >= 0)
    first = reduce("min", torch.where(is_best, positions, torch.iinfo(torch.int64).max), count)
    last_nan = reduce("max", torch.where(values != values, positions, -1), count)
    return torch.where(last_nan >= 0, last_nan, first)


def _max_pool_over(count: int, always_indices: bool = False) -> Callable[..., Tensor]:
    name = f"max_pool{count}d"

    @operator
    def max_pool(
        input: Tensor,
        kernel_size: PerDim,
        stride: PerDim | None = None,
        padding: PerDim = 0,
        dilation: PerDim = 1,
        ceil_mode: bool = False,
        return_indices: bool = False,
    ) -> Tensor | tuple[Tensor, Tensor]:
        layout = _Windows(name, input, count, kernel_size, stride, padding, dilation, ceil_mode)
        lowest = -inf if input.is_floating_point() else torch.iinfo(input.dtype).min
        values = layout.of(input, lowest)
        result = laid_out_like(reduce("max", values, count), input)
        if not (always_indices or static(return_indices)):
            return result
        positions = layout.of(_flat_positions(layout.sizes), -1)
        return result, laid_out_like(_position_of_max(values, positions, count), input)

    return max_pool


def _avg_pool_over(count: int) -> Callable[..., Tensor]:
    name = f"avg_pool{count}d"

    @operator
    def avg_pool(
        input: Tensor,
        kernel_size: PerDim,
        stride: PerDim | None = None,
        padding: PerDim = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> Tensor:
        layout = _Windows(name, input, count, kernel_size, stride, padding, 1, ceil_mode)
        if divisor_override is None:
            divisor = layout.areas(static(count_include_pad))
        elif divisor_override == 0:
            raise RuntimeError(f"{name}: the divisor must not be 0")
        else:
            divisor = divisor_override
        sums = reduce("sum", layout.of(widened(input), 0), count)
        means = sums.div(divisor, rounding_mode=None if input.is_floating_point() else "trunc")
        return _laid_out_as_images(cast(means, dtype_of(input)), input, count)

    return avg_pool


def _lp_pool_over(count: int) -> Callable[..., Tensor]:
    name = f"lp_pool{count}d"

    @operator(compute="float")
    def lp_pool(
        input: Tensor,
        norm_type: float,
        kernel_size: PerDim,
        stride: PerDim | None = None,
        ceil_mode: bool = False,
    ) -> Tensor:
        require_float(name, input)
        layout = _Windows(name, input, count, kernel_size, stride, 0, 1, ceil_mode)
        if norm_type == 0:
            raise ValueError(f"{name}: norm_type must not be 0")
        if static(norm_type) == inf:
            result = reduce("max", layout.of(input.abs(), 0), count)
        elif norm_type == -inf:
            result = reduce("min", layout.of(input.abs(), inf), count)
        else:
            means = reduce("sum", layout.of(input**norm_type, 0), count) / layout.areas(True)
            result = (means * product(layout.kernel)) ** (1 / norm_type)
        return _laid_out_as_images(result, input, count)

    return lp_pool


def _max_unpool_over(count: int) -> Callable[..., Tensor]:
    name = f"max_unpool{count}d"

    @operator
    def max_unpool(
        input: Tensor,
        indices: Tensor,
        kernel_size: PerDim,
        stride: PerDim | None = None,
        padding: PerDim = 0,
        output_size: Sequence[int] | None = None,
    ) -> Tensor:
        pooled = spatial_sizes(name, input, count)
        if indices.dtype is not torch.int64 or not same_sizes(sizes_of(indices), sizes_of(input)):
            raise RuntimeError(
                f"{name}: expected int64 indices of shape {list(input.shape)}, "
                f"but got {indices.dtype} of shape {list(indices.shape)}"
            )
        kernel = per_dim(name, "kernel_size", kernel_size, count, 1)
        stride = per_dim(name, "stride", _stride_or_kernel(stride, kernel), count, 1)
        padding = per_dim(name, "padding", padding, count, 0)
        sizes = [(n - 1) * s + k - 2 * p for n, s, k, p in zip(pooled, stride, kernel, padding)]
        if output_size is not None:
            sizes = _requested_sizes(name, int_list([output_size]), sizes, stride)
        return _unpooled(input, indices, per_dim(name, "the output size", sizes, count, 0))

    return max_unpool


@operator
def _unpooled(input: Tensor, indices: Tensor, sizes: Sizes) -> Tensor:
    others, pooled = sizes_of(input)[: -len(sizes)], sizes_of(input)[-len(sizes) :]
    flat = (product(others), product(pooled))
    result = full(dtype_of(input), (flat[0], product(sizes)), 0)
    places = [along(iota(flat[0]), 0, 2), indices.reshape(flat)]
    scatter(result, places, input.reshape(flat), False, False)
    result = result.view(*others, *sizes)
    return laid_out_like(result, input) if len(sizes) == 2 else result


def _requested_sizes(name: str, requested: Sizes, usual: Sizes, stride: Sizes) -> Sizes:
    if len(requested) - len(usual) not in (0, 2):
        raise ValueError(f"{name}: output_size {requested} has the wrong length")
    requested = requested[-len(usual) :]
    for size, centre, step in zip(requested, usual, stride):
        if (size <= centre - step) | (size >= centre + step):
            raise ValueError(f"{name}: output_size {requested} is a stride or more off {usual}")
    return requested


max_pool1d, max_pool2d, max_pool3d = [_max_pool_over(count) for count in (1, 2, 3)]
max_pool1d_with_indices, max_pool2d_with_indices, max_pool3d_with_indices = [
    _max_pool_over(count, always_indices=True) for count in (1, 2, 3)
]
avg_pool1d, avg_pool2d, avg_pool3d = [_avg_pool_over(count) for count in (1, 2, 3)]
lp_pool1d, lp_pool2d, lp_pool3d = [_lp_pool_over(count) for count in (1, 2, 3)]
max_unpool1d, max_unpool2d, max_unpool3d = [_max_unpool_over(count) for count in (1, 2, 3)]
