"""Initialisers. Each fills its tensor in place and returns it."""

import math

import torch
from torch import Tensor

_GAINS = {"sigmoid": 1, "tanh": 5 / 3, "relu": 2**0.5, "selu": 3 / 4}
_LINEAR = (
    "linear",
    "conv1d",
    "conv2d",
    "conv3d",
    "conv_transpose1d",
    "conv_transpose2d",
    "conv_transpose3d",
)
# A small singular value grows by half in each, so these reach 1 from 1e-8.
_ORTHOGONALISING_STEPS = 52


def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    if nonlinearity == "leaky_relu":
        slope = 0.01 if param is None else param
        return math.sqrt(2 / (1 + slope**2))
    if nonlinearity in _LINEAR:
        return 1
    if nonlinearity not in _GAINS:
        raise ValueError(f"calculate_gain: unknown nonlinearity '{nonlinearity}'")
    return _GAINS[nonlinearity]


def _calculate_fan_in_and_fan_out(tensor: Tensor) -> tuple[int, int]:
    if tensor.dim() < 2:
        raise ValueError(f"fan in and fan out need 2 dimensions, but the tensor has {tensor.dim()}")
    outputs, inputs, *window = tensor.shape
    field = math.prod(window)
    return inputs * field, outputs * field


def _calculate_correct_fan(tensor: Tensor, mode: str) -> int:
    if mode.lower() not in ("fan_in", "fan_out"):
        raise ValueError(f"mode must be 'fan_in' or 'fan_out', but is '{mode}'")
    fan_in, fan_out = _calculate_fan_in_and_fan_out(tensor)
    return fan_in if mode.lower() == "fan_in" else fan_out


# Fixed values


def constant_(tensor: Tensor, val: float) -> Tensor:
    return tensor.fill_(val)


def zeros_(tensor: Tensor) -> Tensor:
    return tensor.fill_(0)


def ones_(tensor: Tensor) -> Tensor:
    return tensor.fill_(1)


def eye_(tensor: Tensor) -> Tensor:
    if tensor.dim() != 2:
        raise ValueError(f"eye_: expected 2 dimensions, but the tensor has {tensor.dim()}")
    return tensor.copy_(torch.eye(*tensor.shape))


def dirac_(tensor: Tensor, groups: int = 1) -> Tensor:
    if tensor.dim() not in (3, 4, 5):
        raise ValueError(f"dirac_: expected 3 to 5 dimensions, but the tensor has {tensor.dim()}")
    outputs, inputs, *window = tensor.shape
    if outputs % groups != 0:
        raise ValueError(f"dirac_: {outputs} channels do not divide into {groups} groups")
    centre = tuple(size // 2 for size in window)
    zeros_(tensor)[(..., *centre)] = torch.eye(outputs // groups, inputs).repeat(groups, 1)
    return tensor


# Random values


def uniform_(
    tensor: Tensor, a: float = 0.0, b: float = 1.0, generator: torch.Generator | None = None
) -> Tensor:
    return tensor.uniform_(a, b, generator=generator)


def normal_(
    tensor: Tensor, mean: float = 0.0, std: float = 1.0, generator: torch.Generator | None = None
) -> Tensor:
    return tensor.normal_(mean, std, generator=generator)


def trunc_normal_(
    tensor: Tensor,
    mean: float = 0.0,
    std: float = 1.0,
    a: float = -2.0,
    b: float = 2.0,
    generator: torch.Generator | None = None,
) -> Tensor:
    """Inverts the normal distribution at uniform draws between its values at `a` and `b`."""
    spread = std * math.sqrt(2)
    draws = torch.empty(tensor.shape, dtype=torch.float64)
    uniform_(draws, math.erf((a - mean) / spread), math.erf((b - mean) / spread), generator)
    return tensor.copy_((draws.erfinv() * spread + mean).clamp(a, b))


def _uniform_with_deviation(
    tensor: Tensor, std: float, generator: torch.Generator | None
) -> Tensor:
    bound = math.sqrt(3) * std
    return uniform_(tensor, -bound, bound, generator)


def _xavier_deviation(tensor: Tensor, gain: float) -> float:
    return gain * math.sqrt(2 / sum(_calculate_fan_in_and_fan_out(tensor)))


def xavier_uniform_(
    tensor: Tensor, gain: float = 1.0, generator: torch.Generator | None = None
) -> Tensor:
    return _uniform_with_deviation(tensor, _xavier_deviation(tensor, gain), generator)


def xavier_normal_(
    tensor: Tensor, gain: float = 1.0, generator: torch.Generator | None = None
) -> Tensor:
    return normal_(tensor, 0.0, _xavier_deviation(tensor, gain), generator)


def _kaiming_deviation(tensor: Tensor, a: float, mode: str, nonlinearity: str) -> float:
    return calculate_gain(nonlinearity, a) / math.sqrt(max(_calculate_correct_fan(tensor, mode), 1))


def kaiming_uniform_(
    tensor: Tensor,
    a: float = 0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: torch.Generator | None = None,
) -> Tensor:
    std = _kaiming_deviation(tensor, a, mode, nonlinearity)
    return _uniform_with_deviation(tensor, std, generator)


def kaiming_normal_(
    tensor: Tensor,
    a: float = 0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: torch.Generator | None = None,
) -> Tensor:
    return normal_(tensor, 0.0, _kaiming_deviation(tensor, a, mode, nonlinearity), generator)


def orthogonal_(
    tensor: Tensor, gain: float = 1, generator: torch.Generator | None = None
) -> Tensor:
    if tensor.dim() < 2:
        raise ValueError(f"orthogonal_: expected 2 dimensions, but the tensor has {tensor.dim()}")
    rows, columns = tensor.shape[0], math.prod(tensor.shape[1:])
    # The orthogonal factor of a Gaussian matrix is uniformly distributed. Newton-Schulz steps take
    # each singular value to 1 from anywhere below the square root of 3.
    q = torch.empty(max(rows, columns), min(rows, columns), dtype=torch.float64)
    normal_(q, 0.0, 1 / (math.sqrt(rows) + math.sqrt(columns) + 4), generator)
    for _ in range(_ORTHOGONALISING_STEPS):
        q = 1.5 * q - 0.5 * q @ (q.t() @ q)
    return tensor.copy_((q.t() if rows < columns else q).reshape(tensor.shape) * gain)


def _uniform_by_fan(fan: int, *tensors: Tensor | None) -> None:
    """How the linear, convolutional and recurrent layers start out."""
    bound = 1 / math.sqrt(fan) if fan > 0 else 0.0
    for tensor in tensors:
        if tensor is not None:
            tensor.uniform_(-bound, bound)


# The older spellings.
uniform, normal, constant, orthogonal = uniform_, normal_, constant_, orthogonal_
xavier_uniform, xavier_normal = xavier_uniform_, xavier_normal_
kaiming_uniform, kaiming_normal = kaiming_uniform_, kaiming_normal_
