"""Weights that are stored as a magnitude, `NAME_g`, and a direction, `NAME_v`."""

import torch
from torch import Tensor
from torch.nn.modules.module import Module
from torch.nn.parameter import Parameter


def weight_norm[M: Module](module: M, name: str = "weight", dim: int | None = 0) -> M:
    if name in module._derived:
        raise RuntimeError(f"weight_norm: '{name}' is reparametrised already")
    weight, dim = getattr(module, name), -1 if dim is None else dim
    module.register_parameter(f"{name}_g", Parameter(torch.norm_except_dim(weight, 2, dim)))
    module.register_parameter(f"{name}_v", Parameter(weight))

    def compute(owner: Module) -> Tensor:
        return torch._weight_norm(getattr(owner, f"{name}_v"), getattr(owner, f"{name}_g"), dim)

    module._derive(name, compute)
    return module


def remove_weight_norm[M: Module](module: M, name: str = "weight") -> M:
    if name not in module._derived or not hasattr(module, f"{name}_g"):
        raise ValueError(f"remove_weight_norm: '{name}' has no weight_norm")
    module._underive(name, Parameter(getattr(module, name)))
    delattr(module, f"{name}_g")
    delattr(module, f"{name}_v")
    return module
