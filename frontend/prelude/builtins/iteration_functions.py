"""The functions over iterables. Over sequences, `zip`, `enumerate` and `reversed` give lists."""

import _braze

from .iterator_types import _advancing, _is_iterator
from .object_model import _ABSENT, _call_special, _lookup
from .scalar_types import _index
from .sequence_types import _items


def _indexable(iterable: Iterable[Any]) -> Sequence[Any]:
    kind = _braze.class_of(iterable)
    if kind is list or kind is tuple or kind is range:
        return iterable
    return _items(iterable)


def len(container: Any, /) -> int:
    kind = _braze.class_of(container)
    if kind is tuple or kind is list:
        return _braze.length(container)
    if kind is range:
        length = container._length()
        if length < 0:
            raise OverflowError("the length of the range does not fit into an int")
        return length
    return _call_special(container, "__len__", "object of type '%s' has no len()")


def reversed(sequence: Any, /) -> Sequence[Any]:
    special = _lookup(_braze.class_of(sequence), "__reversed__")
    if special is not None:
        return special(sequence)
    return [sequence[i] for i in range(len(sequence) - 1, -1, -1)]


def enumerate(iterable: Iterable[Any], start: int = 0) -> Iterable[tuple[int, Any]]:
    if _is_iterator(iterable):
        return _enumerate_lazily(iterable, _index(start))
    pairs = []
    position = _index(start)
    for item in iterable:
        _braze.append(pairs, (position, item))
        position += 1
    return pairs


def _enumerate_lazily(iterator: Iterator[Any], position: int) -> Iterator[tuple[int, Any]]:
    for item in iterator:
        yield position, item
        position += 1


def zip(*iterables: Iterable[Any], strict: bool = False) -> Iterable[tuple[Any, ...]]:
    rows = _braze.zipped(iterables)
    if rows is not None:
        return rows
    if not strict and any([_is_iterator(iterable) for iterable in iterables]):
        return _zip_lazily(tuple([_advancing(iterable) for iterable in iterables]))
    columns = _braze.make_tuple(tuple, [_indexable(iterable) for iterable in iterables])
    if strict:
        _require_one_length(columns)
    count = len(columns[0])
    for column in columns:
        count = _braze.int_min(count, len(column))
    return [_braze.make_tuple(tuple, [column[i] for column in columns]) for i in range(count)]


def _require_one_length(columns: Sequence[Sequence[Any]]) -> None:
    for column in columns:
        if len(column) != len(columns[0]):
            raise ValueError(f"zip() arguments have lengths {len(columns[0])} and {len(column)}")


def _zip_lazily(iterators: tuple[Any, ...]) -> Iterator[tuple[Any, ...]]:
    while True:
        row = ()
        for iterator in iterators:
            if not iterator._advance():
                return
            row += (iterator._item,)
        yield row


def map(transform: Callable[..., Any], /, *iterables: Iterable[Any]) -> Iterator[Any]:
    for row in zip(*iterables):
        yield transform(*row)


def filter(predicate: Callable[[Any], Any] | None, iterable: Iterable[Any], /) -> Iterator[Any]:
    for item in iterable:
        if item if predicate is None else predicate(item):
            yield item


def sum(iterable: Iterable[Any], /, start: Any = 0) -> Any:
    for item in iterable:
        start = start + item
    return start


def any(iterable: Iterable[Any], /) -> bool:
    return _finds(iterable, True)


def all(iterable: Iterable[Any], /) -> bool:
    return not _finds(iterable, False)


def _finds(iterable: Iterable[Any], wanted: bool) -> bool:
    """An iterator must stop at once. A sequence makes one condition, and not a branch per item."""
    is_lazy = _is_iterator(iterable)
    found = False
    for item in iterable:
        found = found | (not not item if wanted else not item)
        if found if is_lazy else _braze.known(found):
            return True
    return found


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
