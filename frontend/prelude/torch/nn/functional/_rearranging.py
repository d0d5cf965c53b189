"""Operators that move elements between the channels and the spatial dimensions."""

from _braze import Sizes, dtype_of, full, iota, scatter, sizes_of

from torch import Tensor
from torch._support.common import dense, moved, operator, permuted, product, rank_of, same_sizes
from torch._support.layouts import laid_out_like
from torch._support.spatial import (
    PerDim,
    padded,
    per_dim,
    require_samples,
    spatial_sizes,
    windows,
)


def _rearranged(x: Tensor, parts: Sizes, order: Sizes, sizes: Sizes) -> Tensor:
    """Splits the last three dimensions into `parts`, reorders those, and joins them as `sizes`."""
    outer = sizes_of(x)[:-3]
    dims = [*range(len(outer)), *[len(outer) + dim for dim in order]]
    return laid_out_like(dense(permuted(x.view(*outer, *parts), dims)).view(*outer, *sizes), x)


def _image_sizes(name: str, input: Tensor, factor: int) -> Sizes:
    if rank_of(input) < 3 or factor < 1:
        raise RuntimeError(
            f"{name}: expected 3 or more dimensions and a positive factor, "
            f"but got {list(input.shape)} and {factor}"
        )
    return sizes_of(input)[-3:]


@operator
def pixel_shuffle(input: Tensor, upscale_factor: int) -> Tensor:
    r = upscale_factor
    channels, height, width = _image_sizes("pixel_shuffle", input, r)
    if channels % (r * r) != 0:
        raise RuntimeError(f"pixel_shuffle: {channels} channels are not a multiple of {r * r}")
    channels //= r * r
    parts = channels, r, r, height, width
    return _rearranged(input, parts, (0, 3, 1, 4, 2), (channels, height * r, width * r))


@operator
def pixel_unshuffle(input: Tensor, downscale_factor: int) -> Tensor:
    r = downscale_factor
    channels, height, width = _image_sizes("pixel_unshuffle", input, r)
    if (height % r != 0) | (width % r != 0):
        raise RuntimeError(f"pixel_unshuffle: {height} and {width} must be multiples of {r}")
    parts = channels, height // r, r, width // r, r
    return _rearranged(input, parts, (0, 2, 4, 1, 3), (channels * r * r, height // r, width // r))


@operator
def channel_shuffle(input: Tensor, groups: int) -> Tensor:
    if rank_of(input) < 3 or (groups < 1) | (input.size(1) % max(groups, 1) != 0):
        raise RuntimeError(
            f"channel_shuffle: shape {list(input.shape)} does not divide into {groups} groups"
        )
    grouped = input.unflatten(1, (groups, input.size(1) // groups))
    return laid_out_like(dense(grouped.transpose(1, 2)).view(sizes_of(input)), input)


def _patches(
    name: str, x: Tensor, kernel_size: PerDim, dilation: PerDim, padding: PerDim, stride: PerDim
) -> Tensor:
    """[..., height, width] as [..., elements of a patch, patches], with zeros for padding."""
    kernel = per_dim(name, "kernel_size", kernel_size, 2, 1)
    dilation = per_dim(name, "dilation", dilation, 2, 1)
    padding = per_dim(name, "padding", padding, 2, 0)
    stride = per_dim(name, "stride", stride, 2, 1)
    counts = [
        (size + 2 * side - (taps - 1) * gap - 1) // step + 1
        for size, taps, gap, side, step in zip(sizes_of(x)[-2:], kernel, dilation, padding, stride)
    ]
    if (counts[0] < 1) | (counts[1] < 1):
        raise RuntimeError(f"{name}: a kernel of {kernel} does not fit into {list(x.shape[-2:])}")
    # With the roles of taps and windows exchanged, the taps come first.
    patches = windows(padded(x, padding, padding, 0), kernel, counts, dilation, stride)
    return dense(patches).view(*sizes_of(x)[:-2], product(kernel), product(counts))


@operator
def unfold(
    input: Tensor,
    kernel_size: PerDim,
    dilation: PerDim = 1,
    padding: PerDim = 0,
    stride: PerDim = 1,
) -> Tensor:
    spatial_sizes("unfold", input, 2)
    require_samples("unfold", input, 3)
    return _patches("unfold", input, kernel_size, dilation, padding, stride).flatten(-3, -2)


@operator(compute="float")
def fold(
    input: Tensor,
    output_size: PerDim,
    kernel_size: PerDim,
    dilation: PerDim = 1,
    padding: PerDim = 0,
    stride: PerDim = 1,
) -> Tensor:
    spatial_sizes("fold", input, 1)
    sizes = per_dim("fold", "output_size", output_size, 2, 0)
    # Pixels count from 1, so that what falls into the padding lands on a spare pixel 0.
    pixels = (iota(product(sizes)) + 1).view(sizes)
    places = _patches("fold", pixels, kernel_size, dilation, padding, stride)
    taps, count = sizes_of(places)
    channels = input.size(-2) // taps
    if not same_sizes(sizes_of(input)[-2:], (channels * taps, count)):
        raise RuntimeError(
            f"fold: shape {list(input.shape)} does not hold {count} patches of {taps} elements"
        )
    outer = (*sizes_of(input)[:-2], channels)
    result = full(dtype_of(input), (product(outer), product(sizes) + 1), 0)
    patches = moved(input.reshape(product(outer), taps, count), 0, 2)
    scatter(result.t(), [places], patches, False, True)
    return dense(result[:, 1:]).view(*outer, *sizes)


native_channel_shuffle = channel_shuffle
