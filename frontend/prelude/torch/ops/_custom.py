"""The operators that a host adds. passes/specialise/custom_operators.cpp makes these calls."""

from collections.abc import Callable
from typing import Any, NoReturn

from _braze import (
    as_operator,
    attributes_of,
    class_of,
    import_module,
    is_instance,
    set_attribute,
    unsupported,
)

from torch import Tensor, dtype
from torch.ops import _Packet

type Function = Callable[..., Any]

_defined: list[str] = []


class _Namespace:
    def __init__(self, space: str) -> None:
        self.__space = space

    def __getattr__(self, name: str) -> NoReturn:
        unsupported(f"the operator {self.__space}::{name}", "AttributeError")


def define(full_name: str, source: Any, call_host: Function | None) -> None:
    space, _, name = full_name.partition("::")
    if not (space.isidentifier() and name.isidentifier()):
        raise ValueError(f"an operator is named like 'space::name', not '{full_name}'")
    if space in ("aten", "prim", "profiler"):
        raise ValueError(f"'{full_name}' lies in a namespace of PyTorch's own")
    if full_name in _defined:
        raise ValueError(f"the operator {full_name} is given twice")
    function = attributes_of(source).get(name)
    if not callable(function):
        raise ValueError(f"the source of the operator {full_name} defines no function '{name}'")
    if call_host is not None:
        if class_of(function) is not class_of(define):
            raise TypeError(f"the operator {full_name} must be declared by a plain `def`")
        function = _with_callback(function, call_host)

    _defined.append(full_name)
    ops = import_module("torch.ops")
    if not hasattr(ops, space):
        set_attribute(ops, space, _Namespace(space))
    set_attribute(getattr(ops, space), name, _Packet(function))


def _with_callback(declaration: Function, call_host: Function) -> Function:
    @as_operator
    def callback(*args: Any, **kwargs: Any) -> Any:
        return call_host(declaration, args, kwargs)

    return callback


def declared_by(example: Any) -> Any:
    """In the form that runtime/host_call.h describes."""
    if is_instance(example, Tensor):
        return (example.dtype, *example.shape)
    if is_instance(example, list):
        return [declared_by(item) for item in example]
    if is_instance(example, tuple):
        if not (example and is_instance(example[0], dtype)):
            return tuple([declared_by(item) for item in example])
        if all([size is None or class_of(size) is int for size in example[1:]]):
            return example
    elif example is None or isinstance(example, (int, float, complex, str)):
        return example
    raise TypeError(
        f"this '{class_of(example).__name__}' declares no result; return a tensor, a tuple of a "
        "dtype and sizes, a number, a str, None, or a tuple or a list of those"
    )
