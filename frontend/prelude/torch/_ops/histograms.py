"""Histograms with given or even bins, in one dimension or several."""

from collections.abc import Sequence
from typing import Any

from _braze import dtype_of, full, is_instance, scatter

import torch
from torch._support.common import (
    Tensor,
    inf,
    is_sequence,
    named_result,
    numel_of,
    operator,
    product,
    rank_of,
    require_float,
    require_same_dtype,
)

_Histogram = named_result("histogram", "hist", "bin_edges")
_Histograms = named_result("histogramdd", "hist", "bin_edges")


def _edges(values: Tensor, bins: int | Tensor, bounds: Sequence[float] | None) -> Tensor:
    if is_instance(bins, Tensor):
        require_same_dtype("histogram", values, bins)
        if rank_of(bins) != 1 or numel_of(bins) < 2:
            raise RuntimeError(f"histogram: expected a vector of edges, not {list(bins.shape)}")
        return bins.clone()
    if bins < 1:
        raise RuntimeError(f"histogram: bins must be positive, but got {bins}")
    if bounds is None:
        bounds = (values.min().item(), values.max().item()) if numel_of(values) > 0 else (0.0, 1.0)
    low, high = float(bounds[0]), float(bounds[1])
    if not (-inf < low) & (low <= high) & (high < inf):
        raise RuntimeError(f"histogram: the range [{low}, {high}] is not finite and ascending")
    margin = 0.5 * (low == high)
    return torch.linspace(low - margin, high + margin, bins + 1, dtype=dtype_of(values))


@operator
def histogramdd(
    input: Tensor,
    bins: Any,
    range: Sequence[float] | None = None,
    weight: Tensor | None = None,
    density: bool = False,
) -> Any:
    require_float("histogram", input)
    if rank_of(input) < 2:
        raise RuntimeError(f"histogramdd: expected rows of points, not shape {list(input.shape)}")
    columns = input.flatten(0, -2).unbind(1)
    bins = bins if is_sequence(bins) else [bins] * len(columns)
    if len(bins) != len(columns) or range is not None and len(range) != 2 * len(columns):
        raise RuntimeError(f"histogramdd: the bins or the range do not fit {len(columns)} axes")
    if weight is not None and weight.shape != input.shape[:-1]:
        raise RuntimeError(
            f"histogram: weights of shape {list(weight.shape)} do not fit {list(input.shape[:-1])}"
        )
    edges, cells, is_inside, volumes = [], 0, True, input.new_ones(())
    for axis, values in enumerate(columns):
        own = _edges(values, bins[axis], range and range[2 * axis : 2 * axis + 2])
        count = own.size(0) - 1
        cells = cells * count + (own.searchsorted(values, right=True) - 1).clamp(0, count - 1)
        is_inside = (values >= own[0]) & (values <= own[-1]) & is_inside
        volumes = volumes.unsqueeze(-1) * own.diff()
        edges.append(own)
    counts = full(dtype_of(input), (product(volumes.shape),), 0)
    amounts = is_inside if weight is None else weight.flatten().where(is_inside, 0)
    scatter(counts, (cells,), amounts, False, True)
    counts = counts.view(volumes.shape)
    return _Histograms(counts / counts.sum() / volumes if density else counts, tuple(edges))


@operator
def histogram(
    input: Tensor,
    bins: int | Tensor = 100,
    *,
    range: Sequence[float] | None = None,
    weight: Tensor | None = None,
    density: bool = False,
) -> Any:
    weight = None if weight is None else weight.flatten()
    counts, edges = histogramdd(input.flatten().unsqueeze(1), [bins], range, weight, density)
    return _Histogram(counts, edges[0])
