"""The primitives of `_braze` on complex numbers, in terms of themselves on real ones.

The specialiser comes here whenever an argument of one is a complex tensor, number or dtype.
"""

from collections.abc import Callable, Sequence
from typing import Any

import _braze
from _braze import Number, Sizes, dtype_of, from_parts, is_instance, signs_of, sizes_of, with_signs

from torch import _support
from torch._support.common import (
    Tensor,
    boolean,
    cast,
    dense,
    is_complex,
    part_type,
    product,
    rank_of,
    reshaped,
    tensor_of,
)
from torch._support.complex_views import from_pairs, pairs_of, parts_of, real_number
from torch._types import dtype

type Operand = Tensor | Number


def _parts_as(kind: dtype, value: Operand) -> tuple[Tensor, Tensor]:
    """The parts that the value has as a tensor of this complex dtype."""
    part = part_type(kind)
    if is_instance(value, Tensor):
        real, imag = parts_of(value) if is_complex(dtype_of(value)) else (value, 0.0)
    else:
        real, imag = value.real, value.imag
    return tensor_of(real, part), tensor_of(imag, part)


def pointwise(op: str, *operands: Operand) -> Tensor:
    values = operands[1:] if op == "where" else operands
    kind = _braze.result_type(*values)
    parts = [part for value in values for part in _parts_as(kind, value)]
    if op == "where":
        return from_parts(*[_braze.pointwise(op, operands[0], *parts[i::2]) for i in (0, 1)])
    formula = _support.complex_arithmetic.FORMULAS.get(op)
    formula = formula or _support.complex_functions.FORMULAS.get(op)
    if formula is None:
        raise RuntimeError(f"'{op}' is not defined for {kind}")
    result = formula(*parts)
    return result if is_instance(result, Tensor) else from_parts(*result)


def full(kind: dtype, sizes: Sizes, value: Number) -> Tensor:
    if not is_complex(kind):
        return _braze.full(kind, sizes, bool(value) if kind is boolean else real_number(value))
    if not (is_instance(value, complex) or is_instance(value, float) or is_instance(value, int)):
        raise TypeError(f"expected a number, but got '{type(value).__name__}'")
    part = part_type(kind)
    return from_parts(_braze.full(part, sizes, value.real), _braze.full(part, sizes, value.imag))


def copy(x: Tensor, kind: dtype, order: Sizes | None = None) -> Tensor:
    if kind is boolean:
        return _braze.copy(x != 0, kind, order)
    if not is_complex(kind):
        # Only a conversion that the user asks for may drop the imaginary part.
        raise RuntimeError(f"expected a real tensor, but got {dtype_of(x)}")
    result = from_parts(*_parts_as(kind, x))
    if order is None:
        return result
    return from_pairs(_braze.copy(pairs_of(result), part_type(kind), [*order, len(order)]))


def item(x: Tensor) -> complex:
    return complex(*[_braze.item(part) for part in parts_of(x)])


# Moving elements


def cat(parts: Sequence[Tensor], dim: int) -> Tensor:
    return from_pairs(_braze.cat([pairs_of(part) for part in parts], dim))


def pad(x: Tensor, before: Sizes, after: Sizes, value: Number) -> Tensor:
    if not is_complex(dtype_of(x)):
        return _braze.pad(x, before, after, real_number(value))
    real, imag = parts_of(x)
    return from_parts(
        _braze.pad(real, before, after, value.real), _braze.pad(imag, before, after, value.imag)
    )


def gather(x: Tensor, indices: Sequence[Tensor], wrap: bool) -> Tensor:
    return from_pairs(_braze.gather(pairs_of(x), indices, wrap))


def _in_memory_of(target: Tensor, source: Tensor) -> tuple[Tensor, Tensor]:
    """The pairs that a write changes, and those that it puts there."""
    source = cast(source, dtype_of(target))
    if not is_complex(dtype_of(target)):
        return target, source
    if signs_of(target)[0]:
        target, source = [
            with_signs(z, not signs_of(z)[0], signs_of(z)[1]) for z in (target, source)
        ]
    return pairs_of(target), pairs_of(source)


def store(target: Tensor, source: Tensor) -> None:
    _braze.store(*_in_memory_of(target, source))


def adopt(x: Tensor, loaded: Tensor) -> None:
    _braze.adopt(*_in_memory_of(x, loaded))


def scatter(
    target: Tensor, indices: Sequence[Tensor], source: Tensor, wrap: bool, accumulate: bool
) -> None:
    target, source = _in_memory_of(target, source)
    _braze.scatter(target, indices, source, wrap, accumulate)


# Sums and products


def reduce(op: str, x: Tensor, count: int) -> Tensor:
    if op == "sum":
        return from_parts(*[_braze.reduce(op, part, count) for part in parts_of(x)])
    if op != "prod":
        raise RuntimeError(f"'{op}' is not defined for {dtype_of(x)}")
    # The last of the running products, which start at 1.
    kept, sizes = rank_of(x) - count, sizes_of(x)
    rows = reshaped(dense(x), (*sizes[:kept], product(sizes[kept:])))
    return dense(pad(rows, [0] * kept + [1], [0] * (kept + 1), 1).cumprod(-1)[..., -1])


def _bilinear(primitive: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def formula(x: Tensor, y: Tensor, *options: Any) -> Tensor:
        (a, b), (c, d) = parts_of(x), parts_of(y)
        return from_parts(
            primitive(a, c, *options) - primitive(b, d, *options),
            primitive(a, d, *options) + primitive(b, c, *options),
        )

    return formula


matmul = _bilinear(_braze.matmul)
convolution = _bilinear(_braze.convolution)
