"""Python's `warnings`. They would go to standard error, which a program leaves empty."""

from contextlib import AbstractContextManager

import _braze


def warn(message: Any, category: type | None = None, stacklevel: int = 1, **options: Any) -> None:
    pass


def filterwarnings(action: str, *args: Any, **options: Any) -> None:
    if action == "error":
        _braze.unsupported("turning warnings into errors")


simplefilter = filterwarnings


class catch_warnings(AbstractContextManager):
    def __init__(self, *, record: bool = False, action: str = "ignore", **options: Any) -> None:
        if record:
            _braze.unsupported("recording warnings")
        filterwarnings(action)
