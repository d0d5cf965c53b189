"""Operators that reduce dimensions away, and the softmax, which divides by a reduction."""

from typing import Any

import _braze
from _braze import copy, dtype_of, is_instance, pointwise, reduce, sizes_of, static

from torch._ops.comparison import isnan, where
from torch._support.common import (
    Dims,
    Tensor,
    at_least_1d,
    boolean,
    broadcast_into,
    canonical_dim,
    canonical_dims,
    cast,
    compact,
    converted,
    floating,
    inf,
    int64,
    int_list,
    is_complex,
    is_inexact,
    is_sequence,
    named_result,
    operator,
    permuted,
    product,
    rank_of,
    refuse_bool,
    refuse_complex,
    require_float,
    require_inexact,
    reshaped,
    same_sizes,
    uint8,
    widened,
)
from torch._types import dtype as DType

_MaxResult = named_result("max", "values", "indices")
_MinResult = named_result("min", "values", "indices")
_MinMaxResult = named_result("aminmax", "min", "max")


def _reduced_dims(x: Tensor, dim: Dims) -> list[int]:
    """None, and an empty list too, stand for all dimensions."""
    dims = canonical_dims(None if is_sequence(dim) and not dim else dim, rank_of(x))
    return dims if rank_of(x) else []


def _count_of(x: Tensor, dims: list[int]) -> int:
    sizes = sizes_of(x)
    return product([sizes[d] for d in dims])


def _reduced(op: str, x: Tensor, dims: list[int], keepdim: bool) -> Tensor:
    sizes = sizes_of(x)
    if not dims:
        return reduce(op, x.unsqueeze(-1), 1)
    kept = [d for d in range(len(sizes)) if d not in dims]
    order = kept + [d for d in range(len(sizes)) if d in dims]
    result = reduce(op, permuted(x, order), len(dims))
    if not static(keepdim):
        return result
    return reshaped(result, [1 if d in dims else sizes[d] for d in range(len(sizes))])


def _extreme(op: str, x: Tensor, dim: Dims, keepdim: bool) -> Tensor:
    """A reduction that has no result for no elements."""
    dims = _reduced_dims(x, dim)
    if _count_of(x, dims) == 0:
        raise IndexError(f"{op}: cannot reduce an empty dimension of shape {list(sizes_of(x))}")
    return _reduced(op, x, dims, keepdim)


def _accumulated(x: Tensor, kind: DType | None) -> Tensor:
    """x in the dtype of its sums: integers add up as int64."""
    return converted(x, kind or (dtype_of(x) if is_inexact(dtype_of(x)) else int64))


# Sums and products


@operator
def sum(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DType | None = None
) -> Tensor:
    return _reduced("sum", _accumulated(input, dtype), _reduced_dims(input, dim), keepdim)


@operator
def prod(
    input: Tensor, dim: int | None = None, keepdim: bool = False, *, dtype: DType | None = None
) -> Tensor:
    return _reduced("prod", _accumulated(input, dtype), _reduced_dims(input, dim), keepdim)


@operator
def mean(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DType | None = None
) -> Tensor:
    x, dims = converted(input, dtype), _reduced_dims(input, dim)
    require_inexact("mean", x)
    total = _reduced("sum", widened(x), dims, keepdim)
    return cast(pointwise("div", total, _count_of(x, dims)), dtype_of(x))


@operator
def nansum(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DType | None = None
) -> Tensor:
    refuse_complex("nansum", input)
    return sum(where(isnan(input), False, input), dim, keepdim, dtype=dtype)


@operator
def nanmean(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DType | None = None
) -> Tensor:
    require_float("nanmean", input)
    return nansum(input, dim, keepdim, dtype=dtype) / sum(~isnan(input), dim, keepdim)


@operator
def count_nonzero(input: Tensor, dim: Dims = None) -> Tensor:
    return sum(cast(input, boolean), dim)


@operator
def sum_to_size(input: Tensor, *size: Any) -> Tensor:
    sizes = int_list(size)
    broadcast_into("sum_to_size", _braze.full(boolean, sizes, False), sizes_of(input))
    extra = rank_of(input) - len(sizes)
    dims = [d for d in range(rank_of(input)) if d < extra or static(sizes[d - extra] == 1)]
    return input if same_sizes(sizes_of(input), sizes) else reshaped(sum(input, dims), sizes)


@operator
def trace(input: Tensor) -> Tensor:
    if rank_of(input) != 2:
        raise RuntimeError(f"trace: expected a matrix, but got {rank_of(input)} dimensions")
    return sum(input.diagonal())


# Truth


def _truth(op: str, x: Tensor, dim: Dims, keepdim: bool) -> Tensor:
    dims = canonical_dims(dim, rank_of(x))
    result = _reduced(op, cast(x, boolean), dims if rank_of(x) else [], keepdim)
    return copy(result, uint8) if dtype_of(x) is uint8 else result


@operator
def all(input: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    return _truth("min", input, dim, keepdim)


@operator
def any(input: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    return _truth("max", input, dim, keepdim)


# Extremes


@operator
def amax(input: Tensor, dim: Dims = (), keepdim: bool = False) -> Tensor:
    return _extreme("max", input, dim, keepdim)


@operator
def amin(input: Tensor, dim: Dims = (), keepdim: bool = False) -> Tensor:
    return _extreme("min", input, dim, keepdim)


@operator
def aminmax(input: Tensor, *, dim: int | None = None, keepdim: bool = False) -> Any:
    return _MinMaxResult(amin(input, dim, keepdim), amax(input, dim, keepdim))


@operator
def argmax(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    refuse_bool("argmax", input)
    return _extreme("argmax", input, dim, keepdim)


@operator
def argmin(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    refuse_bool("argmin", input)
    return _extreme("argmin", input, dim, keepdim)


def _max_or_min(op: str, result: Any, x: Tensor, dim: Any, keepdim: bool) -> Any:
    if is_instance(dim, Tensor):
        return pointwise(op, x, dim)
    if dim is None:
        return _extreme(op, x, None, False)
    dim = canonical_dim(dim, rank_of(x))
    return result(_extreme(op, x, dim, keepdim), _extreme("arg" + op, x, dim, keepdim))


@operator
def max(input: Tensor, dim: Any = None, keepdim: bool = False, other: Tensor | None = None) -> Any:
    return _max_or_min("max", _MaxResult, input, dim if other is None else other, keepdim)


@operator
def min(input: Tensor, dim: Any = None, keepdim: bool = False, other: Tensor | None = None) -> Any:
    return _max_or_min("min", _MinResult, input, dim if other is None else other, keepdim)


# Exponentials


@operator(compute="float")
def logsumexp(input: Tensor, dim: Dims, keepdim: bool = False) -> Tensor:
    x, dims = floating(input), _reduced_dims(input, dim)
    peak = _reduced("max", x.real if is_complex(dtype_of(x)) else x, dims, True)
    peak = where(pointwise("abs", peak) == inf, 0.0, peak)
    total = _reduced("sum", pointwise("exp", x - peak), dims, keepdim)
    return pointwise("log", total) + reshaped(peak, sizes_of(total))


@operator
def softmax(input: Tensor, dim: int, dtype: DType | None = None) -> Tensor:
    input = converted(input, dtype)
    require_float("softmax", input)
    x, dims = widened(input), _reduced_dims(input, dim)
    powers = pointwise("exp", pointwise("sub", x, _reduced("max", x, dims, True)))
    # The sum is at least 1, so its reciprocal costs one rounding and cannot overflow.
    result = pointwise("mul", powers, pointwise("div", 1.0, _reduced("sum", powers, dims, True)))
    return compact(cast(result, dtype_of(input)))


@operator
def log_softmax(input: Tensor, dim: int, dtype: DType | None = None) -> Tensor:
    x = converted(input, dtype)
    require_float("log_softmax", x)
    result = _braze.log_softmax(at_least_1d(x), canonical_dim(dim, rank_of(x)))
    return result if rank_of(x) else reshaped(result, ())
