"""Weights that are divided by an estimate of their largest singular value."""

from typing import Any

from _braze import unsupported

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.modules.conv import _ConvTransposeNd
from torch.nn.modules.module import Module


def _refuse_training(module: Module, args: Any) -> None:
    if module.training:
        unsupported("spectral_norm in training mode")


def spectral_norm[M: Module](
    module: M,
    name: str = "weight",
    n_power_iterations: int = 1,
    eps: float = 1e-12,
    dim: int | None = None,
) -> M:
    """Stores the weight as `NAME_orig`, and its singular vectors as `NAME_u` and `NAME_v`."""
    weight = getattr(module, name)
    if dim is None:
        dim = 1 if isinstance(module, _ConvTransposeNd) else 0
    module.register_parameter(f"{name}_orig", weight)
    for part, size in ("u", weight.size(dim)), ("v", weight.numel() // weight.size(dim)):
        vector = F.normalize(torch.randn(size, dtype=weight.dtype), dim=0, eps=eps)
        module.register_buffer(f"{name}_{part}", vector)

    def compute(owner: Module) -> Tensor:
        original, u, v = [getattr(owner, f"{name}_{part}") for part in ("orig", "u", "v")]
        return original / (u @ (original.movedim(dim, 0).reshape(u.size(0), -1) @ v))

    module._derive(name, compute)
    module.register_forward_pre_hook(_refuse_training)
    return module
