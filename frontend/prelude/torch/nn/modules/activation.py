"""Activations as layers."""

from typing import Any

from _braze import unsupported

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.modules.module import Module
from torch.nn.modules.utils import _new_parameter, _settings


class _Activation(Module):
    """Calls the function named `_function`, with the attributes named `_options` as keywords."""

    _function: str
    _options: tuple[str, ...] = ()

    def forward(self, input: Tensor) -> Tensor:
        return getattr(F, self._function)(input, **{n: getattr(self, n) for n in self._options})

    def extra_repr(self) -> str:
        return _settings(
            self, [name for name in self._options if name != "inplace" or self.inplace]
        )


class _InPlace(_Activation):
    _options = ("inplace",)

    def __init__(self, inplace: bool = False) -> None:
        super().__init__()
        self.inplace = inplace


class ReLU(_InPlace):
    _function = "relu"


class SELU(_InPlace):
    _function = "selu"


class SiLU(_InPlace):
    _function = "silu"


class Mish(_InPlace):
    _function = "mish"


class Hardsigmoid(_InPlace):
    _function = "hardsigmoid"


class Hardswish(_InPlace):
    _function = "hardswish"


class Hardtanh(_InPlace):
    _function, _options = "hardtanh", ("min_val", "max_val", "inplace")

    def __init__(self, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False) -> None:
        super().__init__(inplace)
        self.min_val = min_val
        self.max_val = max_val


class ReLU6(Hardtanh):
    def __init__(self, inplace: bool = False) -> None:
        super().__init__(0.0, 6.0, inplace)

    def extra_repr(self) -> str:
        return "inplace=True" if self.inplace else ""


class Threshold(_InPlace):
    _function, _options = "threshold", ("threshold", "value", "inplace")

    def __init__(self, threshold: float, value: float, inplace: bool = False) -> None:
        super().__init__(inplace)
        self.threshold = threshold
        self.value = value


class LeakyReLU(_InPlace):
    _function, _options = "leaky_relu", ("negative_slope", "inplace")

    def __init__(self, negative_slope: float = 0.01, inplace: bool = False) -> None:
        super().__init__(inplace)
        self.negative_slope = negative_slope


class RReLU(_InPlace):
    _options = ("lower", "upper", "inplace")

    def __init__(self, lower: float = 1 / 8, upper: float = 1 / 3, inplace: bool = False) -> None:
        super().__init__(inplace)
        self.lower = lower
        self.upper = upper

    def forward(self, input: Tensor) -> Tensor:
        return F.rrelu(input, self.lower, self.upper, self.training, self.inplace)


class PReLU(_Activation):
    _options = ("num_parameters",)

    def __init__(
        self,
        num_parameters: int = 1,
        init: float = 0.25,
        device: Any = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__()
        self.num_parameters = num_parameters
        self.init = init
        self.weight = _new_parameter((num_parameters,), dtype)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        self.weight.fill_(self.init)

    def forward(self, input: Tensor) -> Tensor:
        return F.prelu(input, self.weight)


class _Exponential(_InPlace):
    _options = ("alpha", "inplace")

    def __init__(self, alpha: float = 1.0, inplace: bool = False) -> None:
        super().__init__(inplace)
        self.alpha = alpha


class ELU(_Exponential):
    _function = "elu"


class CELU(_Exponential):
    _function = "celu"


class GELU(_Activation):
    _function, _options = "gelu", ("approximate",)

    def __init__(self, approximate: str = "none") -> None:
        super().__init__()
        self.approximate = approximate

    def extra_repr(self) -> str:
        return f"approximate={self.approximate!r}"


class GLU(_Activation):
    _function, _options = "glu", ("dim",)

    def __init__(self, dim: int = -1) -> None:
        super().__init__()
        self.dim = dim


class Softplus(_Activation):
    _function, _options = "softplus", ("beta", "threshold")

    def __init__(self, beta: float = 1.0, threshold: float = 20.0) -> None:
        super().__init__()
        self.beta = beta
        self.threshold = threshold


class Sigmoid(_Activation):
    _function = "sigmoid"


class LogSigmoid(_Activation):
    _function = "logsigmoid"


class Tanh(_Activation):
    _function = "tanh"


class Softsign(_Activation):
    _function = "softsign"


class Tanhshrink(_Activation):
    _function = "tanhshrink"


class _Shrink(_Activation):
    _options = ("lambd",)

    def __init__(self, lambd: float = 0.5) -> None:
        super().__init__()
        self.lambd = lambd

    def extra_repr(self) -> str:
        return str(self.lambd)


class Softshrink(_Shrink):
    _function = "softshrink"


class Hardshrink(_Shrink):
    _function = "hardshrink"


class _OverDim(_Activation):
    _options = ("dim",)

    def __init__(self, dim: int | None = None) -> None:
        super().__init__()
        self.dim = dim


class Softmax(_OverDim):
    _function = "softmax"


class Softmin(_OverDim):
    _function = "softmin"


class LogSoftmax(_OverDim):
    _function = "log_softmax"


class Softmax2d(_Activation):
    def forward(self, input: Tensor) -> Tensor:
        if input.dim() not in (3, 4):
            raise ValueError(f"Softmax2d: expected 3 or 4 dimensions, but got {input.dim()}")
        return input.softmax(-3)


def __getattr__(name: str) -> Any:
    """PyTorch keeps MultiheadAttention here, so programs import it from here."""
    if name == "MultiheadAttention":
        return torch.nn.MultiheadAttention
    unsupported(f"torch.nn.modules.activation.{name}", "AttributeError")
