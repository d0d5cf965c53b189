"""Copies in another dtype or layout, and a tensor's facts and elements as Python values."""

from typing import Any

import _braze
from _braze import (
    Number,
    copy,
    dtype_of,
    is_instance,
    is_static,
    known,
    known_contiguous,
    offset_of,
    runtime,
    sizes_of,
    store,
    strided,
    strides_of,
    unsupported,
)

from torch import _support, _types
from torch._support.common import (
    Tensor,
    broadcast_into,
    converted,
    is_float,
    numel_of,
    operator,
    rank_of,
    same_sizes,
    sliced,
)
from torch._support.layouts import channels_last_order, is_channels_last
from torch._types import memory_format as MemoryFormat

# Up to this many elements are read one by one, so that the list's items keep a known type.
_LONGEST_STATIC_LIST = 64

_TYPE_NAMES = {
    "bool": "Bool",
    "uint8": "Byte",
    "int8": "Char",
    "int16": "Short",
    "int32": "Int",
    "int64": "Long",
    "float16": "Half",
    "bfloat16": "BFloat16",
    "float32": "Float",
    "float64": "Double",
    "complex64": "ComplexFloat",
    "complex128": "ComplexDouble",
}

# Layouts


def _order_of(format: MemoryFormat | None, rank: int) -> list[int] | None:
    """The dimensions from the outermost, or None to keep a tensor's own order."""
    if format is None or format.name == "preserve_format":
        return None
    if format.name == "contiguous_format":
        return list(range(rank))
    if rank != _rank_for(format):
        raise RuntimeError(f"{format} needs {_rank_for(format)} dimensions, but got {rank}")
    return channels_last_order(rank)


def _rank_for(format: MemoryFormat) -> int | None:
    return {"channels_last": 4, "channels_last_3d": 5}.get(format.name)


def _is_dense_in(x: Tensor, order: list[int]) -> bool:
    sizes, strides = sizes_of(x), strides_of(x)
    result, expected = True, 1
    for dim in reversed(order):
        result &= (sizes[dim] == 1) | (strides[dim] == expected)
        expected *= sizes[dim]
    return result | (expected == 0)


def _laid_out(x: Tensor, order: list[int]) -> Tensor:
    is_dense = _is_dense_in(x, order)
    if known(is_dense):
        return x
    result = copy(x, dtype_of(x), order)
    if known(not is_dense) or _braze.may_stand_for_view(result, x):
        return result
    return x if is_dense else result


@operator
def is_contiguous(input: Tensor, memory_format: MemoryFormat | None = None) -> bool:
    rank = rank_of(input)
    if memory_format is not None and _rank_for(memory_format) not in (None, rank):
        return False
    return _is_dense_in(input, _order_of(memory_format, rank) or list(range(rank)))


@operator
def contiguous(input: Tensor, memory_format: MemoryFormat | None = None) -> Tensor:
    if memory_format is None and known_contiguous(input):
        return input
    rank = rank_of(input)
    return _laid_out(input, _order_of(memory_format, rank) or list(range(rank)))


@operator
def clone(input: Tensor, *, memory_format: MemoryFormat | None = None) -> Tensor:
    return copy(input, dtype_of(input), _order_of(memory_format, rank_of(input)))


# Dtypes and devices


def _passes_for(x: Tensor, format: MemoryFormat) -> bool:
    """`to` asks only whether the channels are innermost, and not whether x is dense."""
    if is_channels_last(x):
        return format.name != "contiguous_format"
    is_settled = rank_of(x) not in (4, 5) or all([is_static(n) for n in strides_of(x)])
    return is_settled and format.name == "contiguous_format"


@operator
def _converted(x: Tensor, kind: _types.dtype, format: MemoryFormat | None) -> Tensor:
    if format is None:
        return converted(x, kind)
    order = _order_of(format, rank_of(x))
    if kind is not dtype_of(x):
        return copy(converted(x, kind), kind, order)
    return x if order is None or _passes_for(x, format) else _laid_out(x, order)


@operator
def to(
    input: Tensor,
    *args: Any,
    device: Any = None,
    dtype: _types.dtype | None = None,
    non_blocking: bool = False,
    copy: bool = False,
    memory_format: MemoryFormat | None = None,
) -> Tensor:
    flags = []
    for argument in args:
        if is_instance(argument, _types.dtype):
            dtype = argument
        elif is_instance(argument, Tensor):
            dtype = dtype_of(argument)
        elif is_instance(argument, bool):
            flags.append(argument)
    kind = dtype or dtype_of(input)
    if copy or len(flags) > 1 and flags[1]:
        return _braze.copy(converted(input, kind), kind, _order_of(memory_format, rank_of(input)))
    return _converted(input, kind, memory_format)


@operator
def type_as(input: Tensor, other: Tensor) -> Tensor:
    return converted(input, dtype_of(other))


@operator
def type(input: Tensor, dtype: Any = None, non_blocking: bool = False) -> Tensor | str:
    if dtype is None:
        return f"torch.{_TYPE_NAMES[dtype_of(input)._name]}Tensor"
    if not is_instance(dtype, str):
        return converted(input, dtype if is_instance(dtype, _types.dtype) else dtype.dtype)
    for name, title in _TYPE_NAMES.items():
        if dtype in (f"torch.{title}Tensor", f"torch.cuda.{title}Tensor"):
            return converted(input, _braze.dtype_named(name))
    unsupported(f"the tensor type {dtype}")


@operator
def cpu(input: Tensor, memory_format: MemoryFormat | None = None) -> Tensor:
    return _converted(input, dtype_of(input), memory_format)


@operator
def cuda(input: Tensor, device: Any = None, non_blocking: bool = False) -> Tensor:
    return input


# Overwriting


@operator
def copy_(input: Tensor, src: Tensor | Number, non_blocking: bool = False) -> Tensor:
    store(input, broadcast_into("copy_", converted(src, dtype_of(input)), sizes_of(input)))
    return input


@operator
def fill_(input: Tensor, value: Tensor | Number) -> Tensor:
    if is_instance(value, Tensor) and rank_of(value) > 0:
        raise RuntimeError(f"fill_: expected a 0-d value, but got shape {list(sizes_of(value))}")
    target = input
    for dim, stride in enumerate(strides_of(input)):
        if known(stride == 0):  # One value suits even elements that share their memory.
            target = sliced(target, dim, 0, min(sizes_of(input)[dim], 1))
    copy_(target, value)
    return input


@operator
def fill(input: Tensor, value: Tensor | Number) -> Tensor:
    return fill_(clone(input), value)


@operator
def zero_(input: Tensor) -> Tensor:
    return fill_(input, 0)


@operator
def fill_diagonal_(input: Tensor, fill_value: Number, wrap: bool = False) -> Tensor:
    sizes, strides = sizes_of(input), strides_of(input)
    if len(sizes) < 2 or len(sizes) > 2 and not same_sizes(sizes, sizes[:1] * len(sizes)):
        raise RuntimeError(f"fill_diagonal_: expected a matrix or a cube, but got {list(sizes)}")
    rows, columns = sizes[:2]
    # With `wrap`, the diagonal of a tall matrix starts again after one spare row.
    for first in range(0, rows, columns + 1) if wrap else (0,):
        start = offset_of(input) + first * strides[0]
        copy_(strided(input, (min(rows - first, columns),), (sum(strides),), start), fill_value)
    return input


# Python values


@operator
def numel(input: Tensor) -> int:
    return numel_of(input)


@operator
def storage_offset(input: Tensor) -> int:
    return _braze.place_of(input)


@operator
def element_size(input: Tensor) -> int:
    return dtype_of(input).itemsize


@operator
def is_floating_point(input: Tensor) -> bool:
    return is_float(dtype_of(input))


@operator
def is_complex(input: Tensor) -> bool:
    return dtype_of(input).is_complex


@operator
def is_signed(input: Tensor) -> bool:
    return dtype_of(input).is_signed


@operator
def item(input: Tensor) -> Number:
    count = numel_of(input)
    if count != 1:
        raise RuntimeError(f"a Tensor with {count} elements cannot be converted to Scalar")
    return _braze.item(input)


def _real_item(input: Tensor) -> Number:
    value = item(input)
    return _support.complex_views.real_number(value) if is_instance(value, complex) else value


@operator
def is_nonzero(input: Tensor) -> bool:
    count = numel_of(input)
    if count != 1:
        raise RuntimeError(f"Boolean value of Tensor with {count} values is ambiguous")
    return bool(_braze.item(input))


@operator
def tolist(input: Tensor) -> Any:
    if not sizes_of(input):
        return _braze.item(input)
    if known(numel_of(input) > _LONGEST_STATIC_LIST):
        return runtime("tensor.to_list", input)
    return [tolist(input[i]) for i in range(sizes_of(input)[0])]


nelement = numel
