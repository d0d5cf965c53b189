"""`torch.amp`. PyTorch turns it off for a device that is not available: all but the CPU."""

from contextlib import AbstractContextManager, ContextDecorator
from typing import Any

from _braze import unsupported

from torch.cuda.amp import custom_fwd as _custom_fwd


class autocast(AbstractContextManager, ContextDecorator):
    def __init__(
        self, device_type: str, dtype: Any = None, enabled: bool = True, cache_enabled: Any = None
    ) -> None:
        self._casts = enabled and device_type == "cpu"

    def __enter__(self) -> "autocast":
        if self._casts:
            unsupported("automatic mixed precision")
        return self


def custom_fwd(fwd: Any = None, *, device_type: str, cast_inputs: Any = None) -> Any:
    return _custom_fwd(fwd)


def custom_bwd(bwd: Any = None, *, device_type: str) -> Any:
    return _custom_fwd(bwd)
