"""Rows of a table, looked up by index."""

from _braze import dtype_of, full, gather, iota, scatter, sizes_of, static

import torch
from torch import Tensor
from torch._support.common import (
    along,
    cast,
    int32,
    int64,
    numel_of,
    operator,
    rank_of,
    same_sizes,
    widened,
    wrapped,
)


def _indices(name: str, x: Tensor) -> Tensor:
    if dtype_of(x) is not int64 and dtype_of(x) is not int32:
        raise RuntimeError(f"{name}: expected int64 or int32 indices, but got {dtype_of(x)}")
    return cast(x, int64)


@operator
def embedding(
    input: Tensor,
    weight: Tensor,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> Tensor:
    if rank_of(weight) != 2:
        raise RuntimeError(f"embedding: the weight must be a matrix, not {list(weight.shape)}")
    count = sizes_of(weight)[0]
    if padding_idx is not None and (padding_idx < -count) | (padding_idx >= count):
        raise RuntimeError(f"embedding: padding_idx {padding_idx} is outside the {count} rows")
    indices = _indices("embedding", input)
    rows = gather(weight, [indices], False)
    if max_norm is not None:
        # As in PyTorch, the table keeps the shortened rows.
        norms = rows.norm(norm_type, -1, keepdim=True)
        rows = torch.where(norms > max_norm, rows * (max_norm / (norms + 1e-7)), rows)
        scatter(weight, [indices], rows, False, False)
    return rows


def _bags(input: Tensor, offsets: Tensor | None, include_last_offset: bool) -> tuple[Tensor, int]:
    """The bag of each index, and how many bags there are. What is in none gets that number."""
    if rank_of(input) == 2 and offsets is None:
        count = sizes_of(input)[0]
        return along(iota(count), 0, 2).expand(sizes_of(input)).flatten(), count
    if rank_of(input) != 1 or offsets is None or rank_of(offsets) != 1:
        raise ValueError("embedding_bag: expected a matrix, or a vector with a vector of offsets")
    starts = full(int64, (numel_of(input) + 1,), 0)
    scatter(starts, [_indices("embedding_bag", offsets)], full(int64, (), 1), False, True)
    return starts[:-1].cumsum(0) - 1, max(numel_of(offsets) - int(include_last_offset), 0)


@operator
def embedding_bag(
    input: Tensor,
    weight: Tensor,
    offsets: Tensor | None = None,
    max_norm: float | None = None,
    norm_type: float = 2,
    scale_grad_by_freq: bool = False,
    mode: str = "mean",
    sparse: bool = False,
    per_sample_weights: Tensor | None = None,
    include_last_offset: bool = False,
    padding_idx: int | None = None,
) -> Tensor:
    mode = static(mode)
    if mode not in ("sum", "mean", "max"):
        raise ValueError(f"embedding_bag: mode must be 'sum', 'mean' or 'max', not '{mode}'")
    bags, count = _bags(input, offsets, include_last_offset)
    rows = widened(embedding(input.flatten(), weight, padding_idx, max_norm, norm_type))
    if per_sample_weights is not None:
        if mode != "sum" or not same_sizes(sizes_of(per_sample_weights), sizes_of(input)):
            raise ValueError("embedding_bag: per_sample_weights need 'sum' and the input's shape")
        rows = rows * per_sample_weights.flatten().unsqueeze(1)
    if padding_idx is not None:
        bags = bags.masked_fill(input.flatten() == wrapped(padding_idx, weight.size(0)), count)
    result = full(dtype_of(rows), (count + 1, weight.size(1)), 0)
    if mode == "max":
        places = bags.unsqueeze(1).expand(sizes_of(rows))
        result = result.scatter_reduce(0, places, rows, "amax", include_self=False)
    else:
        scatter(result, [bags], rows, False, True)
    if mode == "mean":
        sizes = full(int64, (count + 1,), 0)
        scatter(sizes, [bags], full(int64, (), 1), False, True)
        result = result / sizes.clamp_min(1).unsqueeze(1)
    return cast(result[:count], dtype_of(weight))


@operator
def one_hot(tensor: Tensor, num_classes: int = -1) -> Tensor:
    if dtype_of(tensor) is not int64:
        raise RuntimeError(f"one_hot: expected int64 classes, but got {dtype_of(tensor)}")
    if num_classes == -1:
        num_classes = tensor.max().item() + 1
    if num_classes < 1:
        raise RuntimeError(f"one_hot: there must be a class, but num_classes is {num_classes}")
    classes = iota(num_classes)
    # The lookup changes nothing, but fails on a class that is out of range.
    return cast(gather(classes, [tensor], False).unsqueeze(-1) == classes, int64)
