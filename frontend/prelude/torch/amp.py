"""`torch.amp`. The blocks under way are a text, such as "/cpu bfloat16/", innermost last."""

from contextlib import ContextDecorator
from typing import Any

from _braze import casting, is_for_gpu, set_casting

import torch

_DEVICE_TYPES = "cpu cuda xpu mps hpu xla mtia maia ipu".split()


def _is_present(device_type: str) -> bool:
    """PyTorch ignores a block for a device that it lacks. "cpu" stands for the run's device."""
    return device_type == "cpu" or device_type == "cuda" and is_for_gpu


def _innermost(device_type: str) -> str:
    """The name of the dtype that operators on this device are cast to, if any."""
    return casting().rpartition("/")[2].partition(" ")[2] if _is_present(device_type) else ""


class autocast(ContextDecorator):
    _is_inert = True

    def __init__(
        self, device_type: str, dtype: Any = None, enabled: bool = True, cache_enabled: Any = None
    ) -> None:
        if not is_autocast_available(device_type):
            raise RuntimeError(f"autocast: there is no device type '{device_type}'")
        self.device, self._enabled = device_type, enabled
        self.fast_dtype = dtype or torch.get_autocast_dtype(device_type)

    def __enter__(self) -> "autocast":
        if _is_present(self.device):
            is_half = self.fast_dtype in (torch.bfloat16, torch.float16)
            casts = self._enabled and (is_half or self.device == "cuda")
            set_casting(casting() + (f"/{self.device} {self.fast_dtype._name}" if casts else "/"))
        return self

    def __exit__(self, *exception: Any) -> None:
        if _is_present(self.device):
            set_casting(casting().rpartition("/")[0])


def is_autocast_available(device_type: str) -> bool:
    return device_type in _DEVICE_TYPES


def custom_fwd(fwd: Any = None, *, device_type: str, cast_inputs: Any = None) -> Any:
    if fwd is None:
        return lambda fwd: custom_fwd(fwd, device_type=device_type, cast_inputs=cast_inputs)
    if cast_inputs is None:
        return fwd

    def uncast(*args: Any, **kwargs: Any) -> Any:
        if not _innermost(device_type):
            return fwd(*args, **kwargs)
        with autocast(device_type, enabled=False):
            return torch._support.casting.call_as(cast_inputs, fwd, args, kwargs)

    return uncast


def custom_bwd(bwd: Any = None, *, device_type: str) -> Any:
    return custom_fwd(bwd, device_type=device_type)
