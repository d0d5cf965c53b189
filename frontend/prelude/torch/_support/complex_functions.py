"""The elementary functions of a + bi, with the branch cuts and the limits of C's Annex G.

The inverse functions and tanh follow Kahan, "Branch Cuts for Complex Elementary Functions" (1987).
"""

from collections.abc import Callable

from _braze import dtype_of, pointwise

from torch._support.common import Tensor, float32, inf, pi
from torch._support.complex_arithmetic import Parts, absolute, modulus, times, where

type Function = Callable[[Tensor, Tensor], Parts]

_LN_2 = 0.6931471805599453
_LN_10 = 2.302585092994046


def _signed(size: Tensor | float, sign: Tensor) -> Tensor:
    return pointwise("copysign", size, sign)


def _is_huge(a: Tensor, b: Tensor) -> Tensor:
    """Whether 1 is lost beside a + bi."""
    return (absolute(a) > 1e9) | (absolute(b) > 1e9)


# Exponentials


def _times_exp(factor: Tensor, x: Tensor) -> Tensor:
    """factor * exp(x), also where exp(x) alone would overflow."""
    is_large = x > 64
    root = where(is_large, x * 0.5, x).exp()
    return where(factor == 0, factor, where(is_large, factor * root, factor) * root)


def _turn(b: Tensor, is_unbounded: Tensor) -> Parts:
    """cos b and sin b. An infinite length stays infinite, even at an angle that is no number."""
    return where(is_unbounded & ~b.isfinite(), 1.0, b.cos()), b.sin()


def exp(a: Tensor, b: Tensor) -> Parts:
    cos, sin = _turn(where((a == -inf) & ~b.isfinite(), 0.0, b), a == inf)
    return _times_exp(cos, a), _times_exp(sin, a)


def expm1(a: Tensor, b: Tensor) -> Parts:
    real, imag = exp(a, b)
    half = (b * 0.5).sin()
    return where(absolute(a) < 1, a.expm1() * b.cos() - 2 * half * half, real - 1), imag


def _hyperbolic(a: Tensor, of_sinh: Tensor, of_cosh: Tensor) -> Parts:
    """of_sinh * sinh(a) and of_cosh * cosh(a)."""
    size = absolute(a)
    return (
        where(
            (size > 64) | (of_sinh == 0),
            _times_exp(of_sinh * _signed(0.5, a), size),
            where(a == 0, a * where(of_sinh < 0, -1.0, 1.0), of_sinh * a.sinh()),
        ),
        where((size > 64) | (of_cosh == 0), _times_exp(of_cosh * 0.5, size), of_cosh * a.cosh()),
    )


def sinh(a: Tensor, b: Tensor) -> Parts:
    return _hyperbolic(a, *_turn(b, a.isinf()))


def cosh(a: Tensor, b: Tensor) -> Parts:
    cos, sin = _turn(b, a.isinf())
    imag, real = _hyperbolic(a, sin, cos)
    return real, imag


def tanh(a: Tensor, b: Tensor) -> Parts:
    t, s = where(a.isinf() & ~b.isfinite(), 0.0, b).tan(), a.sinh()
    beta = 1 + t * t
    scale = 1 + beta * s * s
    is_far = absolute(a) > (10 if dtype_of(a) is float32 else 20)
    real = where(is_far, _signed(beta / beta, a), beta * (1 + s * s).sqrt() * s / scale)
    imag = where(is_far, 4 * t / beta * (-2 * absolute(a)).exp(), t / scale)
    return where(a == 0, a, real), where(b == 0, b, imag)


# Logarithms and powers


def _log_modulus(a: Tensor, b: Tensor) -> Tensor:
    a, b = absolute(a), absolute(b)
    large, small = a.maximum(b), a.minimum(b)
    ratio = where(large == 0, 0.0, small / large)
    is_near_one = (large > 0.5) & (large < 2)
    excess = where(is_near_one, (large - 1) * (large + 1) + small * small, ratio * ratio)
    result = 0.5 * excess.log1p() + where(is_near_one, 0.0, large.log())
    return where((a == inf) | (b == inf), inf, result)


def log(a: Tensor, b: Tensor) -> Parts:
    return _log_modulus(a, b), b.atan2(a)


def log1p(a: Tensor, b: Tensor) -> Parts:
    real, imag = log(1 + a, b)
    is_small = absolute(a) + absolute(b) < 0.5
    return where(is_small, 0.5 * (a * (2 + a) + b * b).log1p(), real), imag


def sqrt(a: Tensor, b: Tensor) -> Parts:
    # Scaled so that the sum neither overflows nor loses the digits of a subnormal number.
    root = where((absolute(a) > 1) | (absolute(b) > 1), 0.5, 2.0**26)
    x, y = absolute(a) * (root * root), b * (root * root)
    large = where(b.isinf(), inf, ((x + modulus(x, y)) * 0.5).sqrt() / root)
    small = where(b.isinf(), inf, where(large == 0, 0.0, absolute(b) / (2 * large)))
    return where(a < 0, small, large), _signed(where(a < 0, large, small), b)


def pow(a: Tensor, b: Tensor, c: Tensor, d: Tensor) -> Parts:
    return exp(*times(c, d, *log(a, b)))


# Inverses


def _arc(a: Tensor, b: Tensor) -> tuple[Parts, Parts, Tensor]:
    """The roots of 1 - z and 1 + z, and the imaginary part of asin z."""
    (p, q), (r, s) = sqrt(1 - a, -b), sqrt(1 + a, b)
    imag = where(_is_huge(a, b), _signed(_log_modulus(a, b) + _LN_2, b), (p * s - q * r).asinh())
    return (p, q), (r, s), imag


def asin(a: Tensor, b: Tensor) -> Parts:
    (p, q), (r, s), imag = _arc(a, b)
    return where(a == 0, a, a.atan2(where(_is_huge(a, b), absolute(b), p * r - q * s))), imag


def acos(a: Tensor, b: Tensor) -> Parts:
    (p, _), (r, _), imag = _arc(a, b)
    real = where(_is_huge(a, b), absolute(b).atan2(a), 2 * p.atan2(r))
    return where(a == 0, pi / 2, real), -imag


def acosh(a: Tensor, b: Tensor) -> Parts:
    real, imag = acos(a, b)
    return absolute(imag), _signed(real, b)


def atanh(a: Tensor, b: Tensor) -> Parts:
    x, is_huge = absolute(a), _is_huge(a, b)
    distance, length = modulus(1 - x, b), modulus(a, b)
    near = 0.5 * (modulus(1 + x, b).log() - distance.log())
    real = where(distance < 0.5, near, 0.25 * (4 * x / (distance * distance)).log1p())
    imag = 0.5 * (2 * b).atan2((1 - x) * (1 + x) - b * b)
    # Far out it is 1 / z, and a quarter turn.
    p, q = [where(length == inf, 0.0, absolute(part) / length / length) for part in (a, b)]
    real = where(a == 0, a, _signed(where(is_huge, p, real), a))
    return real, where(is_huge & ~b.isnan(), _signed(pi / 2 - q, b), imag)


def _mirrored(odd: Function) -> Function:
    """-i f(iz), which turns sinh into sin, and so on, and back."""
    return lambda a, b: odd(b, a)[::-1]


FORMULAS = {
    "sqrt": sqrt,
    "pow": pow,
    "exp": exp,
    "expm1": expm1,
    "log": log,
    "log1p": log1p,
    "log2": lambda a, b: [part / _LN_2 for part in log(a, b)],
    "log10": lambda a, b: [part / _LN_10 for part in log(a, b)],
    "sinh": sinh,
    "cosh": cosh,
    "tanh": tanh,
    "sin": _mirrored(sinh),
    "cos": lambda a, b: cosh(-b, a),
    "tan": _mirrored(tanh),
    "asin": asin,
    "acos": acos,
    "atan": _mirrored(atanh),
    "asinh": _mirrored(asin),
    "acosh": acosh,
    "atanh": atanh,
}
