"""The part of Python's `sys` that does not depend on a process."""

from collections import namedtuple
from types import SimpleNamespace

import _braze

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


class _Modules:
    def __contains__(self, name: str) -> bool:
        return _braze.is_imported(name)

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            raise KeyError(name)
        return _braze.import_module(name)

    def get(self, name: str, default: Any = None, /) -> Any:
        return self[name] if name in self else default


modules = _Modules()
