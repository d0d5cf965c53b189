"""Normalisations. Each computes halves as float32, and gives the input's dtype."""

from collections.abc import Sequence

from _braze import batch_norm as frozen_batch_norm
from _braze import dtype_of, full, known, pointwise, reduce, sizes_of, static, store

import torch
from torch import Tensor
from torch._support.common import (
    Dims,
    along,
    cast,
    compact,
    float32,
    int_list,
    is_half,
    moved,
    numel_of,
    operator,
    product,
    rank_of,
    refuse_complex,
    require_float,
    require_inexact,
    same_sizes,
    widened,
)
from torch._support.layouts import is_channels_last, laid_out_like
from torch._support.spatial import padded, windows


def _mean(x: Tensor, count: int) -> Tensor:
    """Over the last `count` dimensions, which are kept."""
    sizes = sizes_of(x)
    mean = pointwise("div", reduce("sum", x, count), product(sizes[-count:]))
    return mean.view(sizes[:-count] + (1,) * count)


def _standardized(x: Tensor, count: int, eps: float) -> tuple[Tensor, Tensor, Tensor]:
    """x with mean 0 and variance 1 over its last dimensions, then its own mean and variance."""
    mean = _mean(x, count)
    centred = x - mean
    variance = _mean(centred * centred, count)
    return centred * (variance + eps).rsqrt(), mean, variance


def _statistics(x: Tensor, count: int, eps: float) -> tuple[Tensor, Tensor]:
    """The mean and the reciprocal deviation over the last `count` dimensions, which are kept."""
    _, mean, variance = _standardized(widened(x), count, eps)
    return cast(mean, dtype_of(x)), cast((variance + eps).rsqrt(), dtype_of(x))


def _require_fit(name: str, input: Tensor, sizes: Sequence[int], *operands: Tensor | None) -> None:
    """Parameters and statistics have these sizes, and the input's dtype or a half's float32."""
    (require_inexact if name == "rms_norm" else require_float)(name, input)
    kind = dtype_of(input)
    for operand in operands:
        if operand is None:
            continue
        if not same_sizes(sizes_of(operand), sizes):
            raise RuntimeError(
                f"{name}: an input of shape {list(input.shape)} needs parameters of shape "
                f"{list(sizes)}, but got {list(operand.shape)}"
            )
        if dtype_of(operand) is not kind and not (is_half(kind) and dtype_of(operand) is float32):
            raise RuntimeError(f"{name}: the input is {kind}, but a parameter is {operand.dtype}")


def _affine(x: Tensor, weight: Tensor | None, bias: Tensor | None) -> Tensor:
    if weight is not None:
        x = x * weight
    return x if bias is None else x + bias


# Over the last dimensions


def _normalized_sizes(name: str, input: Tensor, normalized_shape: Sequence[int]) -> list[int]:
    sizes = int_list([normalized_shape])
    if not sizes or not same_sizes(sizes_of(input)[-len(sizes) :], sizes):
        raise RuntimeError(f"{name}: shape {list(input.shape)} does not end in {sizes}")
    return sizes


@operator
def layer_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    sizes = _normalized_sizes("layer_norm", input, normalized_shape)
    _require_fit("layer_norm", input, sizes, weight, bias)
    x, _, _ = _standardized(widened(input), len(sizes), eps)
    return compact(cast(_affine(x, weight, bias), dtype_of(input)))


@operator
def rms_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    eps: float | None = None,
) -> Tensor:
    sizes = _normalized_sizes("rms_norm", input, normalized_shape)
    x = widened(input)
    weight = None if weight is None else cast(weight, dtype_of(x))
    _require_fit("rms_norm", x, sizes, weight)
    eps = torch.finfo(x.dtype).eps if eps is None else eps
    x = x * (_mean(x * x, len(sizes)) + eps).rsqrt()
    result = cast(_affine(x, weight, None), dtype_of(input))
    return result if is_channels_last(input) else compact(result)


@operator(compute="float")
def normalize(input: Tensor, p: float = 2.0, dim: Dims = 1, eps: float = 1e-12) -> Tensor:
    return input / input.norm(p, dim, keepdim=True).clamp_min(eps)


# By channel


def _require_channels(name: str, input: Tensor, *operands: Tensor | None) -> None:
    if rank_of(input) < 2:
        raise RuntimeError(f"{name}: expected a batch and channels, but got {list(input.shape)}")
    _require_fit(name, input, sizes_of(input)[1:2], *operands)


def _affine_by_channel(x: Tensor, weight: Tensor | None, bias: Tensor | None) -> Tensor:
    return _affine(x, *[None if v is None else along(v, 1, rank_of(x)) for v in (weight, bias)])


def _with_running_statistics(
    name: str,
    input: Tensor,
    mean: Tensor | None,
    variance: Tensor | None,
    weight: Tensor | None,
    bias: Tensor | None,
    eps: float,
) -> Tensor:
    if mean is None or variance is None:
        raise RuntimeError(f"{name}: running_mean and running_var are needed in evaluation mode")
    weight = full(dtype_of(mean), sizes_of(mean), 1) if weight is None else weight
    bias = full(dtype_of(mean), sizes_of(mean), 0) if bias is None else bias
    return laid_out_like(frozen_batch_norm(input, mean, variance, weight, bias, static(eps)), input)


def _with_own_statistics(
    name: str,
    x: Tensor,
    kept: int,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    momentum: float,
    eps: float,
) -> Tensor:
    """Standardises all but the first `kept` dimensions, of which the first is the channels."""
    samples = product(sizes_of(x)[kept:])
    if samples == 1:
        raise ValueError(f"{name}: statistics need more than 1 value for each channel")
    x, mean, variance = _standardized(widened(x), rank_of(x) - kept, eps)
    for running, seen in (running_mean, mean), (running_var, variance * samples / (samples - 1)):
        if running is not None:
            store(running, running * (1 - momentum) + seen.flatten(1).mean(1) * momentum)
    return x


@operator
def batch_norm(
    input: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    name = "batch_norm"
    if known(numel_of(input) == 0):
        return input.clone()
    _require_channels(name, input, running_mean, running_var, weight, bias)
    if not static(training):
        return _with_running_statistics(name, input, running_mean, running_var, weight, bias, eps)
    x = _with_own_statistics(name, moved(input, 1, 0), 1, running_mean, running_var, momentum, eps)
    x = _affine_by_channel(moved(x, 0, 1), weight, bias)
    return laid_out_like(cast(x, dtype_of(input)), input)


@operator
def instance_norm(
    input: Tensor,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    use_input_stats: bool = True,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    name = "instance_norm"
    _require_channels(name, input, running_mean, running_var, weight, bias)
    if not static(use_input_stats):
        statistics = running_mean, running_var
        return compact(_with_running_statistics(name, input, *statistics, weight, bias, eps))
    x = _with_own_statistics(name, moved(input, 1, 0), 2, running_mean, running_var, momentum, eps)
    return compact(cast(_affine_by_channel(moved(x, 0, 1), weight, bias), dtype_of(input)))


def _in_groups(input: Tensor, num_groups: int) -> Tensor:
    """The view [batch, groups, channels of a group, ...]."""
    channels = sizes_of(input)[1]
    if (num_groups < 1) | (channels % max(num_groups, 1) != 0):
        raise RuntimeError(
            f"group_norm: {channels} channels do not divide into {num_groups} groups"
        )
    return input.unflatten(1, (num_groups, channels // num_groups))


@operator
def group_norm(
    input: Tensor,
    num_groups: int,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    _require_channels("group_norm", input, weight, bias)
    x, _, _ = _standardized(_in_groups(widened(input), num_groups), rank_of(input) - 1, eps)
    x = _affine_by_channel(x.flatten(1, 2), weight, bias)
    return laid_out_like(cast(x, dtype_of(input)), input)


@operator(compute="float")
def local_response_norm(
    input: Tensor, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0
) -> Tensor:
    if rank_of(input) < 3 or size < 1:
        raise ValueError(
            f"local_response_norm: expected 3 or more dimensions and a positive size, "
            f"but got {list(input.shape)} and {size}"
        )
    refuse_complex("local_response_norm", input)
    last = rank_of(input) - 1
    squares = padded(moved(input * input, 1, last), [size // 2], [(size - 1) // 2], 0)
    energy = reduce("sum", windows(squares, [sizes_of(input)[1]], [size], [1], [1]), 1)
    return input / (moved(energy, last, 1) / size * alpha + k) ** beta
