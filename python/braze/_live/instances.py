"""Instances of classes, which are rebuilt from their attributes and items."""

import collections
import contextlib
import inspect
from typing import Any

from braze._crossing import attributes_of, is_tensor
from braze._live import libraries
from braze._live.walk import Walk, is_plain

# Braze's code for these reads no attribute that is not plain data.
_INCURIOUS = {"object", "ABC", "Generic", "Module", "Sequential", "ModuleList", "ModuleDict"}
_CONTAINERS = {"dict", "list", "OrderedDict", "SimpleNamespace", "Namespace", "Function"}


def describe_instance(walk: Walk, value: Any) -> str:
    cls = walk.ref(type(value))
    if isinstance(value, tuple):
        return walk.make(value, f"record({cls}, {walk.refs(tuple.__iter__(value))})")
    key = walk.make(value, f"instance({cls})", is_registered=True)
    walk.attributes[key] = read_attributes(value)
    take_attributes(walk, key, value, walk.attributes[key])
    if isinstance(value, (list, dict)):
        take_contents(walk, key, value)
    return key


def contents_of(container: Any) -> tuple[Any, ...]:
    """Past whatever its class overrides. A dict's keys and values come in turns."""
    if isinstance(container, list):
        return tuple(list.__iter__(container))
    base: Any = collections.OrderedDict if isinstance(container, collections.OrderedDict) else dict
    names = base.keys(container)
    return tuple(part for name in names for part in (name, dict.__getitem__(container, name)))


def take_contents(walk: Walk, key: str, container: Any) -> None:
    parts = walk.contents[key] = contents_of(container)
    if isinstance(container, list):
        walk.call("attributes", key, f"fill_list({key}, ", parts)
    else:
        pairs = tuple(zip(parts[::2], parts[1::2], strict=True))
        walk.call("contents", key, f"fill_dict({key}, ", pairs)


def take_attributes(walk: Walk, key: str, value: Any, attributes: dict[str, Any]) -> None:
    bases = {cls.__name__ for cls in type(value).__mro__ if libraries.is_library(cls.__module__)}
    takes_all = not bases <= _INCURIOUS | _CONTAINERS
    for name, attribute in attributes.items():
        is_constant = is_tensor(attribute) and not getattr(attribute, "requires_grad", True)
        can_wait = not takes_all and name.isidentifier()
        if not can_wait or is_plain(attribute) or (is_constant and key in walk.modules):
            walk.put("attributes", key, name, attribute)
        else:
            walk.offer("attributes", key, name, attribute)


def read_attributes(value: Any) -> dict[str, Any]:
    attributes = attributes_of(value)
    if isinstance(value, BaseException):
        attributes["args"] = value.args
    is_indirect = inspect.isfunction(type(value).__getattribute__)
    return _as_read(value, attributes) if is_indirect else attributes


def _as_read(value: Any, attributes: dict[str, Any]) -> dict[str, Any]:
    """What a `__getattribute__` of the class's own gives now, which Braze would not ask.

    The names that it makes up are taken to be keys of some dict, as in a table of aliases.
    """
    tables = [
        *attributes.values(),
        *(each for cls in type(value).__mro__ for each in vars(cls).values()),
    ]
    aliases = [
        name for table in tables if type(table) is dict and is_plain(table) for name in table
    ]
    read = {}
    for name in [*attributes, *aliases]:
        if name in attributes or (isinstance(name, str) and not hasattr(type(value), name)):
            with contextlib.suppress(AttributeError):
                read[name] = getattr(value, name)
    return read
