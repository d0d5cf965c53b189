"""What `enumerate`, `zip` and `reversed` give when a `for` statement calls them on lists.

A view reads its lists as the loop goes, so it sees what the loop's body writes. It is a tuple of
its parts, which makes it immutable.
"""

import _braze

from .iteration_functions import _indexable, _require_one_length
from .iterator_types import _is_iterator


class _View(tuple):
    def _part(self, position: int) -> Any:
        return _braze.get_item(self, position)


class _Enumerated(_View):
    def __len__(self) -> int:
        return len(self._part(0))

    def __getitem__(self, position: int) -> tuple[int, Any]:
        return self._part(1) + position, self._part(0)[position]


class _Zipped(_View):
    def __len__(self) -> int:
        return min([len(self._part(i)) for i in range(_braze.length(self))])

    def __getitem__(self, position: int) -> tuple[Any, ...]:
        return tuple([self._part(i)[position] for i in range(_braze.length(self))])


class _Reversed(_View):
    def __len__(self) -> int:
        return self._part(1)

    def __getitem__(self, position: int) -> Any:
        return self._part(0)[self._part(1) - 1 - position]


def _call_for_loop(function: Callable[..., Any], named: dict[str, Any], *arguments: Any) -> Any:
    is_live = [(_braze.class_of(x) is list) | _braze.is_instance(x, _View) for x in arguments]
    if not _braze.known(any(is_live)) or any([_is_iterator(x) for x in arguments]):
        return function(*arguments, **named)
    if function is zip:
        return _zipped(*arguments, **named)
    if function is enumerate:
        return _enumerated(*arguments, **named)
    if function is reversed and len(arguments) == 1 and not named:
        return _braze.make_tuple(_Reversed, (arguments[0], len(arguments[0])))
    return function(*arguments, **named)


def _zipped(*iterables: Iterable[Any], strict: bool = False) -> _Zipped:
    columns = [x if _braze.is_instance(x, _View) else _indexable(x) for x in iterables]
    if strict:
        _require_one_length(columns)
    return _braze.make_tuple(_Zipped, columns)


def _enumerated(iterable: Iterable[Any], start: int = 0) -> _Enumerated:
    return _braze.make_tuple(_Enumerated, (iterable, start))
