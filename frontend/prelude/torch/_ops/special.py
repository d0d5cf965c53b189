"""The special functions that `torch` names itself, but for those that are related to gamma."""

from typing import Any

from _braze import int_max, iota

from torch._ops.comparison import where
from torch._ops.creation import _accept_options
from torch._support.common import (
    Tensor,
    cast,
    float32,
    float64,
    inf,
    operator,
    pi,
    require_float,
    require_sizes,
)
from torch._support.series import in_double, polynomial, running_products
from torch._types import dtype as DType


def _inverse_erf(y: Tensor, tail: Tensor) -> Tensor:
    """The x >= 0 with erf(x) = y, or erfc(x) = tail. Each equation is accurate on its own side."""
    # Winitzki's approximation is within 0.4%, and each of Halley's steps triples the digits.
    logarithm = where(y < 0.5, (-y * y).log1p(), (tail * (1 + y)).log())
    middle = 2 / (pi * 0.147) + logarithm / 2
    x = ((middle * middle - logarithm / 0.147).sqrt() - middle).relu().sqrt()
    for _ in range(3):
        growth = (x * x / 2).exp()  # Its square may overflow.
        step = where(y < 0.5, x.erf() - y, tail - x.erfc()) * growth * growth * (pi**0.5 / 2)
        x = x - step / (1 + x * step)
    return where(tail == 0, inf, x)


@in_double
def erfinv(y: Tensor) -> Tensor:
    return _inverse_erf(y.abs(), 1 - y.abs()).copysign(y)


def _scaled_bessel_i(x: Tensor, order: int) -> Tensor:
    """exp(-|x|) I(x), of order 0 or 1: by its power series below 18, asymptotically above."""
    size = x.abs()
    near = polynomial(x * x / 4, running_products(35, lambda k: 1 / (k * (k + order))))
    far = polynomial(1 / size, running_products(25, lambda k: ((k - 0.5) ** 2 - order) / (2 * k)))
    near, far = near * (-size).exp(), far / size.sqrt() / (2 * pi) ** 0.5
    return where(size < 18, near * x / 2, far.copysign(x)) if order else where(size < 18, near, far)


@in_double
def i0(x: Tensor) -> Tensor:
    return _scaled_bessel_i(x, 0) * x.abs().exp()


@operator
def kaiser_window(
    window_length: int,
    periodic: bool = True,
    beta: float = 12.0,
    *,
    dtype: DType | None = None,
    **options: Any,
) -> Tensor:
    _accept_options("kaiser_window", options)
    require_sizes("kaiser_window", (window_length,))
    span = window_length - 1 + int(periodic & (window_length > 1))
    offsets = cast(2 * iota(window_length) - span, float64) / int_max(span, 1)
    heights = (1 - offsets * offsets).sqrt() * beta
    result = cast(i0(heights) / i0(heights.new_full((), beta)), dtype or float32)
    require_float("kaiser_window", result)
    return result
