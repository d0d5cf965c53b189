"""A choice among the entries of the last dimension."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.distributions.distribution import Distribution, _require_valid


def _clamped(probs: Tensor) -> Tensor:
    """Away from 0 and 1, so that their logarithms are finite."""
    eps = torch.finfo(probs.dtype).eps
    return probs.clamp(eps, 1 - eps)


class Categorical(Distribution):
    def __init__(
        self,
        probs: Tensor | None = None,
        logits: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        if (probs is None) == (logits is None):
            raise ValueError("Categorical: give exactly one of probs and logits")
        if probs is None:
            self.probs, self.logits = logits.softmax(-1), logits.log_softmax(-1)
        else:
            self.probs = probs / probs.sum(-1, keepdim=True)
            self.logits = _clamped(self.probs).log()
        _require_valid("Categorical", "probabilities", self.probs >= 0, validate_args)
        super().__init__(self.probs.shape[:-1])

    mode = property(lambda self: self.probs.argmax(-1))

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        rows = self.probs.reshape(-1, self.probs.size(-1))
        choices = rows.multinomial(torch.Size(sample_shape).numel(), True)
        return choices.t().reshape(self._extended_shape(sample_shape))

    def log_prob(self, value: Tensor) -> Tensor:
        index, logits = torch.broadcast_tensors(value.long().unsqueeze(-1), self.logits)
        return logits.gather(-1, index[..., :1]).squeeze(-1)

    def entropy(self) -> Tensor:
        return -(self.probs * self.logits).where(self.probs > 0, 0).sum(-1)

    def _divergence(self, other: "Categorical") -> Tensor:
        terms = (self.probs * (self.logits - other.logits)).where(other.probs > 0, torch.inf)
        return terms.where(self.probs > 0, 0).sum(-1)
