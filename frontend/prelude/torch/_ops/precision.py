"""Questions about the `autocast` block that a call is in."""

from _braze import dtype_named

from torch import amp
from torch._types import dtype as DType


def is_autocast_enabled(device_type: str = "cuda") -> bool:
    return amp._innermost(device_type) != ""


def get_autocast_dtype(device_type: str) -> DType:
    default = "bfloat16" if device_type == "cpu" else "float16"
    return dtype_named(amp._innermost(device_type) or default)


def is_autocast_cpu_enabled() -> bool:
    return is_autocast_enabled("cpu")


def get_autocast_cpu_dtype() -> DType:
    return get_autocast_dtype("cpu")


def get_autocast_gpu_dtype() -> DType:
    return get_autocast_dtype("cuda")


def clear_autocast_cache() -> None:
    pass
