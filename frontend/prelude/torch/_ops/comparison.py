"""Comparing elements, and choosing between them."""

from typing import Any

from _braze import (
    Number,
    copy,
    dtype_of,
    from_parts,
    full,
    is_instance,
    pointwise,
    result_type,
    sizes_of,
)

from torch._support.common import (
    Tensor,
    boolean,
    compact,
    floating,
    inf,
    int64,
    is_complex,
    is_float,
    is_inexact,
    operator,
    rank_of,
    refuse_bool,
    refuse_complex,
    require_same_dtype,
    same_sizes,
    tensor_of,
    uint8,
)
from torch._support.layouts import like_elementwise
from torch._types import finfo, iinfo

type Operand = Tensor | Number


@operator
def eq(input: Tensor, other: Operand) -> Tensor:
    return pointwise("eq", input, other)


@operator
def ne(input: Tensor, other: Operand) -> Tensor:
    return pointwise("ne", input, other)


@operator
def lt(input: Tensor, other: Operand) -> Tensor:
    return pointwise("lt", input, other)


@operator
def le(input: Tensor, other: Operand) -> Tensor:
    return pointwise("le", input, other)


def _swapped(op: str, input: Tensor, other: Operand) -> Tensor:
    result = pointwise(op, other, input)
    return like_elementwise(result, input, other) if is_instance(other, Tensor) else result


@operator
def gt(input: Tensor, other: Operand) -> Tensor:
    return _swapped("lt", input, other)


@operator
def ge(input: Tensor, other: Operand) -> Tensor:
    return _swapped("le", input, other)


@operator
def equal(input: Tensor, other: Tensor) -> bool:
    if not same_sizes(sizes_of(input), sizes_of(other)):
        return False
    return bool(eq(input, other).all())


@operator
def isclose(
    input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Tensor:
    require_same_dtype("isclose", input, other)
    if (rtol < 0) | (atol < 0):
        raise RuntimeError(f"isclose: tolerances must not be negative, but got {rtol} and {atol}")
    error = (floating(input) - floating(other)).abs()
    is_near = isfinite(error) & (error <= atol + (floating(other) * rtol).abs())
    # Without any tolerance, integers that round to one float still differ.
    close = (input == other) | is_near & ((rtol != 0) | (atol != 0))
    return close | isnan(input) & isnan(other) & equal_nan


@operator
def allclose(
    input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> bool:
    return bool(isclose(input, other, rtol, atol, equal_nan).all())


# Kinds of numbers


@operator
def isnan(input: Tensor) -> Tensor:
    return input != input


@operator
def isinf(input: Tensor) -> Tensor:
    if is_complex(dtype_of(input)):
        return isinf(input.real) | isinf(input.imag)
    return pointwise("abs", floating(input)) == inf


@operator
def isfinite(input: Tensor) -> Tensor:
    if is_complex(dtype_of(input)):
        return isfinite(input.real) & isfinite(input.imag)
    return pointwise("abs", floating(input)) < inf


@operator
def isposinf(input: Tensor) -> Tensor:
    refuse_complex("isposinf", input)
    return input == inf


@operator
def isneginf(input: Tensor) -> Tensor:
    refuse_complex("isneginf", input)
    return input == -inf


@operator
def isreal(input: Tensor) -> Tensor:
    if is_complex(dtype_of(input)):
        return input.imag == 0
    return like_elementwise(full(boolean, sizes_of(input), True), input)


@operator
def signbit(input: Tensor) -> Tensor:
    return pointwise("copysign", 1.0, floating(input)) < 0


# Choices


@operator
def where(condition: Tensor, input: Operand | None = None, other: Operand | None = None) -> Any:
    if input is None and other is None:
        return condition.nonzero(as_tuple=True)
    if dtype_of(condition) is uint8:
        condition = condition != 0
    if dtype_of(condition) is not boolean:
        raise RuntimeError(f"where: expected a bool condition, but got {dtype_of(condition)}")
    kind = result_type(input, other)
    return pointwise("where", condition, tensor_of(input, kind), tensor_of(other, kind))


@operator
def masked_fill(input: Tensor, mask: Tensor, value: Operand) -> Tensor:
    if dtype_of(mask) is not boolean:
        raise RuntimeError(f"masked_fill: expected a bool mask, but got {dtype_of(mask)}")
    if is_instance(value, Tensor) and rank_of(value) > 0:
        raise RuntimeError(f"masked_fill: expected a 0-d value, but got shape {list(value.shape)}")
    return compact(pointwise("where", mask, tensor_of(value, dtype_of(input)), input))


@operator
def maximum(input: Tensor, other: Tensor) -> Tensor:
    return pointwise("max", input, other)


@operator
def minimum(input: Tensor, other: Tensor) -> Tensor:
    return pointwise("min", input, other)


@operator
def fmax(input: Tensor, other: Tensor) -> Tensor:
    return where((input >= other) | isnan(other), input, other)


@operator
def fmin(input: Tensor, other: Tensor) -> Tensor:
    return where((input <= other) | isnan(other), input, other)


def _require_fitting_bound(input: Tensor, bound: Operand) -> None:
    """An int that wrapped would clamp to another number. PyTorch lets a byte's be negative."""
    kind = dtype_of(input)
    if is_instance(bound, int) and not (is_inexact(kind) or kind is int64 or kind is boolean):
        limits = iinfo(kind)
        if (bound < (limits.min or -limits.max)) | (bound > limits.max):
            raise RuntimeError(f"clamp: the bound {bound} overflows {kind}")


@operator
def clamp(input: Tensor, min: Operand | None = None, max: Operand | None = None) -> Tensor:
    if min is None and max is None:
        raise RuntimeError("clamp: at least one of 'min' and 'max' must not be None")
    if min is None:
        return clamp_max(input, max)
    if max is None:
        return clamp_min(input, min)
    refuse_bool("clamp", input, min, max)
    kind = result_type(input, min, max)
    input = tensor_of(input, kind)
    _require_fitting_bound(input, min)
    _require_fitting_bound(input, max)
    raised = pointwise("max", input, tensor_of(min, kind))
    return pointwise("min", raised, tensor_of(max, kind))


@operator
def clamp_min(input: Tensor, min: Operand) -> Tensor:
    _require_fitting_bound(input, min)
    return pointwise("max", input, min)


@operator
def clamp_max(input: Tensor, max: Operand) -> Tensor:
    _require_fitting_bound(input, max)
    return pointwise("min", input, max)


@operator
def relu(input: Tensor) -> Tensor:
    refuse_bool("relu", input)
    return pointwise("relu", input)


@operator
def sign(input: Tensor) -> Tensor:
    kind = dtype_of(input)
    if kind is boolean:
        return copy(input, kind)
    return copy(input > 0, kind) - copy(input < 0, kind)


@operator
def heaviside(input: Tensor, values: Tensor) -> Tensor:
    require_same_dtype("heaviside", input, values)
    return where(input == 0, values, copy(input > 0, dtype_of(input)))


@operator
def nan_to_num(
    input: Tensor, nan: float | None = 0.0, posinf: float | None = None, neginf: float | None = None
) -> Tensor:
    if is_complex(dtype_of(input)):
        return from_parts(*[nan_to_num(x, nan, posinf, neginf) for x in (input.real, input.imag)])
    if not is_float(dtype_of(input)):
        return copy(input, dtype_of(input))
    largest = finfo(dtype_of(input)).max
    result = where(isnan(input), 0.0 if nan is None else nan, input)
    result = where(input == inf, largest if posinf is None else posinf, result)
    return where(input == -inf, -largest if neginf is None else neginf, result)


not_equal = ne
less = lt
less_equal = le
greater = gt
greater_equal = ge
clip = clamp
