"""`torch.cpu`."""

from typing import Any


def is_available() -> bool:
    return True


def synchronize(device: Any = None) -> None:
    pass
