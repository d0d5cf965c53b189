"""Losses. `size_average` and `reduce` are the older spelling of `reduction`."""

from _braze import dtype_of, sizes_of, static
from _braze import nll_loss as picked_loss

import torch
from torch import Tensor
from torch._support.common import (
    along,
    broadcast_into,
    cast,
    int64,
    operator,
    pi,
    rank_of,
    refuse_complex,
    require_float,
    require_same_dtype,
    same_sizes,
    uint8,
)
from torch.nn.functional._activation import logsigmoid


def _reduction_of(size_average: bool | None, reduce: bool | None, reduction: str) -> str:
    if size_average is None and reduce is None:
        return static(reduction)
    if reduce is not None and not reduce:
        return "none"
    return "mean" if size_average is None or size_average else "sum"


def _checked(reduction: str) -> str:
    if reduction not in ("none", "mean", "sum"):
        raise ValueError(f"reduction must be 'none', 'mean' or 'sum', not '{reduction}'")
    return reduction


def _reduced(
    losses: Tensor, reduction: str, size_average: bool | None = None, reduce: bool | None = None
) -> Tensor:
    reduction = _checked(_reduction_of(size_average, reduce, reduction))
    if reduction == "none":
        return losses
    return losses.mean() if reduction == "mean" else losses.sum()


def _require_shape(name: str, what: str, x: Tensor, sizes: tuple[int, ...]) -> None:
    if not same_sizes(sizes_of(x), sizes):
        raise ValueError(f"{name}: expected {what} of shape {list(sizes)}, but got {list(x.shape)}")


def _weighted(name: str, losses: Tensor, weight: Tensor | None) -> Tensor:
    return losses if weight is None else losses * broadcast_into(name, weight, sizes_of(losses))


# Classes


def _class_dim(name: str, input: Tensor, weight: Tensor | None) -> int:
    require_float(name, input)
    if rank_of(input) == 0:
        raise ValueError(f"{name}: the input has no dimension of classes")
    dim = min(rank_of(input) - 1, 1)
    if weight is not None:
        _require_shape(name, "a weight", weight, (input.size(dim),))
        require_same_dtype(name, input, weight)
    return dim


@operator
def nll_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    ignore_index: int = -100,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    dim, sizes = _class_dim("nll_loss", input, weight), sizes_of(input)
    if dtype_of(target) is not int64 and dtype_of(target) is not uint8:
        raise RuntimeError(f"nll_loss: expected an int64 target, but got {dtype_of(target)}")
    if len(sizes) == 1 and rank_of(target) == 1:
        target = target.view(())
    _require_shape("nll_loss", "a target", target, sizes[:dim] + sizes[dim + 1 :])
    reduction = _checked(_reduction_of(size_average, reduce, reduction))
    return picked_loss(input, cast(target, int64), weight, reduction, ignore_index)


@operator
def cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    ignore_index: int = -100,
    reduce: bool | None = None,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Tensor:
    dim = _class_dim("cross_entropy", input, weight)
    reduction = _reduction_of(size_average, reduce, reduction)
    if label_smoothing > 1:
        raise RuntimeError(f"cross_entropy: label_smoothing {label_smoothing} is above 1")
    logs = input.log_softmax(dim)
    if target.is_floating_point():
        _require_shape("cross_entropy", "probabilities", target, sizes_of(input))
        if label_smoothing > 0:
            target = target * (1 - label_smoothing) + label_smoothing / input.size(dim)
        return _reduced(_surprise(logs * target, weight, dim), reduction)
    loss = nll_loss(logs, target, weight, ignore_index=ignore_index, reduction=reduction)
    if label_smoothing <= 0:
        return loss
    smooth = _surprise(logs, weight, dim).masked_fill(target == ignore_index, 0)
    if reduction == "mean":
        # The loss of a log-probability of -1 is its target's weight.
        total = nll_loss(torch.full_like(logs, -1), target, weight, None, ignore_index, None, "sum")
        smooth = smooth.sum() / total
    else:
        smooth = _reduced(smooth, reduction)
    return loss * (1 - label_smoothing) + smooth * (label_smoothing / input.size(dim))


def _surprise(logs: Tensor, weight: Tensor | None, dim: int) -> Tensor:
    return -(logs if weight is None else logs * along(weight, dim, rank_of(logs))).sum(dim)


# Probabilities


@operator(compute="float")
def binary_cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    name = "binary_cross_entropy"
    _require_shape(name, "a target", target, sizes_of(input))
    require_same_dtype(name, input, target)
    if not ((input >= 0) & (input <= 1) & (target >= 0) & (target <= 1)).all():
        raise RuntimeError(f"{name}: all elements must be between 0 and 1")
    losses = (target - 1) * (-input).log1p().clamp_min(-100) - target * input.log().clamp_min(-100)
    return _reduced(_weighted(name, losses, weight), reduction, size_average, reduce)


@operator(compute="float")
def binary_cross_entropy_with_logits(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    pos_weight: Tensor | None = None,
) -> Tensor:
    name = "binary_cross_entropy_with_logits"
    _require_shape(name, "a target", target, sizes_of(input))
    logs = logsigmoid(input)
    if pos_weight is not None:
        logs = logs * ((pos_weight - 1) * target + 1)
    losses = (1 - target) * input - logs
    return _reduced(_weighted(name, losses, weight), reduction, size_average, reduce)


@operator(compute="float")
def kl_div(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    log_target: bool = False,
) -> Tensor:
    refuse_complex("kl_div", input, target)
    if static(log_target):
        losses = target.exp() * (target - input)
    else:
        losses = torch.where(target == 0, 0, target * target.log()) - target * input
    if _reduction_of(size_average, reduce, reduction) == "batchmean":
        return losses.sum() / (input.size(0) if rank_of(input) > 0 else 1)
    return _reduced(losses, reduction, size_average, reduce)


@operator(compute="float")
def poisson_nll_loss(
    input: Tensor,
    target: Tensor,
    log_input: bool = True,
    full: bool = False,
    size_average: bool | None = None,
    eps: float = 1e-8,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    rate, log_rate = (input.exp(), input) if static(log_input) else (input, (input + eps).log())
    losses = rate - target * log_rate
    if static(full):
        stirling = target * target.log() - target + 0.5 * (2 * pi * target).log()
        losses = losses + stirling.masked_fill(target <= 1, 0)
    return _reduced(losses, reduction, size_average, reduce)


# Differences


def _weighted_average(losses: Tensor, weight: Tensor | None, reduction: str) -> Tensor:
    if weight is None:
        return _reduced(losses, reduction)
    _require_shape("loss", "a weight", weight, sizes_of(losses))
    if reduction == "mean":
        return (losses * weight).sum() / weight.sum()
    return _reduced(losses * weight, reduction)


@operator(compute="float")
def l1_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    weight: Tensor | None = None,
) -> Tensor:
    reduction = _reduction_of(size_average, reduce, reduction)
    return _weighted_average((input - target).abs(), weight, reduction)


@operator(compute="float")
def mse_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    weight: Tensor | None = None,
) -> Tensor:
    reduction = _reduction_of(size_average, reduce, reduction)
    refuse_complex("mse_loss", input, target)
    return _weighted_average((input - target).square(), weight, reduction)


@operator(compute="float")
def smooth_l1_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    beta: float = 1.0,
) -> Tensor:
    refuse_complex("smooth_l1_loss", input, target)
    if beta < 0:
        raise RuntimeError(f"smooth_l1_loss: beta must not be negative, but is {beta}")
    gap = (input - target).abs()
    losses = torch.where(gap < beta, 0.5 * gap * gap / beta, gap - 0.5 * beta)
    return _reduced(losses, reduction, size_average, reduce)


@operator(compute="float")
def huber_loss(
    input: Tensor,
    target: Tensor,
    reduction: str = "mean",
    delta: float = 1.0,
    weight: Tensor | None = None,
) -> Tensor:
    refuse_complex("huber_loss", input, target)
    if delta <= 0:
        raise RuntimeError(f"huber_loss: delta must be positive, but is {delta}")
    gap = (input - target).abs()
    losses = torch.where(gap < delta, 0.5 * gap * gap, delta * (gap - 0.5 * delta))
    return _reduced(_weighted("huber_loss", losses, weight), reduction)


@operator(compute="float")
def gaussian_nll_loss(
    input: Tensor,
    target: Tensor,
    var: Tensor | float,
    full: bool = False,
    eps: float = 1e-6,
    reduction: str = "mean",
) -> Tensor:
    var = torch.as_tensor(var, dtype=input.dtype)
    if (var < 0).any():
        raise ValueError("gaussian_nll_loss: a variance is negative")
    if rank_of(var) == rank_of(input) - 1:
        var = var.unsqueeze(-1)
    var = broadcast_into("gaussian_nll_loss", var, sizes_of(input)).clamp(min=eps)
    return _reduced(
        ((var * (2 * pi if full else 1)).log() + (input - target) ** 2 / var) / 2, reduction
    )
