"""The tools of special functions: sums of powers, and integrals as sums over fixed nodes."""

from collections.abc import Callable, Sequence

from _braze import Number, broadcast, constant, pointwise, reduce

from torch._support.common import Tensor, cast, float64, float_type, operator, tensor_of

type Operand = Tensor | Number

EULER = 0.5772156649015329


def in_double(formula: Callable[[Tensor], Tensor]) -> Callable[[Tensor], Tensor]:
    """An operator that works in float64, and rounds once."""

    def function(input: Tensor) -> Tensor:
        return cast(formula(cast(input, float64)), float_type(input))

    return operator(function)


def pair_in_double(formula: Callable[[Tensor, Tensor], Tensor]) -> Callable[..., Tensor]:
    def function(input: Operand, other: Operand) -> Tensor:
        operands = broadcast(tensor_of(input, float64), tensor_of(other, float64))
        return cast(formula(*operands), float_type(input, other))

    return operator(function)


def polynomial(x: Tensor, coefficients: Sequence[float]) -> Tensor:
    """The constant term comes first."""
    result = coefficients[-1]
    for coefficient in coefficients[-2::-1]:
        result = pointwise("mul_add", result, x, coefficient)
    return result


def running_products(count: int, ratio: Callable[[int], float]) -> list[float]:
    """Terms that start at 1, where term k is `ratio(k)` times the one before."""
    terms = [1.0]
    for k in range(1, count):
        terms.append(terms[-1] * ratio(k))
    return terms


def vector(values: Sequence[float]) -> Tensor:
    return constant(float64, (len(values),), values)


def total(terms: Tensor) -> Tensor:
    return reduce("sum", terms, 1)
