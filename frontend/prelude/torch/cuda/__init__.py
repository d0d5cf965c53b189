"""`torch.cuda`, as on a machine without it: the compiler, not the program, picks the device."""

from typing import Any


def is_available() -> bool:
    return False


def device_count() -> int:
    return 0


def _nothing_to_do(*args: Any, **kwargs: Any) -> None:
    pass


empty_cache = manual_seed = manual_seed_all = synchronize = _nothing_to_do


def is_current_stream_capturing() -> bool:
    return False
