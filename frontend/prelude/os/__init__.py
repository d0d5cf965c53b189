"""The part of Python's `os` that touches no file.

Variables of the environment are read when the program is compiled.
"""

import _braze

name = "posix"
sep = "/"


class _Environment:
    def __init__(self) -> None:
        self._changed = {}

    def get(self, key: str, default: Any = None) -> Any:
        key = _braze.static(key)
        value = self._changed[key] if key in self._changed else _braze.runtime("os.getenv", key)
        return default if value is None else value

    def __getitem__(self, key: str) -> str:
        if key not in self:
            raise KeyError(key)
        return self.get(key)

    def __contains__(self, key: str) -> bool:
        return self.get(key) is not None

    def __setitem__(self, key: str, value: str) -> None:
        self._changed[key] = value

    def setdefault(self, key: str, default: str) -> str:
        self[key] = self.get(key, default)
        return self[key]


environ = _Environment()


class PathLike:
    def __class_getitem__(cls, key: Any) -> type:
        return cls


def getenv(key: str, default: Any = None) -> Any:
    return environ.get(key, default)
