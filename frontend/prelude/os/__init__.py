"""The part of Python's `os` that touches no file.

A program starts with an empty environment, so that it means the same wherever it is compiled.
"""

name = "posix"
sep = "/"
environ = {}


class PathLike:
    def __class_getitem__(cls, key: Any) -> type:
        return cls


def getenv(key: str, default: Any = None) -> Any:
    return environ.get(key, default)
