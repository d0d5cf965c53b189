"""Python's `collections.abc`."""

from abc import ABC


class _Abstract(ABC):
    def __class_getitem__(cls, key: Any) -> type:
        return cls


class Callable(_Abstract):
    @classmethod
    def __class_instancecheck__(cls, value: Any) -> bool:
        return cls is Callable and callable(value)


class Hashable(_Abstract):
    _requires = ("__hash__",)


class Sized(_Abstract):
    _requires = ("__len__",)


class Container(_Abstract):
    _requires = ("__contains__",)


class Iterable(_Abstract):
    _requires = ("__iter__",)


class Iterator(Iterable):
    _requires = ("__iter__", "__next__")

    def __iter__(self) -> Any:
        return self


class Generator(Iterator): ...


class Collection(Sized, Iterable, Container):
    _requires = ("__len__", "__iter__", "__contains__")


class Set(Collection):
    _registered = (set, frozenset)


class MutableSet(Set):
    _registered = (set,)


class Sequence(Collection):
    _registered = (tuple, list, str, range)

    def __iter__(self) -> list[Any]:
        return [self[i] for i in range(len(self))]

    def __contains__(self, value: Any) -> bool:
        return value in list(self)

    def index(self, value: Any, *bounds: int) -> int:
        return list(self).index(value, *bounds)

    def count(self, value: Any) -> int:
        return list(self).count(value)


class MutableSequence(Sequence):
    _registered = (list,)

    def append(self, value: Any) -> None:
        self.insert(len(self), value)

    def extend(self, values: Iterable[Any]) -> None:
        for value in list(values) if values is self else values:
            self.append(value)

    def pop(self, position: int = -1) -> Any:
        value = self[position]
        del self[position]
        return value

    def remove(self, value: Any) -> None:
        del self[self.index(value)]


class Mapping(Collection):
    _registered = (dict,)

    def __contains__(self, key: Any) -> bool:
        return key in self.keys()

    def get(self, key: Any, default: Any = None) -> Any:
        return self[key] if key in self else default

    def keys(self) -> list[Any]:
        return list(self)

    def values(self) -> list[Any]:
        return [self[key] for key in self]

    def items(self) -> list[tuple[Any, Any]]:
        return [(key, self[key]) for key in self]


class MutableMapping(Mapping):
    _registered = (dict,)

    def pop(self, key: Any, *default: Any) -> Any:
        if default and key not in self:
            return default[0]
        value = self[key]
        del self[key]
        return value

    def setdefault(self, key: Any, default: Any = None) -> Any:
        if key not in self:
            self[key] = default
        return self[key]

    def update(self, source: Any = (), /, **named: Any) -> None:
        for key, value in dict(source, **named).items():
            self[key] = value
