"""Ready-made parametrizations."""

from torch import Tensor
from torch.nn.modules.module import Module
from torch.nn.utils._weight_norm import magnitude_of, with_magnitude
from torch.nn.utils.parametrize import register_parametrization


class _WeightNorm(Module):
    def __init__(self, dim: int | None = 0) -> None:
        super().__init__()
        self.dim = dim

    def forward(self, weight_g: Tensor, weight_v: Tensor) -> Tensor:
        return with_magnitude(weight_g, weight_v, self.dim)

    def right_inverse(self, weight: Tensor) -> tuple[Tensor, Tensor]:
        return magnitude_of(weight, self.dim), weight


def weight_norm[M: Module](module: M, name: str = "weight", dim: int | None = 0) -> M:
    return register_parametrization(module, name, _WeightNorm(dim))
