"""The normal distribution."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.distributions.distribution import Distribution, _broadcast, _require_valid

_LOG_ROOT_TAU = math.log(2 * math.pi) / 2


class Normal(Distribution):
    has_rsample = True

    def __init__(
        self, loc: Tensor | float, scale: Tensor | float, validate_args: bool | None = None
    ) -> None:
        self.loc, self.scale = _broadcast(loc, scale)
        is_valid = (self.scale > 0) & ~self.loc.isnan()
        _require_valid("Normal", "a real loc and a positive scale", is_valid, validate_args)
        super().__init__(self.loc.shape)

    mean = mode = property(lambda self: self.loc)
    stddev = property(lambda self: self.scale)
    variance = property(lambda self: self.scale.square())

    def expand(self, batch_shape: Sequence[int]) -> "Normal":
        return Normal(self.loc.expand(batch_shape), self.scale, False)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        noise = torch.randn(self._extended_shape(sample_shape), dtype=self.loc.dtype)
        return self.loc + noise * self.scale

    def log_prob(self, value: Tensor) -> Tensor:
        return ((value - self.loc) / self.scale).square() / -2 - self.scale.log() - _LOG_ROOT_TAU

    def cdf(self, value: Tensor) -> Tensor:
        return torch.special.ndtr((value - self.loc) / self.scale)

    def icdf(self, value: Tensor) -> Tensor:
        return self.loc + self.scale * torch.special.ndtri(value)

    def entropy(self) -> Tensor:
        return self.scale.log() + (0.5 + _LOG_ROOT_TAU)

    def _divergence(self, other: "Normal") -> Tensor:
        ratio = (self.scale / other.scale).square()
        return (ratio + ((self.loc - other.loc) / other.scale).square() - 1 - ratio.log()) / 2
