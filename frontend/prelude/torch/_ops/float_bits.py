"""Operators on the bits of floats."""

from typing import Any

from _braze import broadcast, dtype_named, dtype_of, result_type

from torch._ops.comparison import where
from torch._support.common import (
    Tensor,
    cast,
    dense,
    float64,
    int32,
    int64,
    named_result,
    nan,
    operator,
    require_float,
)

_Parts = named_result("frexp", "mantissa", "exponent")
_EXPONENT_MASK = 0x7FF << 52


@operator
def frexp(input: Tensor) -> Any:
    require_float("frexp", input)
    x = cast(input, float64)
    is_small = x.abs() < 1e-300  # Scaled up, even a subnormal has its exponent in its bits.
    bits = where(is_small, x * 2.0**64, x).view(int64)
    mantissa = (bits & ~_EXPONENT_MASK | 1022 << 52).view(float64)
    exponent = ((bits & _EXPONENT_MASK) >> 52) - 1022 - 64 * is_small
    is_plain = x.isfinite() & (x != 0)
    mantissa, exponent = where(is_plain, mantissa, x), where(is_plain, exponent, 0)
    return _Parts(cast(mantissa, dtype_of(input)), cast(exponent, int32))


@operator
def nextafter(input: Tensor, other: Tensor) -> Tensor:
    kind = result_type(input, other)
    x, goal = broadcast(cast(input, kind), cast(other, kind))
    require_float("nextafter", x)
    bits = dense(where(x == 0, x.copysign(goal), x)).view(dtype_named(f"int{8 * kind.itemsize}"))
    grows = (x == 0) | ((goal > x) == (x > 0))
    neighbour = where(grows, bits + 1, bits - 1).view(kind)
    return where(x.isnan() | goal.isnan(), nan, where(x == goal, goal, neighbour))
