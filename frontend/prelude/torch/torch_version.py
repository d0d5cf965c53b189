"""`torch.__version__`: text that compares as a version, so that 2.14 comes after 2.3."""

import operator
from collections.abc import Callable
from typing import Any

from packaging.version import Version


def _ordering(compare: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    def special(self: "TorchVersion", other: Any) -> bool:
        text = ".".join([str(part) for part in other]) if isinstance(other, tuple) else other
        return compare(Version(self), Version(text))

    return special


class TorchVersion:
    def __init__(self, text: str) -> None:
        self._text = text

    def __getattr__(self, name: str) -> Any:
        return getattr(self._text, name)

    def __getitem__(self, key: int | slice) -> str:
        return self._text[key]

    def __contains__(self, part: str) -> bool:
        return part in self._text

    def __str__(self) -> str:
        return self._text

    __eq__ = _ordering(operator.eq)
    __lt__ = _ordering(operator.lt)
    __le__ = _ordering(operator.le)
    __gt__ = _ordering(operator.gt)
    __ge__ = _ordering(operator.ge)


__version__ = TorchVersion("2.14.0")
