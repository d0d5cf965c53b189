"""Sums, products, quotients and powers, element by element."""

from _braze import Number, copy, dtype_of, is_instance, is_static, known, pointwise, result_type

from torch._ops.comparison import where
from torch._support.common import (
    Tensor,
    boolean,
    cast,
    compact,
    complex128,
    computed_in,
    float64,
    float_type,
    is_complex,
    is_float,
    is_inexact,
    operator,
    refuse_bool,
    refuse_complex,
    require_inexact,
    require_same_dtype,
    tensor_of,
)
from torch._support.layouts import like_elementwise
from torch._types import dtype

type Operand = Tensor | Number


def _operands_in(kind: dtype, *operands: Operand) -> list[Tensor]:
    """The operands as tensors of the dtype in which a result of `kind` is computed."""
    return [tensor_of(x, computed_in(kind)) for x in operands]


def _scaled_sum(name: str, a: Operand, b: Operand, alpha: Number) -> Tensor:
    kind = result_type(a, b)
    if is_instance(alpha, complex) and not is_complex(kind):
        raise RuntimeError(f"{name}: alpha must not be complex for tensors of {kind}")
    if is_instance(alpha, float) and not is_inexact(kind):
        raise RuntimeError(f"{name}: alpha must not be a float for tensors of {kind}")
    if known(alpha == 1):
        return pointwise(name, a, b)
    a, b, alpha = _operands_in(kind, a, b, alpha)
    return cast(pointwise(name, a, b * alpha), kind)


def _require_subtractable(a: Operand, b: Operand) -> None:
    if result_type(a) is boolean or result_type(b) is boolean:
        raise RuntimeError("sub: not defined for bools; use `^` or `~` instead")


def _difference(a: Operand, b: Operand) -> Tensor:
    _require_subtractable(a, b)
    return pointwise("sub", a, b)


@operator
def add(input: Operand, other: Operand, *, alpha: Number = 1) -> Tensor:
    return _scaled_sum("add", input, other, alpha)


@operator
def sub(input: Operand, other: Operand, *, alpha: Number = 1) -> Tensor:
    _require_subtractable(input, other)
    return _scaled_sum("sub", input, other, alpha)


@operator
def rsub(input: Tensor, other: Operand, alpha: Number = 1) -> Tensor:
    return sub(other, input, alpha=alpha)


@operator
def mul(input: Operand, other: Operand) -> Tensor:
    return pointwise("mul", input, other)


@operator
def neg(input: Tensor) -> Tensor:
    refuse_bool("neg", input)
    return pointwise("neg", input)


@operator
def positive(input: Tensor) -> Tensor:
    refuse_bool("positive", input)
    return input


@operator
def abs(input: Tensor) -> Tensor:
    refuse_bool("abs", input)
    return pointwise("abs", input)


# Quotients


@operator
def div(input: Operand, other: Operand, *, rounding_mode: str | None = None) -> Tensor:
    if rounding_mode is None:
        return true_divide(input, other)
    if rounding_mode == "floor":
        return floor_divide(input, other)
    if rounding_mode != "trunc":
        raise RuntimeError(f"div: expected None, 'trunc' or 'floor', but got '{rounding_mode}'")
    refuse_bool("div", input, other)
    refuse_complex("div with rounding", input, other)
    quotient = pointwise("div", input, other)
    return pointwise("trunc", quotient) if is_float(dtype_of(quotient)) else quotient


@operator
def true_divide(input: Operand, other: Operand) -> Tensor:
    if is_inexact(result_type(input, other)):
        return pointwise("div", input, other)
    return pointwise("div", *_operands_in(float_type(input, other), input, other))


def _is_past_floor(rest: Tensor, divisor: Tensor) -> Tensor:
    """Whether a division towards zero that left `rest` was rounded up."""
    return (rest != 0) & ((rest < 0) != (divisor < 0))


@operator
def floor_divide(input: Operand, other: Operand) -> Tensor:
    refuse_bool("floor_divide", input, other)
    kind = result_type(input, other)
    a, b = _operands_in(kind, input, other)
    rest, quotient = pointwise("rem", a, b), pointwise("div", a, b)
    if not is_float(kind):
        return where(_is_past_floor(rest, b), quotient - 1, quotient)
    # The rounded quotient may lie on the wrong side of a whole number, but the remainder is exact.
    whole = (a - rest) / b
    whole = where(_is_past_floor(rest, b), whole - 1, whole)
    floor = pointwise("floor", whole)
    floor = where(whole - floor > 0.5, floor + 1, floor)
    floor = where(whole == 0, pointwise("copysign", 0.0, quotient), floor)
    return like_elementwise(cast(where(b == 0, quotient, floor), kind), input, other)


@operator
def fmod(input: Tensor, other: Operand) -> Tensor:
    refuse_bool("fmod", input, other)
    kind = result_type(input, other)
    return pointwise("rem", cast(input, kind), tensor_of(other, kind))


@operator
def remainder(input: Operand, other: Operand) -> Tensor:
    refuse_bool("remainder", input, other)
    kind = result_type(input, other)
    divisor = tensor_of(other, kind)
    rest = pointwise("rem", tensor_of(input, kind), divisor)
    return where(_is_past_floor(rest, divisor), rest + divisor, rest)


# Powers


@operator
def pow(input: Operand, exponent: Operand) -> Tensor:
    if is_instance(exponent, Tensor):
        refuse_bool("pow", input, exponent)
        result = pointwise("pow", input, exponent)
        if is_instance(input, Tensor):
            return result
        if is_complex(dtype_of(result)):
            result = where(tensor_of(input == 1, boolean), 1.0, result)
        return compact(result)
    kind = result_type(input, exponent)
    if is_complex(kind):
        return _complex_power(cast(input, kind), exponent)
    if not is_float(kind):
        if exponent < 0:
            raise RuntimeError("Integers to negative integer powers are not allowed.")
    return cast(_power(tensor_of(input, computed_in(kind)), exponent), kind)


def _power(x: Tensor, exponent: Number) -> Tensor:
    if is_static(exponent):
        if exponent == 2:
            return x * x
        if exponent == 3:
            return x * x * x
        if exponent == 1:
            return copy(x, dtype_of(x))
        if exponent == 0.5:
            return pointwise("sqrt", x)
        if exponent in (-0.5, -1, -2):
            return pointwise("div", 1.0, _power(x, -exponent))
    return pointwise("pow", x, exponent)


def _complex_power(z: Tensor, exponent: Number) -> Tensor:
    """The power 0 is 1, even of 0."""
    if is_static(exponent):
        exponent = exponent.real if exponent.imag == 0 else exponent
    return where(tensor_of(exponent == 0, boolean), 1.0, _power(z, exponent))


@operator
def square(input: Tensor) -> Tensor:
    return pow(input, 2)


@operator
def float_power(input: Operand, exponent: Operand) -> Tensor:
    if is_complex(result_type(input, exponent)):
        return pow(
            *[cast(x, complex128) if is_instance(x, Tensor) else x for x in (input, exponent)]
        )
    return pointwise("pow", *_operands_in(float64, input, exponent))


# Several steps, rounded once


@operator
def addcmul(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Number = 1) -> Tensor:
    refuse_bool("addcmul", input, tensor1, tensor2)
    kind = result_type(input, tensor1, tensor2)
    x, a, b, scale = _operands_in(kind, input, tensor1, tensor2, value)
    return cast(x + (a if known(value == 1) else a * scale) * b, kind)


@operator
def addcdiv(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Number = 1) -> Tensor:
    if not is_inexact(result_type(tensor1, tensor2)):
        raise RuntimeError("addcdiv: not defined for the quotient of two integer tensors")
    kind = result_type(input, tensor1, tensor2)
    x, a, b, scale = _operands_in(kind, input, tensor1, tensor2, value)
    return cast(x + a * scale / b, kind)


@operator
def lerp(input: Tensor, end: Tensor, weight: Operand) -> Tensor:
    require_inexact("lerp", input)
    require_same_dtype("lerp", input, end)
    if is_instance(weight, Tensor) and weight.dim() > 0:
        require_same_dtype("lerp", input, weight)
    start, end, weight = _operands_in(dtype_of(input), input, end, weight)
    span = end - start
    # Stepping from the nearer end makes both ends exact.
    result = where(abs(weight) < 0.5, start + span * weight, end - span * (1 - weight))
    return like_elementwise(cast(result, dtype_of(input)), input, end, weight)


subtract = sub
multiply = mul
divide = div
negative = neg
absolute = abs
