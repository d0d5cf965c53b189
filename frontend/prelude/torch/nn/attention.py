"""The choice of an attention kernel, which programs may state and the compiler makes itself."""

from contextlib import nullcontext
from enum import Enum
from typing import Any


class SDPBackend(Enum):
    MATH = 0
    FLASH_ATTENTION = 1
    EFFICIENT_ATTENTION = 2
    CUDNN_ATTENTION = 3


def sdpa_kernel(backends: SDPBackend | list[SDPBackend], set_priority: bool = False) -> Any:
    return nullcontext()
