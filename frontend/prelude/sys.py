"""The part of Python's `sys` that does not depend on a process."""

from collections import namedtuple
from types import SimpleNamespace

maxsize = 9223372036854775807
float_info = SimpleNamespace(
    max=1.7976931348623157e308, min=2.2250738585072014e-308, epsilon=2.220446049250313e-16
)
platform = "linux"
version_info = namedtuple("version_info", "major minor micro releaselevel serial")(
    3, 13, 0, "final", 0
)


class _Stream:
    def __init__(self, shown: bool) -> None:
        self._shown = shown

    def write(self, text: str) -> int:
        if self._shown:
            print(text, end="")
        return len(text)

    def flush(self) -> None:
        pass


stdout = _Stream(shown=True)
stderr = _Stream(shown=False)


def exit(status: Any = None, /) -> NoReturn:
    raise SystemExit(status)
