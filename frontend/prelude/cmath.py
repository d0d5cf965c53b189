"""Python's `cmath`."""

import math
from collections.abc import Callable
from math import e, inf, nan, pi, tau  # noqa: F401

from _braze import runtime

infj = complex(0, inf)
nanj = complex(0, nan)


def _elementary(name: str) -> Callable[[complex], complex]:
    return lambda z, /: runtime("cmath." + name, _number(z))


def _number(z: complex) -> complex:
    if isinstance(z, str):
        raise TypeError("must be real number, not str")
    return complex(z)


sqrt, exp, log10, _log = map(_elementary, ("sqrt", "exp", "log10", "log"))
sin, cos, tan, asin, acos, atan = map(_elementary, ("sin", "cos", "tan", "asin", "acos", "atan"))
sinh, cosh, tanh = map(_elementary, ("sinh", "cosh", "tanh"))
asinh, acosh, atanh = map(_elementary, ("asinh", "acosh", "atanh"))


def log(z: complex, base: complex | None = None, /) -> complex:
    return _log(z) if base is None else _log(z) / _log(base)


def phase(z: complex, /) -> float:
    return math.atan2(_number(z).imag, _number(z).real)


def polar(z: complex, /) -> tuple[float, float]:
    return abs(_number(z)), phase(z)


def rect(r: float, phi: float, /) -> complex:
    return complex(r * math.cos(phi), r * math.sin(phi) if phi != 0 else math.copysign(1, r) * phi)


def isfinite(z: complex, /) -> bool:
    return math.isfinite(_number(z).real) & math.isfinite(_number(z).imag)


def isinf(z: complex, /) -> bool:
    return math.isinf(_number(z).real) | math.isinf(_number(z).imag)


def isnan(z: complex, /) -> bool:
    return math.isnan(_number(z).real) | math.isnan(_number(z).imag)


def isclose(a: complex, b: complex, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    if rel_tol < 0 or abs_tol < 0:
        raise ValueError("tolerances must be non-negative")
    if isinf(a) or isinf(b):
        return a == b
    return abs(a - b) <= max(rel_tol * max(abs(a), abs(b)), abs_tol)
