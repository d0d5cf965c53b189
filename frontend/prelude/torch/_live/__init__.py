"""Rebuilds the objects of a running Python. python/braze/_live/ writes these calls.

Objects are made empty and filled later, as they may refer to each other. What cannot be rebuilt is
missing, which is an error only where it is used. What is deferred, the host sends when it is read.
"""

from collections.abc import Callable
from typing import Any, NoReturn

from _braze import (
    allocate,
    append,
    attributes_of,
    deferred,
    function_in,
    import_module,
    is_missing,
    make_class,
    make_module,
    make_tuple,
    missing,
    or_missing,
    set_item,
    unsupported,
)

from torch import Tensor
from torch._live.crossing import fetch, in_python, register

_parameters: dict[int, Tensor] = {}


def library(module: str, path: str = "") -> Any:
    found = import_module(module)
    for name in path.split(".") if path else ():
        found = getattr(found, name, None)
        if found is None:
            return missing(f"{module}.{path} is not supported yet")
    return found


class _Absent:
    """A class that Braze lacks, so that nothing is an instance of it."""

    def __new__(cls, *args: Any, **kwargs: Any) -> NoReturn:
        unsupported(cls._absent_name)

    @classmethod
    def __class_getattr__(cls, name: str) -> NoReturn:
        unsupported(cls._absent_name)


def library_class(module: str, path: str) -> Any:
    """For a class whose instances Braze could not have under another."""
    found = library(module, path)
    if not is_missing(found):
        return found
    return make_class(path, (_Absent,), {"_absent_name": f"{module}.{path}"})


def made(maker: Any, *arguments: Any) -> Any:
    if is_missing(maker):
        return maker
    try:
        return or_missing(maker, *arguments)
    except Exception as error:
        return missing(f"an object could not be rebuilt: {error}")


def instance(cls: Any) -> Any:
    if is_missing(cls):
        return cls
    if issubclass(cls, _Absent):
        return missing(f"{cls._absent_name} is not supported yet")
    return allocate(cls)


def record(cls: Any, items: tuple[Any, ...]) -> Any:
    return cls if is_missing(cls) else make_tuple(cls, items)


def member(owner: Any, name: str) -> Any:
    return owner if is_missing(owner) else made(getattr, owner, name)


def parameter(tensor: Tensor, requires_grad: bool) -> Tensor:
    if id(tensor) not in _parameters:
        _parameters[id(tensor)] = import_module("torch.nn").Parameter(tensor, requires_grad)
    return _parameters[id(tensor)]


def put(owner: Any, name: str, value: Any) -> None:
    """Past any `__setattr__`, which has had its say."""
    if not is_missing(owner):
        set_item(attributes_of(owner), name, value)


def defer(owner: Any, key: str, names: str) -> None:
    for name in names.split():
        why = f"'{name}' was not taken along when the model was copied; call it once before that"
        put(owner, name, deferred(why, fetch, f"{key}.{name}"))


def fill_list(target: Any, items: tuple[Any, ...]) -> None:
    for item in () if is_missing(target) else items:
        append(target, item)


def fill_dict(target: Any, pairs: tuple[tuple[Any, Any], ...]) -> None:
    for key, item in () if is_missing(target) else pairs:
        set_item(target, key, item)


# Classes


def new_class(name: str, bases: tuple[Any, ...], members: dict[str, Any]) -> Any:
    return made(make_class, name, bases, members)


def named_tuple(name: str, fields: tuple[str, ...], defaults: tuple[Any, ...]) -> type:
    return import_module("collections").namedtuple(name, fields, defaults=defaults)


def make_dataclass(
    cls: Any, fields: dict[str, tuple[str, dict[str, Any]]], **options: bool
) -> None:
    """Each field has its annotation, and the arguments of `field`."""
    if is_missing(cls):
        return
    dataclasses = import_module("dataclasses")
    put(cls, "__annotations__", {name: field[0] for name, field in fields.items()})
    for name, field in fields.items():
        put(cls, name, dataclasses.field(**field[1]))
    made(lambda: dataclasses.dataclass(cls, **options))


# Modules


def start_module(module: Any, roles: dict[str, str]) -> None:
    if not is_missing(module):
        put(module, "_roles", roles)
        put(module, "_forward_pre_hooks", {})
        put(module, "_forward_hooks", {})


def add_hook(module: Any, table: str, hook: Any, with_kwargs: bool) -> None:
    if not is_missing(module):
        hooks = import_module("torch.nn.modules._support.hooks")
        hooks.RemovableHandle(getattr(module, table), hook, False, with_kwargs)


def derive(module: Any, name: str, compute: Callable[[Any], Tensor]) -> None:
    if not is_missing(module):
        put(module, "_derived", {**module._derived, name: compute})


def parametrized(name: str) -> Callable[[Any], Tensor]:
    return lambda module: module.parametrizations[name]()


# Others


def array(tensor: Tensor) -> Any:
    return import_module("numpy").asarray(tensor)


def context_variable(name: str, default: tuple[Any, ...]) -> Any:
    new = import_module("contextvars").ContextVar
    return new(name, default=default[0]) if default else new(name)


class Logger:
    """Libraries add methods of their own to Python's class."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("is", "get", "has")) or name in ("level", "handlers", "parent"):
            return missing(f"logging.Logger.{name} is not supported yet")
        return lambda *args, **kwargs: None


def always(value: Any) -> Callable[..., Any]:
    return lambda *args, **kwargs: value
