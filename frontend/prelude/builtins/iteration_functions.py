"""The functions over iterables. An iterator is a fresh list, from whose front `next` takes."""

import _braze

from .object_model import _ABSENT, _call_special, _lookup
from .scalar_types import _index
from .sequence_types import _items


class _Endless:
    """An iterator that no list could hold. It computes its items by position, in `_item_at`."""

    _taken = 0  # By `next`.

    def __next__(self) -> Any:
        self._taken += 1
        return self._item_at(self._taken - 1)

    def __len__(self) -> int:
        return (1 << 62) - 1

    def __getitem__(self, position: int) -> Any:
        # A generator over this runs eagerly, and would never stop.
        if position >= 1 << 24:
            _braze.unsupported("taking more than 2**24 items from an endless iterator")
        return self._item_at(self._taken + position)


def _indexable(iterable: Iterable[Any]) -> Sequence[Any]:
    kind = _braze.class_of(iterable)
    if kind is list or kind is tuple or kind is range or _braze.is_instance(iterable, _Endless):
        return iterable
    return _items(iterable)


def len(container: Any, /) -> int:
    kind = _braze.class_of(container)
    if kind is tuple or kind is list:
        return _braze.length(container)
    return _call_special(container, "__len__", "object of type '%s' has no len()")


def iter(iterable: Iterable[Any], /) -> Any:
    if _lookup(_braze.class_of(iterable), "__next__") is None:
        return _items(iterable)
    return iterable if _braze.is_instance(iterable, _Endless) else iterable.__iter__()


def next(iterator: Any, default: Any = _ABSENT, /) -> Any:
    if _braze.class_of(iterator) is list:
        if _braze.length(iterator) > 0:
            return iterator.pop(0)
        if default is _ABSENT:
            raise StopIteration
        return default
    if default is _ABSENT:
        return _call_special(iterator, "__next__", "'%s' object is not an iterator")
    try:
        return next(iterator)
    except StopIteration:
        return default


def reversed(sequence: Any, /) -> Sequence[Any]:
    special = _lookup(_braze.class_of(sequence), "__reversed__")
    if special is not None:
        return special(sequence)
    return [sequence[i] for i in range(len(sequence) - 1, -1, -1)]


def enumerate(iterable: Iterable[Any], start: int = 0) -> list[tuple[int, Any]]:
    if _braze.is_instance(iterable, _Endless):
        _braze.unsupported("enumerate() of an endless iterator")
    pairs = []
    position = _index(start)
    for item in iterable:
        _braze.append(pairs, (position, item))
        position += 1
    return pairs


def zip(*iterables: Iterable[Any], strict: bool = False) -> list[tuple[Any, ...]]:
    if not iterables:
        return []
    columns = _braze.make_tuple(tuple, [_indexable(iterable) for iterable in iterables])
    count = len(columns[0])
    for column in columns:
        if strict and len(column) != count:
            raise ValueError(f"zip() arguments have lengths {count} and {len(column)}")
        count = _braze.int_min(count, len(column))
    if all([_braze.is_instance(column, _Endless) for column in columns]):
        _braze.unsupported("zip() of endless iterators alone")
    return [_braze.make_tuple(tuple, [column[i] for column in columns]) for i in range(count)]


def map(transform: Callable[..., Any], first: Iterable[Any], /, *rest: Iterable[Any]) -> list[Any]:
    if rest or _braze.is_instance(first, _Endless):
        return [transform(*row) for row in zip(first, *rest)]
    return [transform(item) for item in first]


def filter(predicate: Callable[[Any], Any] | None, iterable: Iterable[Any], /) -> list[Any]:
    return [item for item in iterable if (item if predicate is None else predicate(item))]


def sum(iterable: Iterable[Any], /, start: Any = 0) -> Any:
    for item in iterable:
        start = start + item
    return start


def any(iterable: Iterable[Any], /) -> bool:
    found = False
    for item in iterable:
        found = found | (not not item)  # One condition, where `or` would branch on each item.
        if _braze.known(found):
            return True
    return found


def all(iterable: Iterable[Any], /) -> bool:
    holds = True
    for item in iterable:
        holds = holds & (not not item)
        if _braze.known(not holds):
            return False
    return holds


def min(*values: Any, key: Callable[[Any], Any] | None = None, default: Any = _ABSENT) -> Any:
    return _extreme(False, values, key, default)


def max(*values: Any, key: Callable[[Any], Any] | None = None, default: Any = _ABSENT) -> Any:
    return _extreme(True, values, key, default)


def _extreme(
    largest: bool, values: tuple[Any, ...], key: Callable[[Any], Any] | None, default: Any
) -> Any:
    if key is None and _braze.length(values) == 2:
        return _better(largest, values[0], values[1])
    items = _indexable(values[0]) if _braze.length(values) == 1 else values
    if len(items) == 0:
        if default is _ABSENT:
            raise ValueError(f"{'max' if largest else 'min'}() iterable argument is empty")
        return default
    best = items[0]
    if key is None:
        for i in range(1, len(items)):
            best = _better(largest, best, items[i])
        return best
    best_rank = key(best)
    for i in range(1, len(items)):
        rank = key(items[i])
        if rank > best_rank if largest else rank < best_rank:
            best, best_rank = items[i], rank
    return best


def _better(largest: bool, best: Any, rival: Any) -> Any:
    """Between numbers of one type, without a branch. A tie goes to `best`."""
    kind = _braze.class_of(best) if _braze.class_of(best) is _braze.class_of(rival) else None
    if kind is int:
        return _braze.int_max(best, rival) if largest else _braze.int_min(best, rival)
    wins = rival > best if largest else rival < best
    if kind is float:
        return _braze.select(wins, rival, best)
    return rival if wins else best


def sorted(
    iterable: Iterable[Any], /, *, key: Callable[[Any], Any] | None = None, reverse: bool = False
) -> list[Any]:
    items = _items(iterable)
    ranks = items if key is None else [key(item) for item in items]
    order = _items(range(len(items)))
    width = 1
    while width < len(items):
        order = _merge_runs(order, width, ranks, reverse)
        width *= 2
    return [items[position] for position in order]


def _merge_runs(order: list[int], width: int, ranks: list[Any], reverse: bool) -> list[int]:
    """Merges each pair of neighbouring runs of `width` positions. Ties keep their order."""
    merged = []
    for start in range(0, len(order), 2 * width):
        middle = _braze.int_min(start + width, len(order))
        end = _braze.int_min(middle + width, len(order))
        left, right = start, middle
        for _ in range(start, end):
            from_right = left == middle
            if (left < middle) & (right < end):
                a, b = ranks[order[left]], ranks[order[right]]
                from_right = not not (a < b if reverse else b < a)
            _braze.append(merged, order[_braze.select(from_right, right, left)])
            left += not from_right
            right += from_right
    return merged
