"""The part of NumPy that models use on Python's numbers. There are no arrays."""

import builtins
import math

import _braze

e, inf, nan, pi = math.e, math.inf, math.nan, math.pi
newaxis = None


class ndarray(builtins._Lacking): ...


class generic(builtins._Lacking): ...


class integer(generic): ...


class floating(generic): ...


def _number(x: Any) -> int | float:
    if not isinstance(x, (int, float)):
        _braze.unsupported(f"NumPy's function of a '{type(x).__name__}'")
    return x


def _unary(target: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda x, /: target(_number(x))


def _binary(target: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """If one operand is a float, both are."""
    return lambda x, y, /: target(*_promoted((x, y)))


def _promoted(values: Any) -> list[Any]:
    numbers = [
        _number(x) for x in (values if isinstance(values, (list, tuple, range)) else [values])
    ]
    if any([isinstance(x, float) for x in numbers]):
        return [float(x) for x in numbers]
    return numbers


def _logarithm(target: Callable[[float], float]) -> Callable[[Any], float]:
    """NumPy gives -inf and nan where `math` raises."""
    return _unary(lambda x: target(x) if x > 0 else -inf if x == 0 else nan)


def _rounding(target: Callable[[float], int]) -> Callable[[Any], Any]:
    """Keeps the operand's type."""
    return _unary(lambda x: type(x)(target(x)) if math.isfinite(x) else x)


abs = absolute = _unary(builtins.abs)
arctan = _unary(math.atan)
cos = _unary(math.cos)
deg2rad = radians = _unary(math.radians)
exp = _unary(math.exp)
expm1 = _unary(math.expm1)
isfinite = _unary(math.isfinite)
isinf = _unary(math.isinf)
isnan = _unary(math.isnan)
rad2deg = degrees = _unary(math.degrees)
sin = _unary(math.sin)
sqrt = _unary(lambda x: math.sqrt(x) if x >= 0 else nan)
square = _unary(lambda x: x * x)
tan = _unary(math.tan)
tanh = _unary(math.tanh)

log = _logarithm(math.log)
log10 = _logarithm(math.log10)
log2 = _logarithm(math.log2)

ceil = _rounding(math.ceil)
floor = _rounding(math.floor)
trunc = _rounding(math.trunc)

maximum = _binary(lambda x, y: y if math.isnan(y) else builtins.max(x, y))
minimum = _binary(lambda x, y: y if math.isnan(y) else builtins.min(x, y))
power = _binary(builtins.pow)


def round(a: float, decimals: int = 0) -> int | float:
    if isinstance(_number(a), int):
        return builtins.round(a, decimals)
    scale = 10.0**decimals
    return builtins.round(a * scale, 0) / scale


def clip(a: float, a_min: float | None, a_max: float | None) -> int | float:
    raised = a if a_min is None else maximum(a, a_min)
    return raised if a_max is None else minimum(raised, a_max)


def isscalar(element: Any) -> bool:
    return isinstance(element, (int, float, str))


def prod(a: Sequence[float]) -> int | float:
    numbers = _promoted(a)
    return math.prod(numbers) if numbers else 1.0


def sum(a: Sequence[float]) -> int | float:
    numbers = _promoted(a)
    return builtins.sum(numbers) if numbers else 0.0


def mean(a: Sequence[float]) -> float:
    numbers = _promoted(a)
    return builtins.sum(numbers) / len(numbers) if numbers else nan


def max(a: Sequence[float]) -> int | float:
    return _extreme(builtins.max, _promoted(a))


def min(a: Sequence[float]) -> int | float:
    return _extreme(builtins.min, _promoted(a))


def _extreme(pick: Callable[..., Any], numbers: list[Any]) -> int | float:
    return nan if any([x != x for x in numbers]) else pick(numbers)
