"""Activations. Halves are computed as float32, and rounded once."""

from _braze import Number, dtype_of, pointwise, sizes_of, static, store

import torch
from torch import Tensor
from torch._support.common import (
    along,
    canonical_dim,
    cast,
    compact,
    numel_of,
    operator,
    rank_of,
    require_float,
    require_inexact,
    require_same_dtype,
    widened,
)

_SQRT_HALF = 0.7071067811865476
_SQRT_2_OVER_PI = 0.7978845608028654
_SELU_ALPHA = 1.6732632423543772
_SELU_SCALE = 1.0507009873554805


def _real(name: str, input: Tensor) -> Tensor:
    require_float(name, input)
    return widened(input)


def _result(input: Tensor, values: Tensor, inplace: bool = False) -> Tensor:
    if static(inplace):
        store(input, values)
        return input
    return cast(values, dtype_of(input))


def _clamped(x: Tensor, low: Number, high: Number) -> Tensor:
    return pointwise("min", pointwise("max", x, low), high)


# Piecewise linear and quadratic


@operator
def relu(input: Tensor, inplace: bool = False) -> Tensor:
    return _result(input, input.relu(), inplace)


@operator
def relu6(input: Tensor, inplace: bool = False) -> Tensor:
    return _result(input, _clamped(input, 0, 6), inplace)


@operator
def hardtanh(
    input: Tensor, min_val: Number = -1.0, max_val: Number = 1.0, inplace: bool = False
) -> Tensor:
    if min_val > max_val:
        raise ValueError(f"hardtanh: min_val {min_val} is greater than max_val {max_val}")
    if input.dtype is torch.bool:
        raise RuntimeError("hardtanh: not defined for bool tensors")
    if not input.is_floating_point():
        if input.dtype is torch.uint8 and int(min_val) < 0:
            raise RuntimeError(f"hardtanh: min_val {min_val} is negative, but the input unsigned")
        return _result(input, input.clamp(int(min_val), int(max_val)), inplace)
    return _result(input, _clamped(input, min_val, max_val), inplace)


@operator
def threshold(input: Tensor, threshold: Number, value: Number, inplace: bool = False) -> Tensor:
    if not input.is_floating_point():
        threshold, value = int(threshold), int(value)
    return _result(input, torch.where(input <= threshold, value, input), inplace)


@operator
def leaky_relu(input: Tensor, negative_slope: float = 0.01, inplace: bool = False) -> Tensor:
    x = _real("leaky_relu", input)
    return _result(input, torch.where(x > 0, x, x * negative_slope), inplace)


@operator
def prelu(input: Tensor, weight: Tensor) -> Tensor:
    require_same_dtype("prelu", input, weight)
    channels = sizes_of(input)[1] if rank_of(input) > 1 else 1
    if rank_of(weight) > 1 or (numel_of(weight) != 1) & (numel_of(weight) != channels):
        raise RuntimeError(
            f"prelu: a weight of shape {list(weight.shape)} does not fit {channels} channels"
        )
    slopes = along(weight.reshape(-1), 1, input.dim()) if input.dim() > 1 else weight.reshape(())
    return torch.where(input > 0, input, input * slopes)


@operator
def rrelu(
    input: Tensor,
    lower: float = 1 / 8,
    upper: float = 1 / 3,
    training: bool = False,
    inplace: bool = False,
) -> Tensor:
    x = _real("rrelu", input)
    if lower > upper:
        raise RuntimeError(f"rrelu: lower {lower} is greater than upper {upper}")
    share = torch.rand_like(x) if static(training) else 0.5
    slope = lower + (upper - lower) * share
    return _result(input, compact(torch.where(x > 0, x, x * slope)), inplace)


@operator
def hardsigmoid(input: Tensor, inplace: bool = False) -> Tensor:
    return _result(input, _clamped(_real("hardsigmoid", input) + 3, 0, 6) / 6, inplace)


@operator
def hardswish(input: Tensor, inplace: bool = False) -> Tensor:
    x = _real("hardswish", input)
    return _result(input, x * _clamped(x + 3, 0, 6) / 6, inplace)


@operator
def hardshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    require_float("hardshrink", input)
    return torch.where(input.abs() <= lambd, 0, input)


@operator
def softshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    if lambd < 0:
        raise RuntimeError(f"softshrink: lambd must not be negative, but is {lambd}")
    x = _real("softshrink", input)
    return _result(input, x - _clamped(x, -lambd, lambd))


# Smooth


def _exponential_unit(x: Tensor, alpha: float, exponent: Tensor) -> Tensor:
    return torch.where(x > 0, x, exponent.expm1() * alpha)


@operator
def elu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    x = _real("elu", input)
    return _result(input, _exponential_unit(x, alpha, x), inplace)


@operator
def celu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    if alpha == 0:
        raise RuntimeError("celu: alpha must not be 0")
    x = _real("celu", input)
    return _result(input, _exponential_unit(x, alpha, x / alpha), inplace)


@operator
def selu(input: Tensor, inplace: bool = False) -> Tensor:
    x = _real("selu", input)
    return _result(input, _exponential_unit(x, _SELU_ALPHA, x) * _SELU_SCALE, inplace)


@operator
def gelu(input: Tensor, approximate: str = "none") -> Tensor:
    x, approximate = _real("gelu", input), static(approximate)
    if approximate == "none":
        sign = (x * _SQRT_HALF).erf()
    elif approximate == "tanh":
        sign = ((x + x * x * x * 0.044715) * _SQRT_2_OVER_PI).tanh()
    else:
        raise RuntimeError(f"gelu: approximate must be 'none' or 'tanh', not '{approximate}'")
    return _result(input, x * 0.5 * (sign + 1))


@operator
def silu(input: Tensor, inplace: bool = False) -> Tensor:
    require_inexact("silu", input)
    x = widened(input)
    return _result(input, x / ((-x).exp() + 1), inplace)


@operator
def mish(input: Tensor, inplace: bool = False) -> Tensor:
    x = _real("mish", input)
    return _result(input, x * x.exp().log1p().tanh(), inplace)


@operator
def softplus(input: Tensor, beta: float = 1.0, threshold: float = 20.0) -> Tensor:
    x = _real("softplus", input)
    scaled = x * beta
    return _result(input, torch.where(scaled > threshold, x, scaled.exp().log1p() / beta))


@operator
def logsigmoid(input: Tensor) -> Tensor:
    x = _real("logsigmoid", input)
    return _result(input, compact(pointwise("min", x, 0) - (-x.abs()).exp().log1p()))


@operator
def glu(input: Tensor, dim: int = -1) -> Tensor:
    if rank_of(input) == 0:
        raise RuntimeError("glu: a tensor without dimensions has no halves")
    x, dim = _real("glu", input), canonical_dim(dim, rank_of(input))
    size = sizes_of(x)[dim]
    if size % 2 != 0:
        raise RuntimeError(f"glu: dimension {dim} must have an even size, but has {size}")
    half = size // 2
    return _result(input, x.narrow(dim, 0, half) * x.narrow(dim, half, half).sigmoid())


def softsign(input: Tensor) -> Tensor:
    return input / (input.abs() + 1)


def tanhshrink(input: Tensor) -> Tensor:
    return input - input.tanh()


def sigmoid(input: Tensor) -> Tensor:
    return input.sigmoid()


def tanh(input: Tensor) -> Tensor:
    return input.tanh()


# Over a dimension


def _softmax_dim(input: Tensor, dim: int | None) -> int:
    if dim is not None:
        return dim
    return 0 if input.dim() in (0, 1, 3) else 1


def softmax(
    input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: torch.dtype | None = None
) -> Tensor:
    return input.softmax(_softmax_dim(input, dim), dtype=dtype)


def softmin(
    input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: torch.dtype | None = None
) -> Tensor:
    return softmax(-input, dim, dtype=dtype)


def log_softmax(
    input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: torch.dtype | None = None
) -> Tensor:
    return input.log_softmax(_softmax_dim(input, dim), dtype=dtype)


def gumbel_softmax(
    logits: Tensor, tau: float = 1, hard: bool = False, eps: float = 1e-10, dim: int = -1
) -> Tensor:
    noise = -torch.empty_like(logits).exponential_().log()
    soft = ((logits + noise) / tau).softmax(dim)
    if not hard:
        return soft
    return torch.zeros_like(soft).scatter(dim, soft.argmax(dim, keepdim=True), 1.0)


# In place


def relu_(input: Tensor) -> Tensor:
    return relu(input, True)


def hardtanh_(input: Tensor, min_val: Number = -1.0, max_val: Number = 1.0) -> Tensor:
    return hardtanh(input, min_val, max_val, True)


def threshold_(input: Tensor, threshold: Number, value: Number) -> Tensor:
    return torch.nn.functional.threshold(input, threshold, value, True)


def rrelu_(
    input: Tensor, lower: float = 1 / 8, upper: float = 1 / 3, training: bool = False
) -> Tensor:
    return rrelu(input, lower, upper, training, True)


def leaky_relu_(input: Tensor, negative_slope: float = 0.01) -> Tensor:
    return leaky_relu(input, negative_slope, True)


def elu_(input: Tensor, alpha: float = 1.0) -> Tensor:
    return elu(input, alpha, True)


def celu_(input: Tensor, alpha: float = 1.0) -> Tensor:
    return celu(input, alpha, True)


def selu_(input: Tensor) -> Tensor:
    return selu(input, True)
