"""The `torch` package. Its operators are in `torch._ops`, and load when they are first named."""

from collections.abc import Callable
from typing import Any

from _braze import dtype_named, exports_of, import_module, is_instance, unsupported

from torch import _ops, _support
from torch._tensor import Tensor
from torch._types import Size, device, dtype, finfo, iinfo, layout, memory_format

bool = dtype_named("bool")
uint8 = dtype_named("uint8")
int8 = dtype_named("int8")
int16 = short = dtype_named("int16")
int32 = int = dtype_named("int32")
int64 = long = dtype_named("int64")
float16 = half = dtype_named("float16")
bfloat16 = dtype_named("bfloat16")
float32 = float = dtype_named("float32")
float64 = double = dtype_named("float64")
complex64 = cfloat = dtype_named("complex64")
complex128 = cdouble = dtype_named("complex128")

contiguous_format = memory_format("contiguous_format")
preserve_format = memory_format("preserve_format")
channels_last = memory_format("channels_last")
channels_last_3d = memory_format("channels_last_3d")
strided = layout("strided")

pi = 3.141592653589793
e = 2.718281828459045
inf = 1e999
nan = inf * 0
newaxis = None


def is_tensor(obj: Any) -> Any:
    return is_instance(obj, Tensor)


def get_default_dtype() -> dtype:
    return float32


def get_default_device() -> device:
    return device("cpu")


def _assert(condition: Any, message: str) -> None:
    if not condition:
        raise AssertionError(message)


def _check_with(error_type: type, cond: Any, message: Callable[[], str] | None = None) -> None:
    if not cond:
        raise error_type(
            "Expected cond to be True, but got False" if message is None else message()
        )


def _check(cond: Any, message: Callable[[], str] | None = None) -> None:
    _check_with(RuntimeError, cond, message)


def _check_tensor_all_with(error_type: type, cond: Tensor, message: Any = None) -> None:
    _check_with(error_type, cond.all(), message)


def _check_is_size(i: Any, message: Callable[[], str] | None = None, *, max: Any = None) -> None:
    _check(i >= 0 and (max is None or i <= max), message)


def _neg_view(input: Tensor) -> Tensor:
    return input._neg_view()


def _call_with_out(function: Callable[..., Any], out: Any, args: Any, kwargs: Any) -> Any:
    return _support.derived.call_with_out(function, out, args, kwargs)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("torch.torch_version").__version__
    if name == "autocast":
        return import_module("torch.amp").autocast
    found = _ops.function_named(name)
    if found is None and not name.startswith("__"):
        found = getattr(import_module("torch.nn._aten"), name, None)
    if found is None:
        unsupported(f"torch.{name}", "AttributeError", exports_of("torch._ops"))
    return found
