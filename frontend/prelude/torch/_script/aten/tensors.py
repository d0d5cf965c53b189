"""Sizes, views, conversions and indexing."""

import builtins
from collections.abc import Callable, Sequence
from typing import Any

from _braze import Number, is_instance, sizes_of, strides_of

import torch
from torch import Tensor
from torch._script.codes import code_of_dtype, dtype_of_code, format_of_code
from torch._script.language import bound_of
from torch._support import subscripts
from torch._support.common import canonical_dim, entry_at, operator, rank_of

type Indices = Sequence[Tensor | None]


@operator
def size(x: Tensor, dim: int | None = None) -> Any:
    return list(sizes_of(x)) if dim is None else entry_at(sizes_of(x), dim)


@operator
def stride(x: Tensor, dim: int | None = None) -> Any:
    return list(strides_of(x)) if dim is None else entry_at(strides_of(x), dim)


@operator
def dim(x: Any) -> int:
    return x.dim()


def len(x: Tensor) -> int:
    return builtins.len(x)


def requires_grad_(x: Tensor, requires_grad: bool = True) -> Tensor:
    return x


def internal_shape_as_tensor(x: Tensor) -> Tensor:
    return torch.tensor(x.shape, dtype=torch.int64)


# Views


@operator
def slice(
    x: Tensor, dim: int = 0, start: int | None = None, end: int | None = None, step: int = 1
) -> Tensor:
    whole = [builtins.slice(None)] * canonical_dim(dim, rank_of(x))
    return subscripts.get_item(x, (*whole, builtins.slice(start, bound_of(end), step)))


def view(x: Tensor, shape: Sequence[int] | int) -> Tensor:
    return x.view(dtype_of_code(shape) if is_instance(shape, int) else shape)


def _property(name: str) -> Callable[[Tensor], Tensor]:
    return lambda x: getattr(x, name)


numpy_T, matrix_H, mT, mH = map(_property, ("T", "H", "mT", "mH"))
alias = lift_fresh = detach_ = Tensor.detach
internal_unsafe_view = view
internal_conj = torch.conj


# Conversions


@operator
def to(x: Tensor, *args: Any, **keywords: Any) -> Tensor:
    """After a device or none, and a dtype, a tensor or none, come `non_blocking` and `copy`."""
    rest = list(args)
    if rest and (rest[0] is None or is_instance(rest[0], torch.device)):
        rest.pop(0)
    if rest and not is_instance(rest[0], bool):
        kind = rest.pop(0)
        keywords["dtype"] = kind.dtype if is_instance(kind, Tensor) else dtype_of_code(kind)
    if rest[1:]:
        keywords["copy"] = rest[1]
    if rest[2:]:
        keywords["memory_format"] = format_of_code(rest[2])
    return x.to(**keywords)


def internal_to_copy(
    x: Tensor, *, dtype: Any = None, memory_format: Any = None, **placement: Any
) -> Tensor:
    return x.to(dtype=dtype, memory_format=memory_format, copy=True)


def is_contiguous(x: Tensor, format: int | None = None, **keywords: Any) -> bool:
    return x.is_contiguous(keywords.get("memory_format") or format_of_code(format))


def quantize_per_tensor(x: Tensor, scale: Any, zero_point: Any, code: int) -> Any:
    return torch.quantize_per_tensor(x, scale, zero_point, dtype_of_code(code))


def quantize_per_tensor_dynamic(x: Tensor, code: int, reduce_range: bool) -> Any:
    return torch.quantize_per_tensor_dynamic(x, dtype_of_code(code), reduce_range)


def quantize_per_channel(x: Tensor, scales: Tensor, zeros: Tensor, axis: int, code: int) -> Any:
    return torch.quantize_per_channel(x, scales, zeros, axis, dtype_of_code(code))


def result_type(a: Tensor | Number, b: Tensor | Number) -> int:
    return code_of_dtype(torch.result_type(a, b))


def promote_types(a: int, b: int) -> int:
    return code_of_dtype(torch.promote_types(dtype_of_code(a), dtype_of_code(b)))


def can_cast(source: int, target: int) -> bool:
    return torch.can_cast(dtype_of_code(source), dtype_of_code(target))


# Indexing


def _key_of(indices: Indices) -> tuple[Any, ...]:
    return tuple([builtins.slice(None) if index is None else index for index in indices])


@operator
def index(x: Tensor, indices: Indices) -> Tensor:
    result = subscripts.get_item(x, _key_of(indices))
    # Unlike a subscript, it copies even if each index is a single number.
    is_view = all([index is None or rank_of(index) == 0 for index in indices])
    return result.clone() if is_view else result


@operator
def index_put_(
    x: Tensor, indices: Indices, values: Tensor, accumulate: bool = False, unsafe: bool = False
) -> Tensor:
    return x.index_put_(_key_of(indices), values, accumulate)


def index_put(x: Tensor, indices: Indices, values: Tensor, accumulate: bool = False) -> Tensor:
    return index_put_(x.clone(), indices, values, accumulate)


internal_index_put_impl_ = index_put_
