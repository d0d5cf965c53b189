"""Ready-made parametrizations."""

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.modules.module import Module
from torch.nn.utils._spectral_norm import normalized, output_dim, refuse_training, singular_vectors
from torch.nn.utils.parametrize import register_parametrization

# Of the power method, when the parametrization is made.
_FIRST_STEPS = 16


class _WeightNorm(Module):
    def __init__(self, dim: int | None = 0) -> None:
        super().__init__()
        self.dim = -1 if dim is None else dim

    def forward(self, weight_g: Tensor, weight_v: Tensor) -> Tensor:
        return torch._weight_norm(weight_v, weight_g, self.dim)

    def right_inverse(self, weight: Tensor) -> tuple[Tensor, Tensor]:
        return torch.norm_except_dim(weight, 2, self.dim), weight


def weight_norm[M: Module](module: M, name: str = "weight", dim: int | None = 0) -> M:
    return register_parametrization(module, name, _WeightNorm(dim))


class _SpectralNorm(Module):
    def __init__(self, weight: Tensor, dim: int, eps: float) -> None:
        super().__init__()
        self.dim, self.eps = dim, eps
        if weight.dim() > 1:
            for name, vector in zip(("_u", "_v"), singular_vectors(weight, dim, eps, _FIRST_STEPS)):
                self.register_buffer(name, vector)

    def forward(self, weight: Tensor) -> Tensor:
        if weight.dim() == 1:
            return F.normalize(weight, dim=0, eps=self.eps)
        return normalized(weight, self.dim, self._u, self._v)


def spectral_norm[M: Module](
    module: M,
    name: str = "weight",
    n_power_iterations: int = 1,
    eps: float = 1e-12,
    dim: int | None = None,
) -> M:
    norm = _SpectralNorm(getattr(module, name), output_dim(module, dim), eps)
    module.register_forward_pre_hook(refuse_training)
    return register_parametrization(module, name, norm)
