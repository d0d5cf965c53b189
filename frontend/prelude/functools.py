"""Python's `functools`."""

from builtins import _ABSENT

import _braze


class partial:
    def __init__(self, func: Callable[..., Any], /, *args: Any, **keywords: Any) -> None:
        self.func = func
        self.args = args
        self.keywords = keywords

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        return self.func(*self.args, *args, **{**self.keywords, **keywords})


def partialmethod(func: Callable[..., Any], /, *args: Any, **keywords: Any) -> Callable[..., Any]:
    return lambda self, /, *more, **named: func(self, *args, *more, **{**keywords, **named})


def reduce(function: Callable[[Any, Any], Any], iterable: Any, initial: Any = _ABSENT, /) -> Any:
    if initial is _ABSENT:
        iterable = list(iterable)
        if not iterable:
            raise TypeError("reduce() of empty iterable with no initial value")
        initial = iterable.pop(0)
    for item in iterable:
        initial = function(initial, item)
    return initial


def update_wrapper[F](wrapper: F, wrapped: Any, assigned: Any = None, updated: Any = None) -> F:
    if hasattr(wrapped, "__name__"):
        wrapper.__name__ = wrapped.__name__
    wrapper.__wrapped__ = wrapped
    return wrapper


def wraps(wrapped: Any, assigned: Any = None, updated: Any = None) -> Callable[[Any], Any]:
    return lambda wrapper: update_wrapper(wrapper, wrapped)


def lru_cache(maxsize: Any = 128, typed: bool = False) -> Callable[..., Any]:
    if callable(maxsize):
        return _cached(maxsize, 128, typed)
    return lambda target: _cached(target, maxsize, typed)


def cache(target: Callable[..., Any], /) -> Callable[..., Any]:
    return _cached(target, None, False)


def _cached(target: Callable[..., Any], maxsize: int | None, typed: bool) -> Callable[..., Any]:
    results = {}  # The least recently used comes first.

    def look_up(args: tuple[Any, ...], named: tuple[tuple[str, Any], ...]) -> Any:
        key = (args, named)
        if typed:
            key += tuple([type(value).__name__ for value in (*args, *dict(named).values())])
        result = results.pop(key) if key in results else target(*args, **dict(named))
        results[key] = result
        if maxsize is not None and len(results) > maxsize:
            del results[results.keys()[0]]
        return result

    def wrapper(*args: Any, **named: Any) -> Any:
        # For constant arguments the result is then a constant too, and no run-time state.
        return _braze.construct(look_up, args, tuple(named.items()))

    wrapper.cache_clear = results.clear
    return update_wrapper(wrapper, target)


class cached_property:
    def __init__(self, func: Callable[[Any], Any]) -> None:
        self.func = func

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        if instance is None:
            return self
        value = self.func(instance)
        # With no `__set__` here, the instance's own attribute hides this object from now on.
        _braze.set_attribute(instance, self.func.__name__, value)
        return value


class _ComparedBy:
    def __init__(self, compare: Callable[[Any, Any], int], value: Any) -> None:
        self.compare = compare
        self.value = value

    def __lt__(self, other: Self) -> bool:
        return self.compare(self.value, other.value) < 0


def cmp_to_key(compare: Callable[[Any, Any], int]) -> Callable[[Any], Any]:
    return partial(_ComparedBy, compare)
