"""`slice` and `range`.

Both are tuples of (start, stop, step) underneath. Being immutable, they stay known where branches
join, and the specialiser reads their fields directly.
"""

import _braze

from .scalar_types import _index

_LARGEST = 0x7FFF_FFFF_FFFF_FFFF


def _bounds(value: Any) -> tuple[Any, Any, Any]:
    return _braze.get_item(value, 0), _braze.get_item(value, 1), _braze.get_item(value, 2)


def _is_small(number: int) -> bool:
    return _braze.known(number < 1 << 61) and _braze.known(number > -1 << 61)


def _spans_safely(start: int, stop: int) -> bool:
    """Whether it is certain that their difference does not wrap."""
    if _braze.known(start >= 0) and _braze.known(stop >= 0):
        return True
    return _is_small(start) and _is_small(stop)


class _Bounded(tuple):
    start = property(lambda self: _braze.get_item(self, 0))
    stop = property(lambda self: _braze.get_item(self, 1))
    step = property(lambda self: _braze.get_item(self, 2))


class slice(_Bounded):
    def __new__(cls, *bounds: Any) -> Any:
        count = _braze.length(bounds)
        if count == 3:
            return _braze.make_tuple(cls, bounds)
        if count == 2:
            return _braze.make_tuple(cls, bounds + (None,))
        if count == 1:
            return _braze.make_tuple(cls, (None, bounds[0], None))
        raise TypeError(f"slice expected 1 to 3 arguments, got {count}")

    def __eq__(self, other: Any) -> bool:
        return _braze.class_of(other) is slice and _bounds(self) == _bounds(other)

    def __repr__(self) -> str:
        return f"slice{_bounds(self)}"

    def indices(self, length: int, /) -> tuple[int, int, int]:
        start, stop, step = _bounds(self)
        step = 1 if step is None else _index(step)
        if step == 0:
            raise ValueError("slice step cannot be zero")
        lowest = _braze.select(step < 0, -1, 0)
        highest = length + lowest

        def resolve(bound: Any, forwards: int, backwards: int) -> int:
            if bound is None:
                return _braze.select(step < 0, backwards, forwards)
            bound = _index(bound)
            from_end = _braze.int_max(bound + length, lowest)
            return _braze.select(bound < 0, from_end, _braze.int_min(bound, highest))

        return resolve(start, lowest, highest), resolve(stop, highest, lowest), step


class range(_Bounded):
    def __new__(cls, *bounds: int) -> Any:
        count = _braze.length(bounds)
        if count == 1:
            return _braze.make_tuple(cls, (0, _index(bounds[0]), 1))
        if count != 2 and count != 3:
            raise TypeError(f"range expected 1 to 3 arguments, got {count}")
        step = _index(bounds[2]) if count == 3 else 1
        if step == 0:
            raise ValueError("range() arg 3 must not be zero")
        return _braze.make_tuple(cls, (_index(bounds[0]), _index(bounds[1]), step))

    def _length(self) -> int:
        """Wraps, so it is negative if the range has 2**63 items or more."""
        start, stop, step = _bounds(self)
        if _braze.known(step == 1):
            if _braze.known(start == 0) or _spans_safely(start, stop):
                return _braze.int_max(stop - start, 0)
            if _braze.known(start >= 0):
                return _braze.int_max(_braze.int_max(stop, start) - start, 0)
            return _braze.select(start < stop, stop - start, 0)
        if _is_small(start) and _is_small(stop) and _is_small(step):
            span = stop - start
            if _braze.known(step < 0):
                span, step = -span, -step
            return _braze.int_max((span + step - _braze.select(step > 0, 1, -1)) // step, 0)
        first = _braze.select(step < 0, stop + 1, start)
        last = _braze.select(step < 0, start, stop - 1)
        stride = _braze.int_max(_braze.int_max(step, -_braze.int_max(step, -_LARGEST)), 1)
        count = last // stride - first // stride + (last % stride >= first % stride)
        return _braze.select((step < 0) & (start > stop) | (step > 0) & (start < stop), count, 0)

    def __len__(self) -> int:
        """What a loop needs. `len` refuses a length that does not fit."""
        length = self._length()
        return length if _braze.known(length >= 0) else _braze.select(length < 0, _LARGEST, length)

    def __bool__(self) -> bool:
        return self.__len__() > 0

    def __getitem__(self, key: int | slice) -> Any:
        start, _, step = _bounds(self)
        length = self.__len__()
        if _braze.class_of(key) is slice:
            first, last, stride = key.indices(len(self))
            return range(start + first * step, start + last * step, step * stride)
        key = _index(key)
        if (key < -length) | (key >= length):
            raise IndexError("range object index out of range")
        return start + _braze.select(key < 0, key + self._length(), key) * step

    def __contains__(self, value: Any) -> bool:
        if not isinstance(value, int):
            return value in list(self)
        start, stop, step = _bounds(self)
        is_within = (step > 0) & (start <= value) & (value < stop)
        is_within |= (step < 0) & (stop < value) & (value <= start)
        return is_within & (value % step == start % step)

    def __reversed__(self) -> Any:
        start, _, step = _bounds(self)
        return range(start + (self.__len__() - 1) * step, start - step, -step)

    def __eq__(self, other: Any) -> bool:
        if _braze.class_of(other) is not range:
            return NotImplemented
        return len(self) == len(other) and list(self[:2]) == list(other[:2])

    def __repr__(self) -> str:
        start, stop, step = _bounds(self)
        return f"range({start}, {stop})" if step == 1 else f"range({start}, {stop}, {step})"
