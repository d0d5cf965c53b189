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
    offset_of,
    same_storage,
    set_item,
    sizes_of,
    static,
    strides_of,
)

import torch
from torch import Tensor

_MOST_DEPTH = 24

_by_key: dict[str, Any] = {"list": list, "dict": dict}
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
        views = [(x.detach(), x) for x in _tensors_in((args, kwargs))]
        args, kwargs = _entering(args, given), _entering(kwargs, given)
        before = {number: _parts_of(each) for number, each in given.items()}
        result = _leaving(function(*args, **kwargs), given)
        moved = [(old, x) for old, x in views if not _is_same_view(old, x)]
        if not given and not moved:
            return result
        changes = [(i, *_changes_to(each, *before[i], given)) for i, each in given.items()]
        return _outcome(result, moved, changes)

    return call


def in_python(number: int) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        ops = import_module("torch.ops")
        return ops.python.call("call", number, _leaving(args, {}), _leaving(kwargs, {}))

    return call


def _is_container(value: Any) -> bool:
    return is_static(value) and class_of(value) in (tuple, list, dict)


def _tensors_in(value: Any) -> list[Tensor]:
    if _is_container(value):
        items = value.values() if class_of(value) is dict else value
        return [x for item in items for x in _tensors_in(item)]
    return [value] if is_static(value) and is_instance(value, Tensor) else []


def _is_same_view(a: Tensor, b: Tensor) -> bool:
    layouts = [(sizes_of(x), strides_of(x), offset_of(x)) for x in (a, b)]
    return same_storage(a, b) and known(layouts[0] == layouts[1])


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


def _allocated(cls: type) -> Any:
    """All that one line makes moves to run time together, and objects here cannot."""
    if issubclass(cls, list):
        return allocate(cls)
    if issubclass(cls, dict):
        return allocate(cls)
    return allocate(cls)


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
        made = given[number] = _allocated(found)
        for name, item in attributes:
            set_item(attributes_of(made), static(name), _entering(item, given))
        for item in _entering(items, given):
            if is_instance(made, dict):
                set_item(made, static(item[0]), item[1])
            else:
                append(made, item)
    return given[number]


def _is_made_at_run_time(value: Any) -> bool:
    """Of a list or a dict, that is only ever true of the contents."""
    is_container = known(is_instance(value, dict)) or known(is_instance(value, list))
    return not is_static(value) and not is_container


def _attributes(value: Any) -> dict[str, Any]:
    if is_instance(value, tuple) or class_of(value) in (list, dict):
        return {}
    return _mapped(attributes_of(value), lambda item: item)


def _parts_of(value: Any) -> tuple[dict[str, Any] | None, list[Any] | None]:
    """Its attributes, and its items or else its keys and values. None where they are not known."""
    if not is_static(value):
        return None if _is_made_at_run_time(value) else _attributes(value), None
    if not isinstance(value, (list, dict)):
        return _attributes(value), []
    items = _mapped(value, lambda item: item)
    return _attributes(value), items if is_instance(value, list) else [*items, *items.values()]


def _changes_to(value: Any, attributes: Any, items: Any, given: dict[int, Any]) -> tuple[Any, ...]:
    """The attributes that were set, the names of those that were deleted, and any new contents.

    All else stays the caller's own. An object that is made at run time goes back whole.
    """
    if attributes is None:
        return value, None, None
    now, present_items = _parts_of(value)
    assigned = {
        name: _leaving(item, given, 1)
        for name, item in now.items()
        if name not in attributes or not known(attributes[name] is item)
    }
    deleted = [name for name in attributes if name not in now]
    if items is not None and present_items is not None and len(items) == len(present_items):
        if all([known(old is new) for old, new in zip(items, present_items)]):
            return assigned, deleted, None
    return assigned, deleted, _contents_leaving(value, given, 0)


def _contents_leaving(value: Any, given: dict[int, Any], depth: int) -> Any:
    if not isinstance(value, (tuple, list, dict)):
        return None
    if not is_static(value):
        return value
    return _mapped(value, lambda item: _leaving(item, given, depth + 1))


def _leaving(value: Any, given: dict[int, Any], depth: int = 0) -> Any:
    if depth > _MOST_DEPTH or is_missing(value) or _is_made_at_run_time(value):
        return value
    if is_instance(value, Tensor) or value is None or isinstance(value, torch.dtype):
        return value
    kind = class_of(value)
    if kind in (bool, int, float, complex, str):
        return value
    for number, each in given.items():
        if known(each is value):
            return _given(number)
    if kind in (tuple, list, dict):
        return _contents_leaving(value, given, depth)
    if is_static(value) and not is_instance(value, tuple):
        if is_static(id(value)) and id(value) in _keys:
            return _old(_keys[id(value)])
    if id(kind) in _keys:
        attributes = _leaving(_attributes(value), given, depth)
        return _new(_keys[id(kind)], attributes, _contents_leaving(value, given, depth))
    return _contents_leaving(value, given, depth) if is_instance(value, dict) else value
