"""`tuple` and `list`.

Equality and membership combine their comparisons with `&` and `|`, so that on symbolic sizes they
make one condition rather than a chain of branches.
"""

import _braze

from .object_model import _Alias, _lookup, _type_name
from .scalar_types import _index, _is_scalar


def _items(iterable: Iterable[Any]) -> list[Any]:
    """A fresh list: `list(iterable)` without the call of a class."""
    return [item for item in iterable]


def _same(a: Any, b: Any) -> bool:
    """The equality of containers, for which an object equals itself."""
    if not _is_scalar(a) and a is b:
        return True
    return not not a == b


def _alike(a: Any, b: Any) -> bool:
    kind = list if _braze.is_instance(a, list) else tuple
    return _braze.is_instance(a, kind) and _braze.is_instance(b, kind)


def _deciding_pair(a: Any, b: Any) -> tuple[Any, Any]:
    """The first items that differ, or else the lengths."""
    for i in range(_braze.int_min(_braze.length(a), _braze.length(b))):
        left, right = _braze.get_item(a, i), _braze.get_item(b, i)
        if not _same(left, right):
            return left, right
    return _braze.length(a), _braze.length(b)


def _ordering(compare: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    def special(self: Any, other: Any) -> bool:
        return compare(*_deciding_pair(self, other)) if _alike(self, other) else NotImplemented

    return special


def _is_count(value: Any) -> bool:
    return _lookup(_braze.class_of(value), "__index__") is not None


def _repeated(items: Any, count: int) -> list[Any]:
    length, count = _braze.length(items), _index(count)
    _require_room(count * float(length))
    return [item for _ in range(_braze.select(length == 0, 0, count)) for item in items]


def _require_room(length: float) -> None:
    """Refuses at once what would otherwise take minutes to run out of memory."""
    if length > 1 << 30:
        raise MemoryError("the result would be too long")


class _Sequence:
    __len__ = _braze.length
    __getitem__ = _braze.get_item
    __iter__ = _items

    __lt__ = _ordering(lambda a, b: a < b)
    __le__ = _ordering(lambda a, b: a <= b)
    __gt__ = _ordering(lambda a, b: a > b)
    __ge__ = _ordering(lambda a, b: a >= b)

    def __class_getitem__(cls, key: Any) -> Any:
        return _Alias(cls, key)

    def __eq__(self, other: Any) -> bool:
        if not _alike(self, other):
            return NotImplemented
        if _braze.length(self) != _braze.length(other):
            return False
        equal = True
        for i in range(_braze.length(self)):
            equal = equal & _same(_braze.get_item(self, i), _braze.get_item(other, i))
            if _braze.known(not equal):
                return False
        return equal

    def __contains__(self, value: Any) -> bool:
        found = False
        for item in self:
            found = found | _same(item, value)
            if _braze.known(found):
                return True
        return found

    def count(self, value: Any, /) -> int:
        total = 0
        for item in self:
            total += _same(item, value)
        return total

    def index(self, value: Any, start: int = 0, stop: int | None = None, /) -> int:
        for i in range(*slice(start, stop).indices(len(self))):
            if _same(self[i], value):
                return i
        raise ValueError(f"{value!r} is not in {_type_name(self)}")


class tuple(_Sequence):
    def __new__(cls, iterable: Iterable[Any] = (), /) -> Any:
        kind = _braze.class_of(iterable)
        if kind is tuple and cls is tuple:
            return iterable
        return _braze.make_tuple(cls, iterable if kind is list else _items(iterable))

    def __add__(self, other: Any) -> tuple[Any, ...]:
        return (*self, *other) if _alike(self, other) else NotImplemented

    def __mul__(self, count: int) -> tuple[Any, ...]:
        if not (_braze.is_instance(self, tuple) and _is_count(count)):
            return NotImplemented
        return _braze.make_tuple(tuple, _repeated(self, count))

    __rmul__ = __mul__

    def __hash__(self) -> int:
        return _braze.runtime("hash", self)

    def __repr__(self) -> str:
        comma = "," if _braze.length(self) == 1 else ""
        return f"({', '.join([repr(item) for item in self])}{comma})"


class list(_Sequence):
    __hash__ = None
    append = _braze.append

    def __init__(self, iterable: Iterable[Any] = (), /) -> None:
        if _braze.class_of(iterable) is range:
            _require_room(iterable.__len__())
        for item in iterable:
            _braze.append(self, item)

    def __repr__(self) -> str:
        return f"[{', '.join([repr(item) for item in self])}]"

    def __setitem__(self, key: int | slice, value: Any) -> None:
        if _braze.class_of(key) is slice:
            _assign_slice(self, key, _items(value))
        else:
            _braze.set_item(self, _index(key), value)

    def __delitem__(self, key: int | slice) -> None:
        if _braze.class_of(key) is not slice:
            _braze.delete_item(self, _index(key))
            return
        positions = range(*key.indices(_braze.length(self)))
        for position in reversed(positions) if positions.step > 0 else positions:
            _braze.delete_item(self, position)

    def __add__(self, other: Any) -> list[Any]:
        return [*self, *other] if _alike(self, other) else NotImplemented

    def __iadd__(self, iterable: Iterable[Any]) -> list[Any]:
        list.extend(self, iterable)
        return self

    def __mul__(self, count: int) -> list[Any]:
        if not _is_count(count):
            return NotImplemented
        return _repeated(self, count)

    __rmul__ = __mul__

    def __imul__(self, count: int) -> list[Any]:
        _assign_slice(self, slice(None), self * count)
        return self

    def extend(self, iterable: Iterable[Any], /) -> None:
        # A list may be this one, so it is copied. A generator must see each item as it arrives.
        for item in _items(iterable) if _braze.is_instance(iterable, list) else iterable:
            _braze.append(self, item)

    def insert(self, position: int, value: Any, /) -> None:
        _braze.insert(self, slice(position, None).indices(_braze.length(self))[0], value)

    def pop(self, position: int = -1, /) -> Any:
        if _braze.length(self) == 0:
            raise IndexError("pop from empty list")
        item = _braze.get_item(self, _index(position))
        _braze.delete_item(self, _index(position))
        return item

    def remove(self, value: Any, /) -> None:
        _braze.delete_item(self, self.index(value))

    def clear(self) -> None:
        for _ in range(_braze.length(self)):
            _braze.delete_item(self, -1)

    def copy(self) -> list[Any]:
        return _items(self)

    def reverse(self) -> None:
        _overwrite(self, _braze.get_item(self, slice(None, None, -1)))

    def sort(self, *, key: Callable[[Any], Any] | None = None, reverse: bool = False) -> None:
        _overwrite(self, sorted(self, key=key, reverse=reverse))


def _overwrite(target: list[Any], items: list[Any]) -> None:
    for i in range(_braze.length(items)):
        _braze.set_item(target, i, items[i])


def _assign_slice(target: list[Any], where: slice, items: list[Any]) -> None:
    positions = range(*where.indices(_braze.length(target)))
    if positions.step == 1:
        list.__delitem__(target, where)
        for i in range(len(items)):
            _braze.insert(target, positions.start + i, items[i])
        return
    if len(items) != len(positions):
        raise ValueError(
            f"attempt to assign sequence of size {len(items)} "
            f"to extended slice of size {len(positions)}"
        )
    for i in range(len(items)):
        _braze.set_item(target, positions[i], items[i])
