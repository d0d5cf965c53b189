"""Objects as arguments and results. They cross as tuples, of which python/braze/_crossing.py is the
other side. All of this runs while a call is specialised, so a call of tensors pays nothing for it.
"""

from collections.abc import Callable
from typing import Any

from _braze import (
    allocate,
    append,
    attributes_of,
    class_of,
    construct,
    function_in,
    get_item,
    import_module,
    is_instance,
    is_missing,
    is_static,
    keys_of,
    known,
    length,
    make_class,
    make_tuple,
    set_item,
    static,
)

import torch
from torch import Tensor

_MOST_DEPTH = 24

_by_key: dict[str, Any] = {}
_keys: dict[int, str] = {}


def _record(name: str) -> Callable[..., tuple[Any, ...]]:
    cls = make_class(name, (tuple,), {})
    return lambda *items: make_tuple(cls, items)


_old, _new, _given, _outcome = map(_record, ("<old>", "<new>", "<given>", "<outcome>"))


def register(key: str, value: Any) -> None:
    """A class or an object that the host knows by this key."""
    _by_key[key] = value
    if not is_missing(value):
        _keys[id(value)] = key


def fetch(subject: str) -> None:
    """Has the host take this deferred member, and runs all that it has added to the program."""
    text, tensors = import_module("torch.ops").python.call("fetch", subject)
    top_level = function_in("<live objects>", text, 0, None, (), {})
    for name, tensor in tensors.items():
        top_level.__globals__[name] = tensor
    top_level()


def bridged(function: Callable[..., Any]) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        given: dict[int, Any] = {}
        result = function(*_entering(args, given), **_entering(kwargs, given))
        result = _leaving(result, given)
        if not given:
            return result
        return _outcome(result, *[(i, *_state_of(each, given, 0)) for i, each in given.items()])

    return call


def in_python(number: int) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        ops = import_module("torch.ops")
        return ops.python.call("call", number, _leaving(args, {}), _leaving(kwargs, {}))

    return call


def _is_container(value: Any) -> bool:
    return is_static(value) and class_of(value) in (tuple, list, dict)


def _is_marked(value: Any) -> bool:
    """By two dtypes, since code is always specialised for those."""
    return (
        is_static(value)
        and class_of(value) is tuple
        and length(value) == 6
        and known(get_item(value, 0) is torch.complex128)
        and known(get_item(value, 1) is torch.bool)
    )


def _holds_marked(value: Any) -> bool:
    if not _is_container(value):
        return False
    items = value.values() if class_of(value) is dict else value
    return _is_marked(value) or any([_holds_marked(item) for item in items])


def _mapped(container: Any, convert: Callable[[Any], Any]) -> Any:
    if is_instance(container, dict):
        return {key: convert(get_item(container, key)) for key in keys_of(container)}
    items = [convert(get_item(container, i)) for i in range(length(container))]
    return items if is_instance(container, list) else make_tuple(tuple, items)


def _entering(value: Any, given: dict[int, Any]) -> Any:
    if not _holds_marked(value):
        return value
    if not _is_marked(value):
        return _mapped(value, lambda item: _entering(item, given))
    _, _, key, number, attributes, items = value
    if static(key) not in _by_key:
        construct(fetch, "")
    found = _by_key[key]
    if attributes is None:
        return found
    if issubclass(found, tuple):
        return make_tuple(found, _entering(items, given))
    if static(number) not in given:
        made = given[number] = allocate(found)
        for name, item in attributes:
            set_item(attributes_of(made), static(name), _entering(item, given))
        for item in _entering(items, given):
            if is_instance(made, dict):
                set_item(made, static(item[0]), item[1])
            else:
                append(made, item)
    return given[number]


def _state_of(value: Any, given: dict[int, Any], depth: int) -> tuple[Any, Any]:
    def convert(item: Any) -> Any:
        return _leaving(item, given, depth + 1)

    if not is_static(value):
        return value, None
    attributes = {} if is_instance(value, tuple) else _mapped(attributes_of(value), convert)
    return attributes, _mapped(value, convert) if isinstance(value, (tuple, list, dict)) else None


def _leaving(value: Any, given: dict[int, Any], depth: int = 0) -> Any:
    if depth > _MOST_DEPTH or is_missing(value) or not is_static(value):
        return value
    if is_instance(value, Tensor) or value is None or isinstance(value, torch.dtype):
        return value
    kind = class_of(value)
    if kind in (bool, int, float, complex, str):
        return value
    if kind in (tuple, list, dict):
        return _mapped(value, lambda item: _leaving(item, given, depth + 1))
    for number, each in given.items():
        if known(each is value):
            return _given(number)
    if not is_instance(value, tuple) and is_static(id(value)) and id(value) in _keys:
        return _old(_keys[id(value)])
    if id(kind) in _keys:
        return _new(_keys[id(kind)], *_state_of(value, given, depth))
    if is_instance(value, dict):
        return _mapped(value, lambda item: _leaving(item, given, depth + 1))
    return value
