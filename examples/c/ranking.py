"""The model of rank.c."""

from torch import Tensor


def best(scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The highest probabilities, and their positions."""
    return scores.softmax(dim=0).topk(count)
