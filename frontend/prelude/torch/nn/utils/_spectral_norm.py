"""Weights that are divided by an estimate of their largest singular value."""

from typing import Any

from _braze import unsupported

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.modules.conv import _ConvTransposeNd
from torch.nn.modules.module import Module


def refuse_training(module: Module, args: Any) -> None:
    if module.training:
        unsupported("spectral_norm in training mode")


def output_dim(module: Module, dim: int | None) -> int:
    return int(isinstance(module, _ConvTransposeNd)) if dim is None else dim


def _as_matrix(weight: Tensor, dim: int) -> Tensor:
    return weight.movedim(dim, 0).reshape(weight.size(dim), -1)


def singular_vectors(weight: Tensor, dim: int, eps: float, steps: int) -> tuple[Tensor, Tensor]:
    """Random unit vectors, after so many steps of the power method."""
    matrix = _as_matrix(weight, dim)
    u, v = [F.normalize(torch.randn(n, dtype=weight.dtype), dim=0, eps=eps) for n in matrix.shape]
    for _ in range(steps):
        u = F.normalize(matrix @ v, dim=0, eps=eps)
        v = F.normalize(u @ matrix, dim=0, eps=eps)
    return u, v


def normalized(weight: Tensor, dim: int, u: Tensor, v: Tensor) -> Tensor:
    return weight / (u @ (_as_matrix(weight, dim) @ v))


def spectral_norm[M: Module](
    module: M,
    name: str = "weight",
    n_power_iterations: int = 1,
    eps: float = 1e-12,
    dim: int | None = None,
) -> M:
    """Stores the weight as `NAME_orig`, and its singular vectors as `NAME_u` and `NAME_v`."""
    weight, dim = getattr(module, name), output_dim(module, dim)
    module.register_parameter(f"{name}_orig", weight)
    for part, vector in zip("uv", singular_vectors(weight, dim, eps, 0)):
        module.register_buffer(f"{name}_{part}", vector)

    def compute(owner: Module) -> Tensor:
        original, u, v = [getattr(owner, f"{name}_{part}") for part in ("orig", "u", "v")]
        return normalized(original, dim, u, v)

    module._derive(name, compute)
    module.register_forward_pre_hook(refuse_training)
    return module
