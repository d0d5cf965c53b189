"""Losses that want right answers to lead wrong ones by a margin."""

from collections.abc import Callable

from _braze import iota, sizes_of, static

import torch
from torch import Tensor
from torch._support.common import broadcast_into, operator, rank_of, same_sizes
from torch.nn.functional._activation import logsigmoid
from torch.nn.functional._distance import pairwise_distance
from torch.nn.functional._embedding import one_hot
from torch.nn.functional._loss import _reduced, _reduction_of, _weighted


@operator(compute="float")
def soft_margin_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    signs = broadcast_into("soft_margin_loss", target, sizes_of(input))
    return _reduced((-input * signs).exp().log1p(), reduction, size_average, reduce)


@operator(compute="float")
def multilabel_soft_margin_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    losses = (target - 1) * logsigmoid(-input) - target * logsigmoid(input)
    losses = _weighted("multilabel_soft_margin_loss", losses, weight)
    return _reduced(losses.mean(-1), reduction, size_average, reduce)


@operator(compute="float")
def multi_margin_loss(
    input: Tensor,
    target: Tensor,
    p: int = 1,
    margin: float = 1.0,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    if static(p) not in (1, 2) or rank_of(input) > 2:
        raise ValueError("multi_margin_loss: p must be 1 or 2, and the input a vector or a matrix")
    scores = torch.atleast_2d(input)
    classes = target.reshape(scores.size(0), 1)
    excess = (margin - scores.gather(1, classes) + scores).relu() ** p
    if weight is not None:
        excess = excess * weight.reshape(scores.size(1))[classes]
    losses = excess.masked_fill(iota(scores.size(1)) == classes, 0).mean(1)
    return _reduced(losses.view(sizes_of(target)), reduction, size_average, reduce)


@operator(compute="float")
def multilabel_margin_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """Each row of the target lists classes, up to its first -1."""
    if rank_of(input) > 2 or not same_sizes(sizes_of(input), sizes_of(target)):
        raise ValueError("multilabel_margin_loss: expected vectors or matrices of one shape")
    scores, classes = torch.atleast_1d(input), torch.atleast_1d(target)
    is_listed = ((classes < 0).cumsum(-1) == 0).unsqueeze(-1)
    classes = classes.clamp_min(0)
    is_wrong = (one_hot(classes, scores.size(-1)) * is_listed).sum(-2, keepdim=True) == 0
    excess = (1 - scores.gather(-1, classes).unsqueeze(-1) + scores.unsqueeze(-2)).relu()
    losses = torch.where(is_listed & is_wrong, excess, 0).sum(-2).mean(-1)
    return _reduced(losses, reduction, size_average, reduce)


@operator(compute="float")
def margin_ranking_loss(
    input1: Tensor,
    input2: Tensor,
    target: Tensor,
    margin: float = 0,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    if not rank_of(input1) == rank_of(input2) == rank_of(target):
        raise RuntimeError("margin_ranking_loss: the inputs and the target must have one rank")
    return _reduced((margin - target * (input1 - input2)).relu(), reduction, size_average, reduce)


@operator(compute="float")
def hinge_embedding_loss(
    input: Tensor,
    target: Tensor,
    margin: float = 1.0,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    losses = torch.where(target != 1, (margin - input).relu(), 0) + input.where(target != -1, 0)
    return _reduced(losses, reduction, size_average, reduce)


@operator(compute="float")
def cosine_embedding_loss(
    input1: Tensor,
    input2: Tensor,
    target: Tensor,
    margin: float = 0,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    if rank_of(target) > 1 or not rank_of(input1) == rank_of(input2) == rank_of(target) + 1:
        raise RuntimeError("cosine_embedding_loss: expected vectors, with one target for each pair")
    squares = (input1.square().sum(-1) + 1e-12) * (input2.square().sum(-1) + 1e-12)
    cosine = (input1 * input2).sum(-1) / squares.sqrt()
    losses = torch.where(target == 1, 1 - cosine, (cosine - margin).relu().where(target == -1, 0))
    return _reduced(losses, reduction, size_average, reduce)


@operator(compute="float")
def triplet_margin_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    margin: float = 1.0,
    p: float = 2,
    eps: float = 1e-6,
    swap: bool = False,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    return triplet_margin_with_distance_loss(
        anchor,
        positive,
        negative,
        distance_function=lambda a, b: pairwise_distance(a, b, p, eps),
        margin=margin,
        swap=swap,
        reduction=_reduction_of(size_average, reduce, reduction),
    )


def triplet_margin_with_distance_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    *,
    distance_function: Callable[[Tensor, Tensor], Tensor] | None = None,
    margin: float = 1.0,
    swap: bool = False,
    reduction: str = "mean",
) -> Tensor:
    if margin <= 0:
        raise ValueError(f"triplet_margin_loss: the margin must be positive, but is {margin}")
    distance = pairwise_distance if distance_function is None else distance_function
    far = distance(anchor, negative)
    if static(swap):
        far = torch.minimum(far, distance(positive, negative))
    return _reduced((margin + distance(anchor, positive) - far).relu(), reduction)
