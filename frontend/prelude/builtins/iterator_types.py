"""Iterators and generators.

A `for` walks a sequence by position, which tells the specialiser how many trips there are. Only
what has to be lazy is an iterator, and a `for` walks that through a `_Cursor`.
"""

import _braze

from .object_model import _ABSENT, _call_special, _lookup


class _Iterator:
    """`_advance` says whether there is another item, and leaves it in `_item`."""

    def __iter__(self) -> Any:
        return self

    def __next__(self) -> Any:
        if not self._advance():
            raise StopIteration
        return self._item


class _SequenceIterator(_Iterator):
    def __init__(self, sequence: Sequence[Any]) -> None:
        self._sequence = sequence
        self._position = 0

    def _advance(self) -> bool:
        if self._position >= len(self._sequence):
            return False
        self._item = self._sequence[self._position]
        self._position += 1
        return True


class _ItemIterator(_SequenceIterator):
    """Over an object without a length, whose `__getitem__` raises at its end."""

    def _advance(self) -> bool:
        try:
            self._item = self._sequence[self._position]
        except IndexError:
            return False
        self._position += 1
        return True


class _ForeignIterator(_Iterator):
    """An object with a `__next__` of its own."""

    def __init__(self, iterator: Any) -> None:
        self._iterator = iterator

    def _advance(self) -> bool:
        try:
            self._item = self._iterator.__next__()
        except StopIteration:
            return False
        return True


class _Generator(_Iterator):
    def __init__(self, body: Any, variables: tuple[Any, ...]) -> None:
        self._body = body
        self._variables = variables
        self._is_started = False
        self._point = 1  # The yield at which it waits, or 0 once it has returned.
        self._item = None

    def _advance(self, sent: Any = None, thrown: Any = None) -> bool:
        if self._point == 0:
            return False
        point = self._point if self._is_started else None
        self._is_started, self._point = True, 0  # It stays so if the body raises.
        self._point, self._variables, self._item = _braze.resume(
            self._body, point, self._variables, sent, thrown
        )
        return self._point != 0

    def send(self, value: Any) -> Any:
        if not self._advance(value):
            raise StopIteration(self._item)
        return self._item

    def throw(self, exception: BaseException) -> Any:
        if self._point == 0 or not self._is_started:
            self._point = 0
            raise exception
        if not self._advance(None, exception):
            raise StopIteration(self._item)
        return self._item

    def close(self) -> None:
        try:
            self.throw(GeneratorExit())
        except (GeneratorExit, StopIteration):
            return


class _Cursor:
    """An iterator as a sequence that grows: `len` looks one item ahead."""

    def __init__(self, iterator: Any) -> None:
        self._iterator = _advancing(iterator)
        self._count = 0
        self._has_looked = False

    def __len__(self) -> int:
        if not self._has_looked:
            self._has_looked = True
            self._count += self._iterator._advance()
        return self._count

    def __getitem__(self, position: int) -> Any:
        self._has_looked = False
        return self._iterator._item


def _is_iterator(value: Any) -> bool:
    return _lookup(_braze.class_of(value), "__next__") is not None


def _advancing(iterable: Iterable[Any]) -> _Iterator:
    iterator = iterable if _is_iterator(iterable) else iter(iterable)
    return iterator if _braze.is_instance(iterator, _Iterator) else _ForeignIterator(iterator)


def _returned_by(iterable: Iterable[Any]) -> Any:
    """The value of `yield from`."""
    return iterable._item if _braze.class_of(iterable) is _Generator else None


def iter(iterable: Iterable[Any], /) -> Any:
    special = _lookup(_braze.class_of(iterable), "__iter__")
    if special is None and _lookup(_braze.class_of(iterable), "__len__") is None:
        if _lookup(_braze.class_of(iterable), "__getitem__") is not None:
            return _ItemIterator(iterable)
    if special is None or _braze.class_of(iterable) is list:
        _call_special(iterable, "__len__", "'%s' object is not iterable")
        return _SequenceIterator(iterable)
    items = special(iterable)
    return items if _is_iterator(items) else _SequenceIterator(items)


def next(iterator: Any, default: Any = _ABSENT, /) -> Any:
    if _braze.class_of(iterator) is list:
        # Where Python has an iterator over a sequence, as from `zip`, the prelude has a fresh list.
        if _braze.length(iterator) > 0:
            return iterator.pop(0)
    elif not _is_iterator(iterator):
        raise TypeError(f"'{type(iterator).__name__}' object is not an iterator")
    else:
        iterator = _advancing(iterator)
        if iterator._advance():
            return iterator._item
    if default is _ABSENT:
        raise StopIteration
    return default
