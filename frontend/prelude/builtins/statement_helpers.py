"""What the frontend and the specialiser call to carry out a piece of syntax."""

import _braze

from .object_model import _lookup
from .sequence_types import _same

_annotate = _braze.set_item  # `name: annotation` in a class


def _ellipsis() -> Any:
    return Ellipsis


def _extend(items: list[Any], iterable: Iterable[Any]) -> None:
    """`[*iterable]`."""
    for item in iterable:
        _braze.append(items, item)


def _is_sum(function: Any) -> bool:
    return function is sum


def _view_as_set(owner: Any, name: str) -> Any:
    """`owner.keys()` or `owner.items()`, as the operand of an operator of sets."""
    view = getattr(owner, name)()
    method = _lookup(_braze.class_of(owner), name)
    home = getattr(method, "__module__", "").partition(".")[0]
    if method is not _lookup(dict, name) and home not in ("collections", "torch"):
        return view
    if name == "items" and any([isinstance(value, (list, dict, set)) for _, value in view]):
        _braze.unsupported("comparing the items of a dict that holds lists, dicts or sets")
    return set(view)


def _matches_sequences(subject: Any) -> bool:
    """Whether a `case [...]` looks into it."""
    if isinstance(subject, (tuple, list, str)):
        return not isinstance(subject, str)
    return isinstance(subject, _braze.import_module("collections.abc").Sequence)


def _exit_with(manager: Any, exception: BaseException) -> bool:
    """Leaves a `with` by an exception. Gives whether the manager swallowed it."""
    return not not manager.__exit__(type(exception), exception, None)


def _iterates_over(iterable: Iterable[Any], wanted: Any) -> bool:
    """`in`, for what has no `__contains__`."""
    for item in iterable:
        if _same(item, wanted):
            return True
    return False
