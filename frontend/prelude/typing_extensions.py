"""The backports of `typing`."""

from typing import *


def deprecated(message: str, /, **options: Any) -> Callable[[Any], Any]:
    return lambda target: target
