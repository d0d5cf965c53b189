"""The elementary functions, and rounding. Integers become floats, except where they are rounded."""

from collections.abc import Callable

from _braze import Number, copy, dtype_of, pointwise, result_type

from torch import _support
from torch._ops.arithmetic import _operands_in
from torch._ops.comparison import isinf, isnan, where
from torch._support.common import (
    Tensor,
    cast,
    float64,
    float_type,
    floating,
    inf,
    is_complex,
    is_float,
    is_inexact,
    operator,
    pi,
    refuse_bool,
    refuse_complex,
    require_float,
)

_LN_2 = 0.6931471805599453

type Operand = Tensor | Number


def _primitive(name: str) -> Callable[[Tensor], Tensor]:
    def function(input: Tensor) -> Tensor:
        return pointwise(name, input)

    function.__name__ = name
    return operator(function)


def _rounding(name: str) -> Callable[[Tensor], Tensor]:
    def function(input: Tensor) -> Tensor:
        refuse_bool(name, input)
        refuse_complex(name, input)
        kind = dtype_of(input)
        return pointwise(name, input) if is_float(kind) else copy(input, kind)

    function.__name__ = name
    return operator(function)


sqrt = _primitive("sqrt")
exp = _primitive("exp")
expm1 = _primitive("expm1")
log = _primitive("log")
log1p = _primitive("log1p")
log2 = _primitive("log2")
log10 = _primitive("log10")
erf = _primitive("erf")
erfc = _primitive("erfc")
lgamma = _primitive("lgamma")
sin = _primitive("sin")
cos = _primitive("cos")
tan = _primitive("tan")
sinh = _primitive("sinh")
cosh = _primitive("cosh")
tanh = _primitive("tanh")
asin = arcsin = _primitive("asin")
acos = arccos = _primitive("acos")
atan = arctan = _primitive("atan")
asinh = arcsinh = _primitive("asinh")
acosh = arccosh = _primitive("acosh")
atanh = arctanh = _primitive("atanh")

floor = _rounding("floor")
ceil = _rounding("ceil")
trunc = fix = _rounding("trunc")
_round_to_even = _rounding("round")


@operator(compute="float")
def round(input: Tensor, *, decimals: int = 0) -> Tensor:
    if decimals == 0:
        return _round_to_even(input)
    require_float("round", input)
    scale = 10.0 ** abs(decimals)
    if decimals < 0:
        return _round_to_even(input / scale) * scale
    return _round_to_even(input * scale) / scale


@operator
def frac(input: Tensor) -> Tensor:
    require_float("frac", input)
    return input - trunc(input)


@operator
def reciprocal(input: Tensor) -> Tensor:
    return pointwise("div", 1.0, floating(input))


@operator(compute="float")
def rsqrt(input: Tensor) -> Tensor:
    return pointwise("div", 1.0, sqrt(input))


@operator(compute="float")
def sigmoid(input: Tensor) -> Tensor:
    return pointwise("div", 1.0, exp(pointwise("neg", floating(input))) + 1.0)


@operator(compute="float")
def logit(input: Tensor, eps: float | None = None) -> Tensor:
    refuse_complex("logit", input)
    x = floating(input)
    if eps is not None and eps >= 0:
        x = where(x < eps, eps, where(x > 1 - eps, 1 - eps, x))
    return log(x / (1 - x))


@operator
def exp2(input: Tensor) -> Tensor:
    return pointwise("pow", 2.0, floating(input))


@operator(compute="float")
def sinc(input: Tensor) -> Tensor:
    angle = floating(input) * pi
    return where(angle == 0, 1.0, sin(angle) / angle)


@operator
def deg2rad(input: Tensor) -> Tensor:
    refuse_complex("deg2rad", input)
    return input * (pi / 180)


@operator
def rad2deg(input: Tensor) -> Tensor:
    refuse_complex("rad2deg", input)
    return input * (180 / pi)


# Functions of two arguments


@operator
def atan2(input: Tensor, other: Tensor) -> Tensor:
    return pointwise("atan2", input, other)


@operator
def copysign(input: Tensor, other: Operand) -> Tensor:
    return pointwise("copysign", input, other)


@operator
def ldexp(input: Tensor, other: Tensor) -> Tensor:
    kind = float_type(input, other)
    x, exponent = _operands_in(kind, input, other)
    if not is_float(dtype_of(input)) or is_inexact(dtype_of(other)):
        return cast(x * exp2(exponent), kind)
    # A whole power need not fit the dtype. A third of one that spans all its numbers does.
    span = 2200 if kind is float64 else 300
    exponent = exponent.clamp(-span, span)
    third = trunc(exponent / 3)
    return cast(x * exp2(third) * exp2(third) * exp2(exponent - 2 * third), kind)


def _float_operands(name: str, input: Tensor, other: Tensor) -> list[Tensor]:
    kind = result_type(input, other)
    if not is_float(kind):
        raise RuntimeError(f"{name}: expected floating-point tensors, but got {kind}")
    return _operands_in(kind, input, other)


@operator(compute="float")
def hypot(input: Tensor, other: Tensor) -> Tensor:
    return _support.complex_arithmetic.modulus(*_float_operands("hypot", input, other))


@operator(compute="float")
def logaddexp(input: Tensor, other: Tensor) -> Tensor:
    if is_complex(result_type(input, other)):
        is_larger = input.real >= other.real
        large, small = where(is_larger, input, other), where(is_larger, other, input)
        return where(small.real == -inf, large, large + log1p(exp(small - large)))
    a, b = _float_operands("logaddexp", input, other)
    return where(isinf(a) & (a == b), a, a.maximum(b) + log1p(exp(-(a - b).abs())))


@operator(compute="float")
def logaddexp2(input: Tensor, other: Tensor) -> Tensor:
    a, b = _float_operands("logaddexp2", input, other)
    return where(isinf(a) & (a == b), a, a.maximum(b) + log1p(exp2(-(a - b).abs())) / _LN_2)


def _times_logarithm(x: Operand, y: Operand, logarithm: Callable[[Tensor], Tensor]) -> Tensor:
    """x * logarithm(y), but 0 wherever x is 0 and y is a number."""
    refuse_complex("xlogy", x, y)
    kind = float_type(x, y)
    x, y = _operands_in(kind, x, y)
    return cast(where((x == 0) & ~isnan(y), 0.0, x * logarithm(y)), kind)


@operator
def xlogy(input: Operand, other: Operand) -> Tensor:
    return _times_logarithm(input, other, log)


arctan2 = atan2
