"""A trace computes sizes in tensors without dimensions. These also know their value as an int.

So `int(size * 2)` is again a size that the compiler can reason about, and the tensors go unused.
"""

from collections.abc import Callable
from typing import Any

from _braze import (
    Number,
    dtype_named,
    full,
    is_instance,
    is_static,
    same_storage,
    select,
    with_class,
)

from torch import Tensor


class _Count(Tensor):
    number: int | None = None
    is_constant = False


def _count(tensor: Tensor, number: int) -> Tensor:
    count = with_class(tensor, _Count)
    count.number = number
    return count


def is_count(value: Any) -> bool:
    return is_static(value) and is_instance(value, _Count) and value.number is not None


def constant(tensor: Tensor, number: int) -> Tensor:
    count = _count(tensor, number)
    count.is_constant = True
    return count


def to_tensor(number: Number) -> Tensor:
    if is_instance(number, bool) or is_instance(number, float):
        return full(dtype_named("float64" if is_instance(number, float) else "bool"), (), number)
    return _count(full(dtype_named("int64"), (), number), number)


def to_int(value: Any) -> int:
    return value.number if is_count(value) else int(value)


def to_number(tensor: Tensor) -> Number:
    return tensor.number if is_count(tensor) else tensor.item()


def _quotient(a: int, b: int, rounding_mode: str | None = None) -> int | None:
    if rounding_mode is None:
        return None
    floor = a // b
    return (
        floor if rounding_mode == "floor" else select((floor < 0) & (a % b != 0), floor + 1, floor)
    )


_ARITHMETIC: dict[str, Callable[..., int | None]] = {
    "add": lambda a, b, alpha=1: a + alpha * b,
    "sub": lambda a, b, alpha=1: a - alpha * b,
    "rsub": lambda a, b, alpha=1: b - alpha * a,
    "mul": lambda a, b: a * b,
    "neg": lambda a: -a,
    "div": _quotient,
    "floor_divide": lambda a, b: a // b,
    "remainder": lambda a, b: a % b,
}


def follow(name: str, args: tuple[Any, ...], keywords: dict[str, Any], result: Any) -> Any:
    """The result of an operator whose first argument is a count."""
    first = args[0]
    if is_instance(result, Tensor) and same_storage(result, first):
        # It has been written, or may yet be through this view.
        if name.endswith("_") or not first.is_constant:
            first.number = None
        return result
    numbers = [value.number if is_count(value) else value for value in args]
    if name not in _ARITHMETIC or "out" in keywords or result.dtype is not first.dtype:
        return result
    if not all([type(number) is int for number in numbers]):
        return result
    number = _ARITHMETIC[name](*numbers, **keywords)
    return result if number is None else _count(result, number)
