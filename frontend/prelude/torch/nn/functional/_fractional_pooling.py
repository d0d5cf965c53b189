"""Max pooling over windows whose starts a random offset spreads unevenly."""

from collections.abc import Callable, Sequence
from typing import Any

from _braze import dtype_of, gather, iota, reduce, sizes_of, static

import torch
from torch import Tensor
from torch._support.common import (
    along,
    cast,
    compact,
    int64,
    is_sequence,
    operator,
    require_float,
    widened,
)
from torch._support.spatial import PerDim, per_dim, spatial_sizes
from torch.nn.functional._pooling import _position_of_max


def _starts(offsets: Tensor, size: int, kernel: int, count: int) -> Tensor:
    """[planes, count], for an offset in [0, 1) for each plane."""
    if count + kernel - 1 > size:
        raise RuntimeError(f"fractional_max_pool: {count} windows of {kernel} do not fit {size}")
    offsets, step = widened(offsets).unsqueeze(1), (size - kernel) / max(count - 1, 1)
    starts = cast((iota(count) + offsets) * step, int64) - cast(offsets * step, int64)
    return starts.where(iota(count) < count - 1, size - kernel)


def _fractional(rank: int) -> tuple[Callable[..., Any], Callable[..., Any]]:
    name = f"fractional_max_pool{rank}d"

    @operator
    def with_indices(
        input: Tensor,
        kernel_size: PerDim,
        output_size: PerDim | None = None,
        output_ratio: float | Sequence[float] | None = None,
        return_indices: bool = False,
        _random_samples: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        sizes = spatial_sizes(name, input, rank)
        require_float(name, input)
        if output_size is None:
            if output_ratio is None:
                raise ValueError(f"{name}: expected an output_size or an output_ratio")
            ratios = output_ratio if is_sequence(output_ratio) else [output_ratio] * rank
            output_size = [int(size * ratio) for size, ratio in zip(sizes, ratios)]
        counts = per_dim(name, "output_size", output_size, rank, 1)
        kernel = per_dim(name, "kernel_size", kernel_size, rank, 1)
        planes = input.flatten(0, -rank - 1)
        if _random_samples is None:
            _random_samples = torch.rand(planes.size(0), rank, dtype=dtype_of(input))
        offsets = _random_samples.reshape(planes.size(0), rank)
        offsets = offsets.flip(1) if rank == 2 else offsets  # An image's come width first.

        indices, positions = [along(iota(planes.size(0)), 0, 2 * rank + 1)], 0
        for d in range(rank):
            starts = _starts(offsets[:, d], sizes[d], kernel[d], counts[d])
            starts = starts[(slice(None), *[None] * d, slice(None), *[None] * (2 * rank - d - 1))]
            indices.append(starts + along(iota(kernel[d]), 1 + rank + d, 2 * rank + 1))
            positions = positions * sizes[d] + indices[-1]
        values = gather(planes, indices, False)
        results = reduce("max", values, rank), _position_of_max(values, positions, rank)
        shape = (*sizes_of(input)[:-rank], *counts)
        return tuple([compact(result.reshape(shape)) for result in results])

    def pool(*args: Any, **kwargs: Any) -> Any:
        results = with_indices(*args, **kwargs)
        return (
            results if static(args[4] if args[4:] else kwargs.get("return_indices")) else results[0]
        )

    return pool, with_indices


fractional_max_pool2d, fractional_max_pool2d_with_indices = _fractional(2)
fractional_max_pool3d, fractional_max_pool3d_with_indices = _fractional(3)
