"""A choice between 0 and 1."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.distributions.categorical import _clamped
from torch.distributions.distribution import Distribution, _broadcast, _require_valid
from torch.nn.functional import binary_cross_entropy_with_logits


class Bernoulli(Distribution):
    def __init__(
        self,
        probs: Tensor | float | None = None,
        logits: Tensor | float | None = None,
        validate_args: bool | None = None,
    ) -> None:
        if (probs is None) == (logits is None):
            raise ValueError("Bernoulli: give exactly one of probs and logits")
        (given,) = _broadcast(logits if probs is None else probs)
        self.probs = given.sigmoid() if probs is None else given
        self.logits = given if probs is None else _clamped(given).logit()
        is_valid = (self.probs >= 0) & (self.probs <= 1)
        _require_valid("Bernoulli", "probabilities", is_valid, validate_args)
        super().__init__(given.shape)

    mean = property(lambda self: self.probs)
    mode = property(lambda self: self.probs.round().where(self.probs != 0.5, torch.nan))
    variance = property(lambda self: self.probs * (1 - self.probs))

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self.probs.expand(self._extended_shape(sample_shape)).bernoulli()

    def log_prob(self, value: Tensor) -> Tensor:
        logits, value = _broadcast(self.logits, value)
        return -binary_cross_entropy_with_logits(logits, value, reduction="none")

    def entropy(self) -> Tensor:
        return -self.log_prob(self.probs)
