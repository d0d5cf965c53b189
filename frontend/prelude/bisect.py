"""Python's `bisect`."""


def _search(precedes: Callable[[Any, Any], bool]) -> Callable[..., int]:
    def search(a: Any, x: Any, lo: int = 0, hi: int | None = None, *, key: Any = None) -> int:
        hi = len(a) if hi is None else hi
        while lo < hi:
            middle = (lo + hi) // 2
            if precedes(a[middle] if key is None else key(a[middle]), x):
                lo = middle + 1
            else:
                hi = middle
        return lo

    return search


bisect_left = _search(lambda item, x: item < x)
bisect = bisect_right = _search(lambda item, x: not x < item)
