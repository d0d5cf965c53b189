"""Braze's errors as Python's exceptions."""

import builtins
import functools
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple


class Place(NamedTuple):
    """A position in the user's source. Lines and columns count from 1, and 0 is unknown."""

    file: str
    line: int
    column: int
    text: str


class Error(Exception):
    """A fault in a program or its data. Each is also of the class that Python would raise.

    `places` has the innermost line of the user's source, and then its callers.
    """

    __module__ = "braze"

    type_name = ""
    places: Sequence[Place] = ()
    _excerpt = ""

    @property
    def message(self) -> str:
        return str(self.args[0]) if self.args else ""

    def __str__(self) -> str:
        return self.message + self._excerpt

    def __reduce__(self) -> tuple[Any, ...]:
        base = type(self).__bases__[-1] if type(self) is not UnsupportedError else type(self)
        return _new, (base, self.message), vars(self)


class UnsupportedError(Error, NotImplementedError):
    """A valid program or call that Braze does not support."""

    __module__ = "braze"


@functools.cache
def _joined_with(base: type) -> type[Error]:
    if issubclass(base, Error):
        return base
    if issubclass(Error, base):
        return Error
    return type(base.__name__, (Error, base), {"__module__": base.__module__})


def _new(base: type, message: str) -> Error:
    """Runs no constructor, whose parameters could be any."""
    cls = _joined_with(base)
    error = cls.__new__(cls, message)
    error.args = (message,)
    return error


def _class_named(name: str) -> type[BaseException]:
    if name == "LinAlgError" and "torch" in sys.modules:
        return sys.modules["torch"].linalg.LinAlgError  # type: ignore[no-any-return]
    found = getattr(builtins, name, None)
    return found if isinstance(found, type) and issubclass(found, Exception) else RuntimeError


def from_native(
    is_unsupported: bool,
    name: str,
    message: str,
    places: list[tuple[Any, ...]],
    report: str,
    users_class: type | None,
) -> Error:
    """`report` is what the command would print."""
    error = _new(UnsupportedError if is_unsupported else users_class or _class_named(name), message)
    error.type_name = name
    error.places = [Place(*place) for place in places]
    location, _, rest = report.partition("error: " + ": ".join(filter(None, (name, message))))
    if location:
        error._excerpt = f"\n{location.rstrip(': ')}{rest.rstrip()}"
    if isinstance(error, SyntaxError):
        error.msg = message
        if places:
            error.filename, error.lineno, error.offset, error.text = places[0]
    return error
