"""`defaultdict`, `Counter` and `deque`."""

from collections.abc import Callable, Iterable, MutableSequence


class defaultdict(dict):
    def __init__(
        self, default_factory: Callable[[], Any] | None = None, /, *args: Any, **named: Any
    ) -> None:
        dict.__init__(self, *args, **named)
        self.default_factory = default_factory

    def __missing__(self, key: Any) -> Any:
        if self.default_factory is None:
            raise KeyError(key)
        self[key] = value = self.default_factory()
        return value

    def __repr__(self) -> str:
        return f"defaultdict({self.default_factory!r}, {dict.__repr__(self)})"

    def copy(self) -> Self:
        return type(self)(self.default_factory, self)


class Counter(dict):
    def __init__(self, source: Any = (), /, **named: int) -> None:
        self.update(source, **named)

    def __missing__(self, key: Any) -> int:
        return 0

    def __repr__(self) -> str:
        return f"Counter({dict(self.most_common()) if self else ''})"

    def __add__(self, other: Self) -> Self:
        return self._combine(other, lambda a, b: a + b)

    def __sub__(self, other: Self) -> Self:
        return self._combine(other, lambda a, b: a - b)

    def __or__(self, other: Self) -> Self:
        return self._combine(other, max)

    def __and__(self, other: Self) -> Self:
        return self._combine(other, min)

    def __eq__(self, other: Any) -> bool:
        if not isinstance(other, Counter):
            return dict.__eq__(self, other)
        return all([self[key] == other[key] for key in [*self, *other]])

    def __iadd__(self, other: Self) -> Self:
        return self._become(self + other)

    def __isub__(self, other: Self) -> Self:
        return self._become(self - other)

    def __ior__(self, other: Self) -> Self:
        return self._become(self | other)

    def __iand__(self, other: Self) -> Self:
        return self._become(self & other)

    def _become(self, counts: Self) -> Self:
        self.clear()
        self.update(counts)
        return self

    def _combine(self, other: Self, operation: Callable[[int, int], int]) -> Self:
        counts = {key: operation(self[key], other[key]) for key in [*self, *other]}
        return Counter({key: count for key, count in counts.items() if count > 0})

    def _add(self, source: Any, sign: int) -> None:
        counted = source.items() if isinstance(source, dict) else [(key, 1) for key in source]
        for key, count in counted:
            self[key] += sign * count

    def update(self, source: Any = (), /, **named: int) -> None:
        self._add(source, 1)
        self._add(named, 1)

    def subtract(self, source: Any = (), /, **named: int) -> None:
        self._add(source, -1)
        self._add(named, -1)

    def most_common(self, n: int | None = None) -> list[tuple[Any, int]]:
        return sorted(self.items(), key=lambda pair: pair[1], reverse=True)[:n]

    def elements(self) -> list[Any]:
        return [key for key, count in self.items() for _ in range(count)]

    def total(self) -> int:
        return sum(self.values())

    def copy(self) -> Self:
        return Counter(self)


class deque(MutableSequence):
    def __init__(self, iterable: Iterable[Any] = (), maxlen: int | None = None) -> None:
        self._items = []
        self.maxlen = maxlen
        self.extend(iterable)

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, position: int) -> Any:
        return self._items[position]

    def __setitem__(self, position: int, value: Any) -> None:
        self._items[position] = value

    def __delitem__(self, position: int) -> None:
        del self._items[position]

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, deque) and self._items == other._items

    def __repr__(self) -> str:
        limit = "" if self.maxlen is None else f", maxlen={self.maxlen}"
        return f"deque({self._items}{limit})"

    def _trim(self, position: int) -> None:
        if self.maxlen is not None and len(self._items) > self.maxlen:
            del self._items[position]

    def append(self, value: Any) -> None:
        self._items.append(value)
        self._trim(0)

    def appendleft(self, value: Any) -> None:
        self._items.insert(0, value)
        self._trim(-1)

    def extendleft(self, values: Iterable[Any]) -> None:
        for value in list(values):
            self.appendleft(value)

    def insert(self, position: int, value: Any) -> None:
        if len(self._items) == self.maxlen:
            raise IndexError("deque already at its maximum size")
        self._items.insert(position, value)

    def popleft(self) -> Any:
        return self._items.pop(0)

    def rotate(self, steps: int = 1) -> None:
        cut = -steps % max(len(self._items), 1)
        self._items[:] = self._items[cut:] + self._items[:cut]

    def reverse(self) -> None:
        self._items.reverse()

    def clear(self) -> None:
        self._items.clear()

    def copy(self) -> Self:
        return deque(self._items, self.maxlen)

    __copy__ = copy
