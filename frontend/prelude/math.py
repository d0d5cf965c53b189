"""Python's `math`. The runtime does the work."""

from builtins import _index, _lookup

import _braze

pi = 3.141592653589793
tau = 6.283185307179586
e = 2.718281828459045
inf = float("inf")
nan = float("nan")


def _real(x: Any) -> float:
    kind = _braze.class_of(x)
    if kind is str:
        raise TypeError("must be real number, not str")
    return x if kind is float else float(x)


def _unary(name: str) -> Callable[[float], Any]:
    return lambda x, /: _braze.runtime(name, _real(x))


def _binary(name: str) -> Callable[[float, float], float]:
    return lambda x, y, /: _braze.runtime(name, _real(x), _real(y))


def _on_ints(name: str) -> Callable[..., int]:
    return lambda *numbers: _braze.runtime(name, *[_index(number) for number in numbers])


def _rounding(special: str) -> Callable[[float], int]:
    def rounded(x: float, /) -> int:
        number = x if _lookup(_braze.class_of(x), special) else _real(x)
        return getattr(number, special)()

    return rounded


ceil = _rounding("__ceil__")
floor = _rounding("__floor__")
trunc = _rounding("__trunc__")

acos = _unary("math.acos")
acosh = _unary("math.acosh")
asin = _unary("math.asin")
asinh = _unary("math.asinh")
atan = _unary("math.atan")
atanh = _unary("math.atanh")
cbrt = _unary("math.cbrt")
cos = _unary("math.cos")
cosh = _unary("math.cosh")
degrees = _unary("math.degrees")
erf = _unary("math.erf")
erfc = _unary("math.erfc")
exp = _unary("math.exp")
exp2 = _unary("math.exp2")
expm1 = _unary("math.expm1")
fabs = _unary("math.fabs")
frexp = _unary("math.frexp")
gamma = _unary("math.gamma")
isfinite = _unary("math.isfinite")
isinf = _unary("math.isinf")
isnan = _unary("math.isnan")
lgamma = _unary("math.lgamma")
log10 = _unary("math.log10")
log1p = _unary("math.log1p")
log2 = _unary("math.log2")
modf = _unary("math.modf")
radians = _unary("math.radians")
sin = _unary("math.sin")
sinh = _unary("math.sinh")
sqrt = _unary("math.sqrt")
tan = _unary("math.tan")
tanh = _unary("math.tanh")
ulp = _unary("math.ulp")

atan2 = _binary("math.atan2")
copysign = _binary("math.copysign")
fmod = _binary("math.fmod")
nextafter = _binary("math.nextafter")
pow = _binary("math.pow")
remainder = _binary("math.remainder")

comb = _on_ints("math.comb")
factorial = _on_ints("math.factorial")
gcd = _on_ints("math.gcd")
isqrt = _on_ints("math.isqrt")
lcm = _on_ints("math.lcm")
perm = _on_ints("math.perm")


def log(x: float, base: float | None = None, /) -> float:
    if base is None:
        return _braze.runtime("math.log", _real(x))
    return _braze.runtime("math.log", _real(x), _real(base))


def ldexp(x: float, exponent: int, /) -> float:
    return _braze.runtime("math.ldexp", _real(x), _index(exponent))


def fma(x: float, y: float, z: float, /) -> float:
    return _braze.runtime("math.fma", _real(x), _real(y), _real(z))


def hypot(*coordinates: float) -> float:
    return _braze.runtime("math.hypot", *[_real(x) for x in coordinates])


def dist(p: Sequence[float], q: Sequence[float], /) -> float:
    return hypot(*[a - b for a, b in zip(p, q, strict=True)])


def isclose(a: float, b: float, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    return _braze.runtime("math.isclose", _real(a), _real(b), _real(rel_tol), _real(abs_tol))


def prod(iterable: Iterable[Any], /, *, start: Any = 1) -> Any:
    for item in iterable:
        start = start * item
    return start
