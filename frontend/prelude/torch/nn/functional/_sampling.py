"""Sampling of images and volumes at the points of a grid, whose coordinates span [-1, 1]."""

from collections.abc import Sequence

from _braze import dtype_of, gather, iota, sizes_of, static

import torch
from torch import Tensor
from torch._support.common import (
    along,
    cast,
    compact,
    int64,
    int_list,
    moved,
    operator,
    rank_of,
    require_float,
    require_same_dtype,
    same_sizes,
)
from torch._support.spatial import require_samples
from torch.nn.functional._interpolation import Taps, _cubic_weights, _mixed


def _padded_position(at: Tensor, size: int, padding_mode: str, align_corners: bool) -> Tensor:
    if padding_mode == "zeros":
        return at
    if padding_mode == "reflection":
        low, span = (0.0, max(size - 1, 1)) if align_corners else (-0.5, size)
        phase = (at - low).abs().fmod(2 * span)
        at = torch.minimum(phase, 2 * span - phase) + low
    return at.clamp(0, size - 1)


def _taps(coordinate: Tensor, size: int, mode: str, padding_mode: str, align_corners: bool) -> Taps:
    """Their positions are whole floats, which may lie outside."""
    at = (coordinate + 1) * ((size - 1) / 2) if align_corners else ((coordinate + 1) * size - 1) / 2
    if mode == "bicubic":
        below = at.floor()
        return [
            (_padded_position(below + shift, size, padding_mode, align_corners), weight)
            for shift, weight in enumerate(_cubic_weights(at - below), -1)
        ]
    at = _padded_position(at, size, padding_mode, align_corners)
    if mode == "nearest":
        return [(at.round(), torch.ones_like(at))]
    below = at.floor()
    return [(below, 1 - (at - below)), (below + 1, at - below)]


@operator(compute="float")
def grid_sample(
    input: Tensor,
    grid: Tensor,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool | None = None,
) -> Tensor:
    rank, sizes = rank_of(input), sizes_of(input)[2:]
    mode, padding_mode, align_corners = static(mode), static(padding_mode), static(align_corners)
    fits = rank in (4, 5) and rank_of(grid) == rank
    if not fits or not same_sizes((grid.size(0), grid.size(-1)), (input.size(0), rank - 2)):
        raise RuntimeError(
            f"grid_sample: a grid of shape {list(grid.shape)} does not fit {list(input.shape)}"
        )
    if mode not in ("bilinear", "nearest", "bicubic") or (mode == "bicubic" and rank == 5):
        raise ValueError(f"grid_sample: there is no mode '{mode}' for {rank} dimensions")
    if padding_mode not in ("zeros", "border", "reflection"):
        raise ValueError(f"grid_sample: unknown padding_mode '{padding_mode}'")
    require_float("grid_sample", input)
    require_same_dtype("grid_sample", input, grid)
    require_samples("grid_sample", input, rank - 2)
    pixels, batch = moved(input, 1, rank - 1), along(iota(input.size(0)), 0, rank - 1)

    def read(positions: list[Tensor]) -> Tensor:
        indices, is_inside = [batch], True
        for at, size in zip(positions, sizes):
            indices.append(cast(at.squeeze(1), int64).clamp(0, size - 1))
            is_inside = (at >= 0) & (at < size) & is_inside
        return torch.where(is_inside, moved(gather(pixels, indices, False), rank - 1, 1), 0)

    # The grid names the innermost dimension first.
    taps = [
        _taps(grid.select(-1, -1 - dim).unsqueeze(1), size, mode, padding_mode, align_corners)
        for dim, size in enumerate(sizes)
    ]
    return compact(_mixed(read, taps, []))


@operator(compute="float")
def affine_grid(theta: Tensor, size: Sequence[int], align_corners: bool | None = None) -> Tensor:
    size = int_list([size])
    count = len(size) - 2
    if count not in (2, 3) or not same_sizes(sizes_of(theta), (size[0], count, count + 1)):
        raise ValueError(
            f"affine_grid: theta of shape {list(theta.shape)} does not fit size {size}"
        )
    require_float("affine_grid", theta)
    columns = theta.view(size[0], *[1] * count, count, count + 1)
    grid = columns[..., count]
    for dim, length in enumerate(size[2:]):
        if length < 1:
            raise ValueError(f"affine_grid: the sizes must be positive, but are {size}")
        offsets = cast(2 * iota(length) + 1 - length, dtype_of(theta))
        coordinates = offsets / (max(length - 1, 1) if align_corners else length)
        grid = grid + along(coordinates, dim, count + 1) * columns[..., count - 1 - dim]
    return compact(grid)
