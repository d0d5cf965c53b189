"""The operators on ints and floats. Floats follow C: a domain error is a NaN, not an exception."""

import math
from collections.abc import Callable

from _braze import Number, as_operator, is_instance, select

import torch


def _function(name: str, is_defined: Callable[..., bool] | None = None) -> Callable[..., float]:
    """Where Python's function would raise, the tensors' gives C's answer."""

    def function(*numbers: Number) -> float:
        if is_defined is None or is_defined(*numbers):
            return getattr(math, name)(*numbers)
        tensors = [torch.scalar_tensor(number, dtype=torch.float64) for number in numbers]
        return getattr(torch, name)(*tensors).item()

    return as_operator(function)


def _is_finite(x: Number) -> bool:
    return abs(x) < math.inf


def _cannot_overflow(x: Number) -> bool:
    return abs(x) < 709


@as_operator
def _quotient(a: Number, b: Number) -> float:
    return select(b == 0, a * math.copysign(math.inf, b), a / select(b == 0, 1.0, float(b)))


_logarithm = _function("log", lambda x: x > 0)


class Numbers:
    div = _quotient
    neg = lambda a: -a
    remainder = lambda a, b: a % b
    divmod, bin, hex, oct, chr = divmod, bin, hex, oct, chr

    floor, ceil, fabs, copysign, degrees, radians, factorial, gcd, frexp, ldexp, modf = map(
        _function, "floor ceil fabs copysign degrees radians factorial gcd frexp ldexp modf".split()
    )
    atan, atan2, tanh, asinh, erf, erfc, gamma, lgamma, isnan, isinf, isfinite = map(
        _function, "atan atan2 tanh asinh erf erfc gamma lgamma isnan isinf isfinite".split()
    )
    sin, cos, tan = [_function(name, _is_finite) for name in ("sin", "cos", "tan")]
    exp, expm1, sinh, cosh = [
        _function(name, _cannot_overflow) for name in ("exp", "expm1", "sinh", "cosh")
    ]
    asin, acos = [_function(name, lambda x: abs(x) <= 1) for name in ("asin", "acos")]
    acosh = _function("acosh", lambda x: x >= 1)
    atanh = _function("atanh", lambda x: abs(x) < 1)
    sqrt = _function("sqrt", lambda x: x >= 0)
    log10 = _function("log10", lambda x: x > 0)
    log1p = _function("log1p", lambda x: x > -1)
    fmod = _function("fmod", lambda a, b: b != 0)
    mathremainder = _function("remainder")
    # A float, even for two ints.
    pow = _function("pow", lambda a, b: (a > 0) | (b >= 0) & (b % 1 == 0))

    def log(x: Number, base: Number | None = None) -> float:
        return _logarithm(x) if base is None else _quotient(_logarithm(x), _logarithm(base))

    def round(x: Number) -> float:
        return round(float(x), 0)

    @as_operator
    def floordiv(a: Number, b: Number) -> Number:
        if is_instance(a, int) and is_instance(b, int):
            return a // b
        quotient = _quotient(a, b)
        return quotient // 1 if _is_finite(quotient) else quotient


class ComplexNumbers:
    div = lambda a, b: a / b
    neg = lambda a: -a
    pow = lambda a, b: a**b


# A class body would take these names for private ones.
Numbers.__derive_index = lambda index, start, step: start + index * step
Numbers.__range_length = lambda start, stop, step: len(range(start, stop, step))
Numbers.__round_to_zero_floordiv = lambda a, b: abs(a) // abs(b) * select((a < 0) != (b < 0), -1, 1)
