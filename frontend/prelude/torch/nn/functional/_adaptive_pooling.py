"""Pooling to given sizes. Of m windows over n elements, the i-th touches [i n/m, (i + 1) n/m)."""

from collections.abc import Callable, Sequence

from _braze import Sizes, dtype_of, iota, known, reduce, sizes_of, static

import torch
from torch import Tensor
from torch._support.common import (
    along,
    cast,
    int_list,
    is_sequence,
    operator,
    product,
    rank_of,
    require_float,
    widened,
)
from torch._support.spatial import (
    at_positions,
    require_samples,
    spatial_sizes,
    windows,
)
from torch.nn.functional._pooling import _flat_positions, _laid_out_as_images, _position_of_max

type OutputSize = int | Sequence[int | None]


def _output_sizes(name: str, input: Tensor, output_size: OutputSize, count: int) -> list[int]:
    sizes = spatial_sizes(name, input, count)
    require_float(name, input)
    require_samples(name, input, count)
    wanted = output_size if is_sequence(output_size) else [output_size] * count
    if len(wanted) != count:
        raise RuntimeError(f"{name}: expected {count} output sizes, but got {list(wanted)}")
    wanted = int_list([size if given is None else given for size, given in zip(sizes, wanted)])
    for size in wanted:
        if size < 0:
            raise RuntimeError(f"{name}: an output size must not be negative, but got {wanted}")
    return wanted


def _tiles(x: Tensor, counts: Sizes) -> Tensor | None:
    """The windows as a view, if they are known to tile x."""
    sizes = sizes_of(x)[-len(counts) :]
    if not all(known(m > 0) and known(n % m == 0) for n, m in zip(sizes, counts)):
        return None
    kernel = [size // count for size, count in zip(sizes, counts)]
    return windows(x, counts, kernel, kernel, [1] * len(counts))


def _uneven_windows(x: Tensor, counts: Sizes) -> tuple[Tensor, Tensor]:
    """[..., counts..., taps...], and which taps count. A short window repeats its last element."""
    rank = len(counts)
    indices, is_inside = [], True
    for dim, (size, count) in enumerate(zip(sizes_of(x)[-rank:], counts)):
        divisor = max(count, 1)
        window = along(iota(count), dim, 2 * rank)
        last = ((window + 1) * size - 1) // divisor
        taps = along(iota((size + 2 * divisor - 2) // divisor), rank + dim, 2 * rank)
        index = window * size // divisor + taps
        indices.append(torch.minimum(index, last))
        is_inside = (index <= last) & is_inside
    return at_positions(x, indices), is_inside


def _average_over(count: int) -> Callable[..., Tensor]:
    name = f"adaptive_avg_pool{count}d"

    @operator
    def adaptive_avg_pool(input: Tensor, output_size: OutputSize) -> Tensor:
        counts = _output_sizes(name, input, output_size, count)
        x = widened(input)
        tiles = _tiles(x, counts)
        if tiles is not None:
            means = reduce("sum", tiles, count) / product(sizes_of(tiles)[rank_of(x) :])
        else:
            values, is_inside = _uneven_windows(x, counts)
            sums = reduce("sum", torch.where(is_inside, values, 0), count)
            means = sums / reduce("sum", cast(is_inside, dtype_of(x)), count)
        return _laid_out_as_images(cast(means, dtype_of(input)), input, count)

    return adaptive_avg_pool


def _maximum_over(count: int) -> Callable[..., Tensor]:
    name = f"adaptive_max_pool{count}d"

    @operator
    def adaptive_max_pool(
        input: Tensor, output_size: OutputSize, return_indices: bool = False
    ) -> Tensor | tuple[Tensor, Tensor]:
        counts = _output_sizes(name, input, output_size, count)
        values = _windows_for_max(input, counts)
        result = _laid_out_as_images(reduce("max", values, count), input, count)
        if not static(return_indices):
            return result
        positions = _windows_for_max(_flat_positions(sizes_of(input)[-count:]), counts)
        return result, _laid_out_as_images(_position_of_max(values, positions, count), input, count)

    return adaptive_max_pool


def _windows_for_max(x: Tensor, counts: Sizes) -> Tensor:
    tiles = _tiles(x, counts)
    return _uneven_windows(x, counts)[0] if tiles is None else tiles


adaptive_avg_pool1d, adaptive_avg_pool2d, adaptive_avg_pool3d = map(_average_over, (1, 2, 3))
adaptive_max_pool1d, adaptive_max_pool2d, adaptive_max_pool3d = map(_maximum_over, (1, 2, 3))


def _with_indices(
    pool: Callable[..., tuple[Tensor, Tensor]],
) -> Callable[..., tuple[Tensor, Tensor]]:
    return lambda input, output_size, return_indices=False: pool(input, output_size, True)


adaptive_max_pool1d_with_indices = _with_indices(adaptive_max_pool1d)
adaptive_max_pool2d_with_indices = _with_indices(adaptive_max_pool2d)
adaptive_max_pool3d_with_indices = _with_indices(adaptive_max_pool3d)
