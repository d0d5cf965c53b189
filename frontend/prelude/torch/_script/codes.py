"""Serialised code gives dtypes, layouts and memory formats as ints."""

from typing import Any

from _braze import as_operator, is_instance, static, unsupported

import torch

_DTYPES = """uint8 int8 int16 int32 int64 float16 float32 float64 complex32 complex64 complex128
    bool qint8 quint8 qint32 bfloat16""".split()
_CODES = {name: code for code, name in enumerate(_DTYPES)}
_FORMATS = "contiguous_format", "preserve_format", "channels_last", "channels_last_3d"

# There is one device, and nothing records gradients.
_IDLE = "device", "pin_memory", "requires_grad", "non_blocking"


def dtype_of_code(code: int | torch.dtype | None) -> torch.dtype | None:
    """Python gives `torch.ops.aten` the dtype itself."""
    return code if is_instance(code, torch.dtype) else _dtype_at(code)


@as_operator
def _dtype_at(code: int | None) -> torch.dtype | None:
    if code is None:
        return None
    if not 0 <= static(code) < len(_DTYPES):
        unsupported(f"the dtype with the code {code}")
    return getattr(torch, _DTYPES[code])


def code_of_dtype(kind: torch.dtype) -> int:
    return _CODES[str(kind).removeprefix("torch.")]


def format_of_code(code: int | torch.memory_format | None) -> torch.memory_format | None:
    return code if is_instance(code, torch.memory_format) else _format_at(code)


@as_operator
def _format_at(code: int | None) -> torch.memory_format | None:
    return None if code is None else getattr(torch, _FORMATS[static(code)])


def as_in_python(keywords: dict[str, Any]) -> dict[str, Any]:
    """The keyword arguments of an operator, as its Python function takes them."""
    result = {}
    for name, value in keywords.items():
        if name in _IDLE:
            continue
        if name in ("dtype", "out_dtype"):
            result[name] = dtype_of_code(value)
        elif name == "memory_format":
            result[name] = format_of_code(value)
        elif name not in ("layout", "names", "generator"):
            result[name] = value
        elif value is not None and not (name == "layout" and value == 0):
            unsupported(f"a tensor with a `{name}` of its own")
    return result
