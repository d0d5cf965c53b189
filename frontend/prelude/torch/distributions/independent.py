"""A batch of distributions as one distribution of larger events."""

from collections.abc import Sequence

from torch import Tensor
from torch.distributions.distribution import Distribution


class Independent(Distribution):
    def __init__(
        self,
        base_distribution: Distribution,
        reinterpreted_batch_ndims: int,
        validate_args: bool | None = None,
    ) -> None:
        shape = base_distribution.batch_shape
        kept = len(shape) - reinterpreted_batch_ndims
        if kept < 0:
            raise ValueError(f"Independent: {list(shape)} has fewer than {len(shape) - kept} sizes")
        self.base_dist, self.reinterpreted_batch_ndims = base_distribution, len(shape) - kept
        super().__init__(shape[:kept], shape[kept:] + base_distribution.event_shape)

    has_rsample = property(lambda self: self.base_dist.has_rsample)
    mean = property(lambda self: self.base_dist.mean)
    mode = property(lambda self: self.base_dist.mode)
    variance = property(lambda self: self.base_dist.variance)

    def _summed(self, values: Tensor) -> Tensor:
        count = self.reinterpreted_batch_ndims
        return values.flatten(-count).sum(-1) if count else values

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self.base_dist.sample(sample_shape)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self.base_dist.rsample(sample_shape)

    def log_prob(self, value: Tensor) -> Tensor:
        return self._summed(self.base_dist.log_prob(value))

    def entropy(self) -> Tensor:
        return self._summed(self.base_dist.entropy())
