"""`set` and `frozenset`, over the keys of a dict."""

import _braze

from .object_model import _Alias, _type_name


def _set_operator(operation: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def special(self: Any, other: Any) -> Any:
        # A list may be a dict's keys, which count as a set.
        return operation(self, other) if isinstance(other, (_Set, list)) else NotImplemented

    return special


def _slot_count(members: int) -> int:
    """The size that CPython's table reaches as it grows."""
    slots = 8
    while members * 5 >= (slots - 1) * 3:
        slots *= 4
    return slots


class _Set:
    def __init__(self, iterable: Iterable[Any] = (), /) -> None:
        self._members = {member: None for member in iterable}

    def __class_getitem__(cls, key: Any) -> Any:
        return _Alias(cls, key)

    def __len__(self) -> int:
        return _braze.length(self._members)

    def __contains__(self, value: Any) -> bool:
        return _braze.has_key(self._members, value)

    def __iter__(self) -> list[Any]:
        """Ints come as from CPython's table, unless they collide there; the rest as they came."""
        members = _braze.keys_of(self._members)
        if not all([_braze.class_of(member) is int for member in members]):
            return members
        slots = _slot_count(len(members))
        return sorted(members, key=lambda member: member % slots)

    def __repr__(self) -> str:
        shown = "{" + ", ".join([repr(member) for member in self]) + "}" if self else ""
        return shown if shown and type(self) is set else f"{_type_name(self)}({shown})"

    def __eq__(self, other: Any) -> bool:
        if not isinstance(other, _Set):
            return NotImplemented
        return self._members == other._members

    __le__ = _set_operator(lambda a, b: a.issubset(b))
    __ge__ = _set_operator(lambda a, b: a.issuperset(b))
    __lt__ = _set_operator(lambda a, b: len(a) < len(b) and a.issubset(b))
    __gt__ = _set_operator(lambda a, b: len(a) > len(b) and a.issuperset(b))
    __or__ = __ror__ = _set_operator(lambda a, b: a.union(b))
    __and__ = __rand__ = _set_operator(lambda a, b: a.intersection(b))
    __xor__ = __rxor__ = _set_operator(lambda a, b: a.symmetric_difference(b))
    __sub__ = _set_operator(lambda a, b: a.difference(b))
    __rsub__ = _set_operator(lambda a, b: set(b).difference(a))

    def copy(self) -> Any:
        return type(self)(self._members)

    def union(self, *others: Iterable[Any]) -> Any:
        return type(self)([member for part in (self._members, *others) for member in part])

    def intersection(self, *others: Iterable[Any]) -> Any:
        sets = [set(other) for other in others]
        return type(self)([m for m in self._members if all([m in other for other in sets])])

    def difference(self, *others: Iterable[Any]) -> Any:
        unwanted = set().union(*others)
        return type(self)([member for member in self._members if member not in unwanted])

    def symmetric_difference(self, other: Iterable[Any], /) -> Any:
        return self.union(other).difference(self.intersection(other))

    def issubset(self, other: Iterable[Any], /) -> bool:
        return len(self.difference(other)) == 0

    def issuperset(self, other: Iterable[Any], /) -> bool:
        return all([member in self for member in other])

    def isdisjoint(self, other: Iterable[Any], /) -> bool:
        return not any([member in self for member in other])


class frozenset(_Set):
    def __hash__(self) -> int:
        return sum([hash(member) for member in self._members])


class set(_Set):
    __hash__ = None

    __ior__ = _set_operator(lambda a, b: a._become(a | b))
    __iand__ = _set_operator(lambda a, b: a._become(a & b))
    __ixor__ = _set_operator(lambda a, b: a._become(a ^ b))
    __isub__ = _set_operator(lambda a, b: a._become(a - b))

    def _become(self, other: Any) -> Any:
        self._members = other._members
        return self

    def add(self, member: Any, /) -> None:
        _braze.set_item(self._members, member, None)

    def remove(self, member: Any, /) -> None:
        _braze.delete_item(self._members, member)

    def discard(self, member: Any, /) -> None:
        self._members.pop(member, None)

    def pop(self) -> Any:
        if not self:
            raise KeyError("pop from an empty set")
        member = self.__iter__()[0]
        self.remove(member)
        return member

    def clear(self) -> None:
        self._members.clear()

    def update(self, *others: Iterable[Any]) -> None:
        for member in [member for other in others for member in other]:
            self.add(member)

    def intersection_update(self, *others: Iterable[Any]) -> None:
        self._become(self.intersection(*others))

    def difference_update(self, *others: Iterable[Any]) -> None:
        self._become(self.difference(*others))

    def symmetric_difference_update(self, other: Iterable[Any], /) -> None:
        self._become(self.symmetric_difference(other))
