"""The divergence of one distribution from another."""

from _braze import unsupported

from torch import Tensor
from torch.distributions.distribution import Distribution


def kl_divergence(p: Distribution, q: Distribution) -> Tensor:
    if type(p) is not type(q) or not hasattr(type(p), "_divergence"):
        unsupported(f"kl_divergence of {type(p).__name__} and {type(q).__name__}")
    return p._divergence(q)
