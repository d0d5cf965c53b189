"""`dict`. Its views are fresh lists."""

import _braze

from .object_model import _ABSENT, _Alias, _lookup
from .sequence_types import _same


class dict:
    __hash__ = None
    __len__ = _braze.length
    __getitem__ = _braze.get_item
    __setitem__ = _braze.set_item
    __delitem__ = _braze.delete_item
    __contains__ = _braze.has_key
    __iter__ = keys = _braze.keys_of

    def __init__(self, source: Any = (), /, **named: Any) -> None:
        dict.update(self, source, **named)

    def __init_subclass__(cls) -> None:
        # Only the classes that want `__missing__` pay for the test.
        if _lookup(cls, "__missing__") and _lookup(cls, "__getitem__") is _braze.get_item:
            cls.__getitem__ = _get_or_missing

    def __class_getitem__(cls, key: Any) -> Any:
        return _Alias(cls, key)

    def __repr__(self) -> str:
        return "{" + ", ".join([f"{key!r}: {value!r}" for key, value in dict.items(self)]) + "}"

    def __eq__(self, other: Any) -> bool:
        if not _braze.is_instance(other, dict):
            return NotImplemented
        if _braze.length(self) != _braze.length(other):
            return False
        for key, value in dict.items(self):
            if not (_braze.has_key(other, key) and _same(value, _braze.get_item(other, key))):
                return False
        return True

    def __or__(self, other: Any) -> dict[Any, Any]:
        return self.copy().__ior__(other) if _braze.is_instance(other, dict) else NotImplemented

    def __ior__(self, other: Any) -> dict[Any, Any]:
        self.update(other)
        return self

    def __reversed__(self) -> list[Any]:
        return _braze.keys_of(self)[::-1]

    @classmethod
    def fromkeys(cls, keys: Iterable[Any], value: Any = None, /) -> dict[Any, Any]:
        table = cls()
        for key in keys:
            table[key] = value
        return table

    def values(self) -> list[Any]:
        return [_braze.get_item(self, key) for key in _braze.keys_of(self)]

    def items(self) -> list[tuple[Any, Any]]:
        return [(key, _braze.get_item(self, key)) for key in _braze.keys_of(self)]

    def get(self, key: Any, default: Any = None, /) -> Any:
        return _braze.get_item(self, key) if _braze.has_key(self, key) else default

    def setdefault(self, key: Any, default: Any = None, /) -> Any:
        if not _braze.has_key(self, key):
            _braze.set_item(self, key, default)
        return _braze.get_item(self, key)

    def pop(self, key: Any, default: Any = _ABSENT, /) -> Any:
        if default is not _ABSENT and not _braze.has_key(self, key):
            return default
        value = _braze.get_item(self, key)
        _braze.delete_item(self, key)
        return value

    def popitem(self) -> tuple[Any, Any]:
        if _braze.length(self) == 0:
            raise KeyError("popitem(): dictionary is empty")
        key = _braze.keys_of(self)[-1]
        return key, dict.pop(self, key)

    def update(self, source: Any = (), /, **named: Any) -> None:
        if _lookup(_braze.class_of(source), "keys") is not None:
            _update(self, source)
        else:
            for key, value in source:
                _braze.set_item(self, key, value)
        if named:
            _update(self, named)

    def clear(self) -> None:
        for key in dict.__reversed__(self):
            _braze.delete_item(self, key)

    def copy(self) -> dict[Any, Any]:
        return {key: _braze.get_item(self, key) for key in _braze.keys_of(self)}


def _get_or_missing(table: Any, key: Any) -> Any:
    return _braze.get_item(table, key) if _braze.has_key(table, key) else table.__missing__(key)


def _update(table: dict[Any, Any], mapping: Any) -> None:
    """Also `{**mapping}`."""
    for key in mapping.keys():
        _braze.set_item(table, key, mapping[key])
