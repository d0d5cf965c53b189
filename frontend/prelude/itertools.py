"""Python's `itertools`. What needs all of its input anyway gives a list."""

from builtins import _advancing


def count(start: Any = 0, step: Any = 1) -> Iterator[Any]:
    while True:
        yield start
        start = start + step


def cycle(iterable: Iterable[Any], /) -> Iterator[Any]:
    items = list(iterable)
    while items:
        yield from items


def repeat(object: Any, times: int | None = None) -> Iterator[Any]:
    return cycle((object,)) if times is None else iter([object] * times)


def chain(*iterables: Iterable[Any]) -> Iterator[Any]:
    return _flatten(iterables)


def _flatten(iterables: Iterable[Iterable[Any]], /) -> Iterator[Any]:
    for iterable in iterables:
        yield from iterable


chain.from_iterable = _flatten


def islice(iterable: Iterable[Any], /, *bounds: int | None) -> Iterator[Any]:
    for bound in bounds:
        if bound is not None and bound < 0:
            raise ValueError("Indices for islice() must be None or not negative")
    where = slice(*bounds)
    return _take(_advancing(iterable), where.start or 0, where.stop, where.step or 1)


def _take(items: Any, start: int, stop: int | None, step: int) -> Iterator[Any]:
    position = 0
    while (stop is None or position < stop) and items._advance():
        if position >= start and (position - start) % step == 0:
            yield items._item
        position += 1


def accumulate(iterable: Iterable[Any], func: Any = None, *, initial: Any = None) -> Iterator[Any]:
    items = _advancing(iterable)
    if initial is None and not items._advance():
        return
    total = items._item if initial is None else initial
    yield total
    for item in items:
        total = total + item if func is None else func(total, item)
        yield total


def pairwise(iterable: Iterable[Any], /) -> list[tuple[Any, Any]]:
    items = list(iterable)
    return zip(items, items[1:])


def batched(iterable: Iterable[Any], n: int) -> list[tuple[Any, ...]]:
    if n < 1:
        raise ValueError("n must be at least one")
    items = list(iterable)
    return [tuple(items[start : start + n]) for start in range(0, len(items), n)]


def zip_longest(*iterables: Iterable[Any], fillvalue: Any = None) -> list[tuple[Any, ...]]:
    columns = [list(iterable) for iterable in iterables]
    longest = max([len(column) for column in columns], default=0)
    return zip(*[column + [fillvalue] * (longest - len(column)) for column in columns])


def starmap(function: Callable[..., Any], iterable: Iterable[Any], /) -> Iterator[Any]:
    for args in iterable:
        yield function(*args)


def compress(data: Iterable[Any], selectors: Iterable[Any]) -> Iterator[Any]:
    for item, selected in zip(data, selectors):
        if selected:
            yield item


def filterfalse(predicate: Any, iterable: Iterable[Any], /) -> Iterator[Any]:
    return filter(lambda item: not (item if predicate is None else predicate(item)), iterable)


def takewhile(predicate: Callable[[Any], Any], iterable: Iterable[Any], /) -> Iterator[Any]:
    for item in iterable:
        if not predicate(item):
            return
        yield item


def dropwhile(predicate: Callable[[Any], Any], iterable: Iterable[Any], /) -> Iterator[Any]:
    is_dropping = True
    for item in iterable:
        is_dropping = is_dropping and bool(predicate(item))
        if not is_dropping:
            yield item


def groupby(iterable: Iterable[Any], key: Any = None) -> list[tuple[Any, list[Any]]]:
    groups = []
    for item in list(iterable):
        label = item if key is None else key(item)
        if not groups or groups[-1][0] != label:
            groups.append((label, []))
        groups[-1][1].append(item)
    return groups


def tee(iterable: Iterable[Any], n: int = 2, /) -> tuple[list[Any], ...]:
    items = list(iterable)
    return tuple([items.copy() for _ in range(n)])


def product(*iterables: Iterable[Any], repeat: int = 1) -> list[tuple[Any, ...]]:
    rows = [()]
    for pool in [list(iterable) for iterable in iterables] * repeat:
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
    items = list(iterable)
    return _selections(items, len(items) if r is None else r, lambda row, i: i not in row)


def combinations(iterable: Iterable[Any], r: int) -> list[tuple[Any, ...]]:
    items = list(iterable)
    # The upper bound leaves enough items to finish the row.
    return _selections(
        items, r, lambda row, i: (row[-1] if row else -1) < i <= len(items) - r + len(row)
    )


def combinations_with_replacement(iterable: Iterable[Any], r: int) -> list[tuple[Any, ...]]:
    return _selections(list(iterable), r, lambda row, i: not row or i >= row[-1])
