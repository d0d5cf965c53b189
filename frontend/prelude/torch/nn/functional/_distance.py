"""Distances between vectors."""

from _braze import broadcast

import torch
from torch import Tensor
from torch._support.common import operator, rank_of, refuse_complex


@operator(compute="float")
def cosine_similarity(x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 1e-8) -> Tensor:
    refuse_complex("cosine_similarity", x1, x2)
    kind = torch.result_type(x1, x2)
    a, b = [x / x.norm(2, dim, True).clamp_min(eps) for x in broadcast(x1.to(kind), x2.to(kind))]
    return (a * b).sum(dim)


@operator(compute="float")
def pairwise_distance(
    x1: Tensor, x2: Tensor, p: float = 2.0, eps: float = 1e-6, keepdim: bool = False
) -> Tensor:
    return (x1 - x2 + eps).norm(p, -1, keepdim)


@operator
def pdist(input: Tensor, p: float = 2.0) -> Tensor:
    if rank_of(input) != 2 or p < 0:
        raise RuntimeError(f"pdist: expected a matrix and p >= 0, not {list(input.shape)} and {p}")
    refuse_complex("pdist", input)
    pairs = torch.triu_indices(input.size(0), input.size(0), 1)
    return (input[pairs[0]] - input[pairs[1]]).norm(p, 1)
