"""Arithmetic on a + bi and c + di, whose parts are real tensors of one dtype."""

from _braze import dtype_of, pointwise

from torch._support.common import Tensor, float32, inf

type Parts = tuple[Tensor, Tensor]


def where(condition: Tensor, a: Tensor | float, b: Tensor | float) -> Tensor:
    return pointwise("where", condition, a, b)


def absolute(x: Tensor) -> Tensor:
    return pointwise("abs", x)


def modulus(a: Tensor, b: Tensor) -> Tensor:
    """Scales by a power of two, which is exact, where the squares would overflow or vanish."""
    a, b = absolute(a), absolute(b)
    limit, step = (2.0**40, 2.0**90) if dtype_of(a) is float32 else (2.0**400, 2.0**600)
    larger = pointwise("max", a, b)

    def scaled(x: Tensor, if_large: float, if_small: float) -> Tensor:
        return where(larger > limit, x * if_large, where(larger < 1 / limit, x * if_small, x))

    x, y = scaled(a, 1 / step, step), scaled(b, 1 / step, step)
    length = scaled(pointwise("sqrt", x * x + y * y), step, 1 / step)
    return where((a == inf) | (b == inf), inf, length)


def times(a: Tensor, b: Tensor, c: Tensor, d: Tensor) -> Parts:
    return a * c - b * d, a * d + b * c


def over(a: Tensor, b: Tensor, c: Tensor, d: Tensor) -> Parts:
    """Smith's method, which scales by the larger part of the divisor."""
    is_flat = absolute(c) >= absolute(d)
    large, small = where(is_flat, c, d), where(is_flat, d, c)
    ratio = small / large
    scale = large + small * ratio
    real = where(is_flat, a + b * ratio, a * ratio + b) / scale
    imag = where(is_flat, b - a * ratio, b * ratio - a) / scale
    is_zero = (c == 0) & (d == 0)
    return where(is_zero, a * inf, real), where(is_zero, b * inf, imag)


def _multiply_add(a: Tensor, b: Tensor, c: Tensor, d: Tensor, e: Tensor, f: Tensor) -> Parts:
    real, imag = times(a, b, c, d)
    return real + e, imag + f


FORMULAS = {
    "add": lambda a, b, c, d: (a + c, b + d),
    "sub": lambda a, b, c, d: (a - c, b - d),
    "mul": times,
    "mul_add": _multiply_add,
    "div": over,
    "neg": lambda a, b: (-a, -b),
    "abs": modulus,
    "eq": lambda a, b, c, d: (a == c) & (b == d),
    "ne": lambda a, b, c, d: (a != c) | (b != d),
}
