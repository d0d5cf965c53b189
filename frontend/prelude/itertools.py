"""Python's `itertools`. The finite iterators are lists."""

from builtins import _Endless, _indexable

import _braze


class count(_Endless):
    def __init__(self, start: Any = 0, step: Any = 1) -> None:
        self._start = start
        self._step = step

    def _item_at(self, position: int) -> Any:
        return self._start + position * self._step


class cycle(_Endless):
    def __new__(cls, iterable: Iterable[Any], /) -> Any:
        items = list(iterable)
        if not items:
            return []
        self = _braze.allocate(cls)
        self._items = items
        return self

    def _item_at(self, position: int) -> Any:
        return self._items[position % len(self._items)]


def repeat(object: Any, times: int | None = None) -> Iterable[Any]:
    return cycle((object,)) if times is None else [object] * times


def _finite(iterable: Iterable[Any]) -> list[Any]:
    if isinstance(iterable, _Endless):
        _braze.unsupported("an endless iterator in this function of itertools")
    return list(iterable)


def chain(*iterables: Iterable[Any]) -> list[Any]:
    return _flatten(iterables)


def _flatten(iterables: Iterable[Iterable[Any]], /) -> list[Any]:
    return [item for iterable in _finite(iterables) for item in _finite(iterable)]


chain.from_iterable = _flatten


def islice(iterable: Iterable[Any], /, *bounds: int | None) -> list[Any]:
    for bound in bounds:
        if bound is not None and bound < 0:
            raise ValueError("Indices for islice() must be None or not negative")
    where = slice(*bounds)
    items = _finite(iterable) if where.stop is None else _indexable(iterable)
    return [items[i] for i in range(*where.indices(len(items)))]


def accumulate(iterable: Iterable[Any], func: Any = None, *, initial: Any = None) -> list[Any]:
    totals = _finite(iterable) if initial is None else [initial, *_finite(iterable)]
    for i in range(1, len(totals)):
        totals[i] = totals[i - 1] + totals[i] if func is None else func(totals[i - 1], totals[i])
    return totals


def pairwise(iterable: Iterable[Any], /) -> list[tuple[Any, Any]]:
    items = _finite(iterable)
    return zip(items, items[1:])


def batched(iterable: Iterable[Any], n: int) -> list[tuple[Any, ...]]:
    if n < 1:
        raise ValueError("n must be at least one")
    items = _finite(iterable)
    return [tuple(items[start : start + n]) for start in range(0, len(items), n)]


def zip_longest(*iterables: Iterable[Any], fillvalue: Any = None) -> list[tuple[Any, ...]]:
    columns = [_finite(iterable) for iterable in iterables]
    longest = max([len(column) for column in columns], default=0)
    return zip(*[column + [fillvalue] * (longest - len(column)) for column in columns])


def starmap(function: Callable[..., Any], iterable: Iterable[Any], /) -> list[Any]:
    return [function(*args) for args in _finite(iterable)]


def compress(data: Iterable[Any], selectors: Iterable[Any]) -> list[Any]:
    return [item for item, selected in zip(data, selectors) if selected]


def filterfalse(predicate: Any, iterable: Iterable[Any], /) -> list[Any]:
    test = bool if predicate is None else predicate
    return [item for item in _finite(iterable) if not test(item)]


def takewhile(predicate: Callable[[Any], Any], iterable: Iterable[Any], /) -> list[Any]:
    taken = []
    for item in iterable:
        if not predicate(item):
            break
        taken.append(item)
    return taken


def dropwhile(predicate: Callable[[Any], Any], iterable: Iterable[Any], /) -> list[Any]:
    items = _finite(iterable)
    return items[len(takewhile(predicate, items)) :]


def groupby(iterable: Iterable[Any], key: Any = None) -> list[tuple[Any, list[Any]]]:
    groups = []
    for item in _finite(iterable):
        label = item if key is None else key(item)
        if not groups or groups[-1][0] != label:
            groups.append((label, []))
        groups[-1][1].append(item)
    return groups


def tee(iterable: Iterable[Any], n: int = 2, /) -> tuple[list[Any], ...]:
    items = _finite(iterable)
    return tuple([items.copy() for _ in range(n)])


def product(*iterables: Iterable[Any], repeat: int = 1) -> list[tuple[Any, ...]]:
    rows = [()]
    for pool in [_finite(iterable) for iterable in iterables] * repeat:
        rows = [row + (item,) for row in rows for item in pool]
    return rows


def _selections(
    items: list[Any], length: int, may_follow: Callable[[tuple[int, ...], int], bool]
) -> list[tuple[Any, ...]]:
    """The tuples of `length` items in which each position may follow those before it."""
    if length < 0:
        raise ValueError("r must be non-negative")
    rows = [()]
    for _ in range(length):
        rows = [row + (i,) for row in rows for i in range(len(items)) if may_follow(row, i)]
    return [tuple([items[i] for i in row]) for row in rows]


def permutations(iterable: Iterable[Any], r: int | None = None) -> list[tuple[Any, ...]]:
    items = _finite(iterable)
    return _selections(items, len(items) if r is None else r, lambda row, i: i not in row)


def combinations(iterable: Iterable[Any], r: int) -> list[tuple[Any, ...]]:
    items = _finite(iterable)
    # The upper bound leaves enough items to finish the row.
    return _selections(
        items, r, lambda row, i: (row[-1] if row else -1) < i <= len(items) - r + len(row)
    )


def combinations_with_replacement(iterable: Iterable[Any], r: int) -> list[tuple[Any, ...]]:
    return _selections(_finite(iterable), r, lambda row, i: not row or i >= row[-1])
