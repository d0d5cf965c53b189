"""Weights that are stored as a magnitude, `NAME_g`, and a direction, `NAME_v`."""

from torch import Tensor
from torch.nn.modules.module import Module
from torch.nn.parameter import Parameter


def magnitude_of(weight: Tensor, dim: int | None) -> Tensor:
    """The norm of each slice along `dim`. As in PyTorch, -1 stands for None: the norm of all."""
    if dim is None or dim == -1:
        return weight.square().sum().sqrt()
    others = [other for other in range(weight.dim()) if other != dim % weight.dim()]
    return weight.square().sum(others, keepdim=True).sqrt() if others else weight.abs()


def with_magnitude(magnitude: Tensor, direction: Tensor, dim: int | None) -> Tensor:
    return direction * (magnitude / magnitude_of(direction, dim))


def weight_norm[M: Module](module: M, name: str = "weight", dim: int | None = 0) -> M:
    if name in module._derived:
        raise RuntimeError(f"weight_norm: '{name}' is reparametrised already")
    weight = getattr(module, name)
    module.register_parameter(f"{name}_g", Parameter(magnitude_of(weight, dim)))
    module.register_parameter(f"{name}_v", Parameter(weight))

    def compute(owner: Module) -> Tensor:
        return with_magnitude(getattr(owner, f"{name}_g"), getattr(owner, f"{name}_v"), dim)

    module._derive(name, compute)
    return module


def remove_weight_norm[M: Module](module: M, name: str = "weight") -> M:
    if name not in module._derived or not hasattr(module, f"{name}_g"):
        raise ValueError(f"remove_weight_norm: '{name}' has no weight_norm")
    module._underive(name, Parameter(getattr(module, name)))
    delattr(module, f"{name}_g")
    delattr(module, f"{name}_v")
    return module
