"""Special functions that no primitive computes. They work in float64, and round once."""

from collections.abc import Callable

from _braze import copy, dtype_of

from torch._ops.comparison import where
from torch._support.common import Tensor, cast, float64, floating, inf, nan, operator, pi


def _in_double(formula: Callable[[Tensor], Tensor]) -> Callable[[Tensor], Tensor]:
    def function(input: Tensor) -> Tensor:
        return cast(formula(copy(input, float64)), dtype_of(floating(input)))

    return operator(function)


def _inverse_erf(y: Tensor, tail: Tensor) -> Tensor:
    """The x >= 0 with erf(x) = y, or erfc(x) = tail. Each equation is accurate on its own side."""
    # Winitzki's approximation is within 0.4%, and each of Halley's steps triples the digits.
    logarithm = where(y < 0.5, (-y * y).log1p(), (tail * (1 + y)).log())
    middle = 2 / (pi * 0.147) + logarithm / 2
    x = ((middle * middle - logarithm / 0.147).sqrt() - middle).relu().sqrt()
    for _ in range(3):
        step = where(y < 0.5, x.erf() - y, tail - x.erfc()) * (x * x).exp() * (pi**0.5 / 2)
        x = x - step / (1 + x * step)
    return where(tail == 0, inf, x)


@_in_double
def erfinv(y: Tensor) -> Tensor:
    return _inverse_erf(y.abs(), 1 - y.abs()).copysign(y)


@_in_double
def digamma(x: Tensor) -> Tensor:
    # Reflect into x > 0, step up by ten, and sum the asymptotic series there.
    z = where(x < 0, 1 - x, x)
    result = where(x < 0, -pi / (pi * x.frac()).tan(), 0.0) - 1 / z
    for step in range(1, 10):
        result = result - 1 / (z + step)
    z = z + 10
    w = 1 / (z * z)
    series = 0.0
    for coefficient in (1 / 12, -691 / 32760, 1 / 132, -1 / 240, 1 / 252, -1 / 120, 1 / 12):
        series = (series + coefficient) * w
    return where((x < 0) & (x == x.floor()), nan, result + z.log() - 0.5 / z - series)


def _scaled_bessel_i0(x: Tensor) -> Tensor:
    """exp(-|x|) I0(x): by its power series below 18, and by its asymptotic series above."""
    x = x.abs()
    quarter_square, inverse = x * x / 4, 1 / (8 * x)
    near = far = 1.0
    for k in range(34, 0, -1):
        near = 1 + near * quarter_square / (k * k)
    for k in range(20, 0, -1):
        far = 1 + far * inverse * ((2 * k - 1) ** 2 / k)
    return where(x < 18, near * (-x).exp(), far / (2 * pi * x).sqrt())


@_in_double
def i0(x: Tensor) -> Tensor:
    return _scaled_bessel_i0(x) * x.abs().exp()
