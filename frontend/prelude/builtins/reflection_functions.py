"""The functions that ask about objects, their classes and their attributes."""

import _braze

from .object_model import _ABSENT, _Alias, _call_special, _lookup, _Union, function, method

id = _braze.identity_of


def isinstance(value: Any, kind: Any, /) -> bool:
    if _braze.class_of(kind) is type:
        if _braze.is_instance(value, kind):
            return True
        claims = kind.__class_instancecheck__
        return claims is not None and claims(value)
    for option in _options(kind):
        if isinstance(value, option):
            return True
    return False


def issubclass(cls: type, kind: Any, /) -> bool:
    if _braze.class_of(cls) is not type:
        raise TypeError("issubclass() arg 1 must be a class")
    if _braze.class_of(kind) is not type:
        return any([issubclass(cls, option) for option in _options(kind)])
    if kind is tuple and (cls is range or cls is slice):
        return False
    for ancestor in cls.__mro__:
        if ancestor is kind:
            return True
    claims = kind.__class_subclasscheck__
    return claims is not None and claims(cls)


def _options(kind: Any) -> tuple[Any, ...]:
    if _braze.is_instance(kind, tuple):
        return kind
    if _braze.class_of(kind) is _Union:
        return kind.__args__
    if _braze.class_of(kind) is _Alias and not kind.__args__:
        return (kind.__origin__,)
    raise TypeError("isinstance() arg 2 must be a type, a tuple of types, or a union")


def callable(value: Any, /) -> bool:
    kind = _braze.class_of(value)
    return kind is function or kind is method or kind is type or bool(_lookup(kind, "__call__"))


def hash(value: Any, /) -> int:
    return _call_special(value, "__hash__", "unhashable type: '%s'")


def getattr(value: Any, name: str, default: Any = _ABSENT, /) -> Any:
    if default is _ABSENT:
        return _braze.get_attribute(value, name)
    return _braze.with_known_type(value, _attribute_or, name, default)


def _attribute_or(value: Any, name: str, default: Any) -> Any:
    """The handler would not hear from a dispatch, so the value has a known type by now."""
    try:
        return _braze.get_attribute(value, name)
    except AttributeError:
        return default


def hasattr(value: Any, name: str, /) -> bool:
    return not not _braze.with_known_type(value, _has_attribute, name)


def _has_attribute(value: Any, name: str) -> bool:
    try:
        _braze.get_attribute(value, name)
    except AttributeError:
        return False
    return True


def setattr(value: Any, name: str, new: Any, /) -> None:
    _braze.class_of(value).__setattr__(value, name, new)


def delattr(value: Any, name: str, /) -> None:
    _braze.class_of(value).__delattr__(value, name)


def vars(value: Any = _ABSENT, /) -> dict[str, Any]:
    if value is _ABSENT:
        return locals()
    table = _braze.attributes_of(value)
    return table.get("__dict__", table) if _braze.is_instance(value, dict) else table


def globals() -> dict[str, Any]:
    return _braze.caller_globals()


def locals() -> dict[str, Any]:
    return _braze.caller_locals()


def dir(value: Any, /) -> list[str]:
    owners = value.__mro__ if isinstance(value, type) else (value, *type(value).__mro__)
    return sorted({name: None for owner in owners for name in getattr(owner, "__dict__", ())})


def _lacking(name: str) -> Callable[..., NoReturn]:
    return lambda *args, **kwargs: _braze.unsupported(f"the built-in function '{name}'")


breakpoint = _lacking("breakpoint")
compile = _lacking("compile")
eval = _lacking("eval")
exec = _lacking("exec")
input = _lacking("input")
open = _lacking("open")
