"""What the frontend and the specialiser call to carry out a piece of syntax."""

import _braze

from .sequence_types import _same

_annotate = _braze.set_item  # `name: annotation` in a class


def _ellipsis() -> Any:
    return Ellipsis


def _extend(items: list[Any], iterable: Iterable[Any]) -> None:
    """`[*iterable]`."""
    for item in iterable:
        _braze.append(items, item)


def _exit_with(manager: Any, exception: BaseException) -> bool:
    """Leaves a `with` by an exception. Gives whether the manager swallowed it."""
    return not not manager.__exit__(type(exception), exception, None)


def _iterates_over(iterable: Iterable[Any], wanted: Any) -> bool:
    """`in`, for what has no `__contains__`."""
    for item in iterable:
        if _same(item, wanted):
            return True
    return False
