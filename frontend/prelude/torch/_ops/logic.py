"""Operators on truth values and on the bits of integers."""

from _braze import Number, dtype_of, pointwise, result_type

from torch._ops.comparison import where
from torch._support.common import Tensor, boolean, cast, is_float, operator, refuse_bool

type Operand = Tensor | Number


def _bitwise(op: str, *operands: Operand) -> Tensor:
    kind = result_type(*operands)
    if is_float(kind):
        raise RuntimeError(f"bitwise {op}: expected bools or integers, but got {kind}")
    return pointwise(op, *operands)


@operator
def bitwise_and(input: Operand, other: Operand) -> Tensor:
    return _bitwise("and", input, other)


@operator
def bitwise_or(input: Operand, other: Operand) -> Tensor:
    return _bitwise("or", input, other)


@operator
def bitwise_xor(input: Operand, other: Operand) -> Tensor:
    return _bitwise("xor", input, other)


@operator
def bitwise_not(input: Tensor) -> Tensor:
    return _bitwise("not", input)


@operator
def bitwise_left_shift(input: Operand, other: Operand) -> Tensor:
    refuse_bool("bitwise_left_shift", input, other)
    return _bitwise("shift_left", input, other)


@operator
def bitwise_right_shift(input: Operand, other: Operand) -> Tensor:
    refuse_bool("bitwise_right_shift", input, other)
    return _bitwise("shift_right", input, other)


@operator
def logical_and(input: Tensor, other: Tensor) -> Tensor:
    return pointwise("and", cast(input, boolean), cast(other, boolean))


@operator
def logical_or(input: Tensor, other: Tensor) -> Tensor:
    return pointwise("or", cast(input, boolean), cast(other, boolean))


@operator
def logical_xor(input: Tensor, other: Tensor) -> Tensor:
    return pointwise("xor", cast(input, boolean), cast(other, boolean))


@operator
def logical_not(input: Tensor) -> Tensor:
    return pointwise("not", cast(input, boolean))


@operator
def gcd(input: Tensor, other: Tensor) -> Tensor:
    refuse_bool("gcd", input, other)
    a, b = _bitwise("or", input, other * 0).abs(), _bitwise("or", input * 0, other).abs()
    # Euclid's algorithm is slowest on Fibonacci numbers, which gain a byte in under 12 steps.
    for _ in range(12 * dtype_of(a).itemsize):
        is_done = b == 0
        a, b = where(is_done, a, b), pointwise("rem", a, where(is_done, 1, b))
    return a


@operator
def lcm(input: Tensor, other: Tensor) -> Tensor:
    divisor = gcd(input, other)
    return (pointwise("div", input, where(divisor == 0, 1, divisor)) * other).abs()
