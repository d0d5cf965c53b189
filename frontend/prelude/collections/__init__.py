"""Python's `collections`. Nearly every program loads this file, so the rarer classes are apart."""

import _braze


def __getattr__(name: str) -> Any:
    if name == "abc":
        return _braze.import_module("collections.abc")
    if name in ("Counter", "defaultdict", "deque"):
        return getattr(_braze.import_module("collections._containers"), name)
    _braze.unsupported(f"collections.{name}", "AttributeError")


class OrderedDict(dict):
    """Unlike `dict`, it fills itself through a subclass's `__setitem__`."""

    def __init__(self, source: Any = (), /, **named: Any) -> None:
        OrderedDict.update(self, source, **named)

    def update(self, source: Any = (), /, **named: Any) -> None:
        if type(self).__setitem__ is dict.__setitem__:
            dict.update(self, source, **named)
            return
        for key, value in dict(source, **named).items():
            self[key] = value

    def setdefault(self, key: Any, default: Any = None) -> Any:
        if key in self:
            return self[key]
        self[key] = default
        return default

    def __repr__(self) -> str:
        return f"{type(self).__name__}({dict.__repr__(self) if self else ''})"

    def __eq__(self, other: Any) -> bool:
        if isinstance(other, OrderedDict) and self.keys() != other.keys():
            return False
        return dict.__eq__(self, other)

    def copy(self) -> Self:
        return type(self)(self)

    def popitem(self, last: bool = True) -> tuple[Any, Any]:
        if not self:
            raise KeyError("dictionary is empty")
        key = self.keys()[-1 if last else 0]
        return key, self.pop(key)

    def move_to_end(self, key: Any, last: bool = True) -> None:
        _braze.set_item(self, key, dict.pop(self, key))
        if not last:
            for other in self.keys()[:-1]:
                _braze.set_item(self, other, dict.pop(self, other))


class _NamedTuple(tuple):
    def __new__(cls, /, *args: Any, **named: Any) -> Self:
        count = len(cls._fields)
        if len(args) == count and not named:
            return _braze.make_tuple(cls, args)
        if len(args) > count:
            raise TypeError(f"{cls.__name__}() takes {count} arguments but {len(args)} were given")
        items = list(args)
        for name in cls._fields[len(args) :]:
            if name not in named and name not in cls._field_defaults:
                raise TypeError(f"{cls.__name__}() missing required argument: '{name}'")
            items.append(named.pop(name) if name in named else cls._field_defaults[name])
        for name in named:
            raise TypeError(f"{cls.__name__}() got an unexpected keyword argument '{name}'")
        return _braze.make_tuple(cls, items)

    def __repr__(self) -> str:
        fields = [f"{name}={value!r}" for name, value in self._asdict().items()]
        return f"{type(self).__name__}({', '.join(fields)})"

    @classmethod
    def _make(cls, iterable: Iterable[Any]) -> Self:
        return _NamedTuple.__new__(cls, *iterable)

    def _asdict(self) -> dict[str, Any]:
        return dict(zip(self._fields, self))

    def _replace(self, /, **changes: Any) -> Self:
        return _NamedTuple.__new__(type(self), **(self._asdict() | changes))


def _item_property(position: int) -> property:
    return property(lambda self: _braze.get_item(self, position))


def _field_attributes(fields: Sequence[str], defaults: dict[str, Any]) -> dict[str, Any]:
    """What a subclass of `_NamedTuple` must define."""
    attributes = {name: _item_property(position) for position, name in enumerate(fields)}
    attributes["_fields"] = attributes["__match_args__"] = tuple(fields)
    attributes["_field_defaults"] = defaults
    return attributes


def namedtuple(
    typename: str,
    field_names: str | Iterable[str],
    *,
    defaults: Iterable[Any] | None = None,
    module: str | None = None,
) -> type:
    if isinstance(field_names, str):
        field_names = field_names.replace(",", " ").split()
    fields = list(field_names)
    values = [] if defaults is None else list(defaults)
    if len(values) > len(fields):
        raise TypeError("Got more default values than field names")
    by_name = dict(zip(fields[len(fields) - len(values) :], values))
    return _braze.make_class(typename, (_NamedTuple,), _field_attributes(fields, by_name))
