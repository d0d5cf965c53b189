"""Bessel functions of the orders 0 and 1, and Airy's function.

Each is its power series near 0. Further out it is an elementary factor times an integral with the
weight exp(-t^2), which the midpoint rule gives to full precision from a few nodes.
"""

import math

from torch._ops import special
from torch._ops.comparison import where
from torch._support.common import Tensor, inf, nan, pi
from torch._support.series import EULER as _EULER
from torch._support.series import in_double, polynomial, running_products, total, vector

_STEP = 0.28
_NODES = [(k + 0.5) * _STEP for k in range(24)]
_WEIGHTS = [2 / pi**0.5 * _STEP * math.exp(-t * t) for t in _NODES]


def _mean(values: Tensor, order: int = 0) -> Tensor:
    """Over the nodes, with a weight in proportion to t^(2 order) exp(-t^2)."""
    return total(values * vector([w * (2 * t * t) ** order for t, w in zip(_NODES, _WEIGHTS)]))


def _squares_over(x: Tensor) -> Tensor:
    return vector([t * t / 2 for t in _NODES]) / x.unsqueeze(-1)


def _series(x: Tensor, order: int, sign: int) -> tuple[Tensor, Tensor]:
    """J and pi Y / 2 if the sign is -1. If it is 1, I and K or -K. For |x| < 4."""
    terms = running_products(17, lambda k: sign / (k * (k + order)))
    digammas = [order / 2 - _EULER]  # The mean of those of k + 1 and k + order + 1.
    for k in range(1, len(terms)):
        digammas.append(digammas[-1] + (1 / k + 1 / (k + order)) / 2)
    first, rest = [
        polynomial(x * x / 4, coefficients) * (x / 2) ** order
        for coefficients in (terms, [term * digamma for term, digamma in zip(terms, digammas)])
    ]
    second = first * (x / 2).log() - rest
    return first, second + sign / x if order else second


def _waves(x: Tensor, order: int) -> tuple[Tensor, Tensor]:
    """J and Y for x >= 4, from Hankel's integral of (1 + i t^2 / 2x) ** (order - 1/2)."""
    w = _squares_over(x)
    size = (1 + w * w).sqrt()
    real = ((size + 1) / 2).sqrt()
    imag = w / (2 * real)
    p, q = [_mean(part, order) for part in ((real, imag) if order else (real / size, -imag / size))]
    cos, sin = x.cos() + x.sin(), x.sin() - x.cos()
    cos, sin = (sin, -cos) if order else (cos, sin)
    height = x.rsqrt() / pi**0.5
    return (p * cos - q * sin) * height, (p * sin + q * cos) * height


def _first_kind(x: Tensor, order: int) -> Tensor:
    far = _waves(x.abs(), order)[0]
    return where(x.abs() < 4, _series(x, order, -1)[0], far * x.sign() if order else far)


def _second_kind(x: Tensor, order: int) -> Tensor:
    return where(
        x == 0, -inf, where(x < 4, _series(x, order, -1)[1] * (2 / pi), _waves(x, order)[1])
    )


def _scaled_bessel_k(x: Tensor, order: int) -> Tensor:
    near = _series(x, order, 1)[1] * x.exp() * (1 if order else -1)
    far = _mean((1 + _squares_over(x)) ** (order - 0.5), order) * (pi / 2 / x).sqrt()
    return where(x == 0, inf, where(x < 2, near, far))


bessel_j0 = in_double(lambda x: _first_kind(x, 0))
bessel_j1 = in_double(lambda x: _first_kind(x, 1))
bessel_y0 = in_double(lambda x: _second_kind(x, 0))
bessel_y1 = in_double(lambda x: _second_kind(x, 1))
spherical_bessel_j0 = in_double(lambda x: where(x == 0, 1.0, where(x.isinf(), 0.0, x.sin() / x)))

i0 = modified_bessel_i0 = special.i0
i1 = modified_bessel_i1 = in_double(lambda x: special._scaled_bessel_i(x, 1) * x.abs().exp())
i0e = in_double(lambda x: special._scaled_bessel_i(x, 0))
i1e = in_double(lambda x: special._scaled_bessel_i(x, 1))

modified_bessel_k0 = in_double(lambda x: _scaled_bessel_k(x, 0) * (-x).exp())
modified_bessel_k1 = in_double(lambda x: _scaled_bessel_k(x, 1) * (-x).exp())
scaled_modified_bessel_k0 = in_double(lambda x: _scaled_bessel_k(x, 0))
scaled_modified_bessel_k1 = in_double(lambda x: _scaled_bessel_k(x, 1))

_AIRY_VALUE = 3 ** (-2 / 3) / math.gamma(2 / 3)
_AIRY_SLOPE = -(3 ** (-1 / 3)) / math.gamma(1 / 3)


@in_double
def airy_ai(x: Tensor) -> Tensor:
    even, odd = [
        polynomial(x * x * x, running_products(30, lambda k, s=s: 1 / (3 * k * (3 * k + s))))
        for s in (-1, 1)
    ]
    root = x.abs().sqrt().sqrt()
    phase = x.abs() * x.abs().sqrt() * (2 / 3)
    decay = _mean((vector([t**3 / 3 for t in _NODES]) / (root**3).unsqueeze(-1)).cos())
    decay = decay * (-phase).exp() / 2
    # The integral diverges where the function oscillates, which leaves its asymptotic series.
    terms = running_products(26, lambda k: (k - 5 / 6) * (k - 1 / 6) / (2 * k))
    p, q = [polynomial(-1 / (phase * phase), terms[first::2]) for first in (0, 1)]
    wave = p * (phase - pi / 4).cos() + q / phase * (phase - pi / 4).sin()
    far = where(x > 0, decay, wave) / root / pi**0.5
    near = _AIRY_VALUE * even + _AIRY_SLOPE * x * odd
    return where(x.isinf(), nan, where((x > -7.2) & (x < 3), near, far))
