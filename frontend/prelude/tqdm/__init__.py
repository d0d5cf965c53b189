"""Progress bars around loops. They would go to standard error, which a program leaves empty."""

import _braze


def tqdm[T](iterable: T | None = None, *args: Any, **options: Any) -> T:
    if iterable is None:
        _braze.unsupported("a progress bar that is updated by hand")
    return iterable


def trange(*bounds: int, **options: Any) -> range:
    return range(*bounds)
