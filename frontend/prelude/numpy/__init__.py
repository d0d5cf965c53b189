"""The part of NumPy that models use. Its scalars are Python's numbers; arrays load on demand."""

import builtins
import math

import _braze

e, inf, nan, pi = math.e, math.inf, math.nan, math.pi
newaxis = None


def _arrays() -> Any:
    return _braze.import_module("numpy._arrays")


def __getattr__(name: str) -> Any:
    found = None if name.startswith("_") else getattr(_arrays(), name, None)
    if found is None:
        _braze.unsupported(f"numpy.{name}", "AttributeError")
    return found


class generic(builtins._Lacking): ...


class integer(generic): ...


class floating(generic): ...


def _number(x: Any) -> int | float:
    if not isinstance(x, (int, float)):
        _braze.unsupported(f"NumPy's function of a '{type(x).__name__}'")
    return x


def _elementwise(name: str, target: Callable[..., Any]) -> Callable[..., Any]:
    """`target` serves numbers, all floats if one is. Arrays get PyTorch's function `name`."""

    def function(*operands: Any) -> Any:
        if all([isinstance(x, (int, float)) for x in operands]):
            return target(*_promoted(operands))
        return _arrays().apply(name, operands)

    return function


def _reduction(target: Callable[[Any], Any]) -> Callable[..., Any]:
    """`target` serves a flat sequence of numbers, and the method of its name all else."""

    def function(a: Any, *axis: Any, **options: Any) -> Any:
        items = a if isinstance(a, (list, tuple, range)) else [a]
        if not axis and not options and all([isinstance(x, (int, float)) for x in items]):
            return target(a)
        return getattr(_arrays().asarray(a), target.__name__)(*axis, **options)

    return function


def _promoted(values: Any) -> list[Any]:
    values = values.flatten().tolist() if type(values).__name__ == "ndarray" else values
    numbers = [
        _number(x) for x in (values if isinstance(values, (list, tuple, range)) else [values])
    ]
    if any([isinstance(x, float) for x in numbers]):
        return [float(x) for x in numbers]
    return numbers


def _logarithm(target: Callable[[float], float]) -> Callable[[Any], float]:
    """NumPy gives -inf and nan where `math` raises."""
    return lambda x: target(x) if x > 0 else -inf if x == 0 else nan


def _rounding(target: Callable[[float], int]) -> Callable[[Any], Any]:
    """Keeps the operand's type."""
    return lambda x: type(x)(target(x)) if math.isfinite(x) else x


abs = absolute = _elementwise("abs", builtins.abs)
arctan = _elementwise("arctan", math.atan)
cos = _elementwise("cos", math.cos)
deg2rad = radians = _elementwise("deg2rad", math.radians)
exp = _elementwise("exp", math.exp)
expm1 = _elementwise("expm1", math.expm1)
isfinite = _elementwise("isfinite", math.isfinite)
isinf = _elementwise("isinf", math.isinf)
isnan = _elementwise("isnan", math.isnan)
rad2deg = degrees = _elementwise("rad2deg", math.degrees)
sin = _elementwise("sin", math.sin)
sqrt = _elementwise("sqrt", lambda x: math.sqrt(x) if x >= 0 else nan)
square = _elementwise("square", lambda x: x * x)
tan = _elementwise("tan", math.tan)
tanh = _elementwise("tanh", math.tanh)

log = _elementwise("log", _logarithm(math.log))
log10 = _elementwise("log10", _logarithm(math.log10))
log2 = _elementwise("log2", _logarithm(math.log2))

ceil = _elementwise("ceil", _rounding(math.ceil))
floor = _elementwise("floor", _rounding(math.floor))
trunc = _elementwise("trunc", _rounding(math.trunc))

maximum = _elementwise("maximum", lambda x, y: y if math.isnan(y) else builtins.max(x, y))
minimum = _elementwise("minimum", lambda x, y: y if math.isnan(y) else builtins.min(x, y))
power = _elementwise("pow", builtins.pow)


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


@_reduction
def sum(a: Sequence[float]) -> int | float:
    numbers = _promoted(a)
    return builtins.sum(numbers) if numbers else 0.0


@_reduction
def mean(a: Sequence[float]) -> float:
    numbers = _promoted(a)
    return builtins.sum(numbers) / len(numbers) if numbers else nan


@_reduction
def max(a: Sequence[float]) -> int | float:
    return _extreme(builtins.max, _promoted(a))


@_reduction
def min(a: Sequence[float]) -> int | float:
    return _extreme(builtins.min, _promoted(a))


def _extreme(pick: Callable[..., Any], numbers: list[Any]) -> int | float:
    return nan if any([x != x for x in numbers]) else pick(numbers)
