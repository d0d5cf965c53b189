"""Running totals and extremes along a dimension, and differences between neighbours."""

from collections.abc import Callable
from typing import Any

from _braze import dtype_of, from_parts, int_max, iota, pointwise, routine, sizes_of, static

from torch._ops.indexing import _picked
from torch._ops.joining import cat
from torch._ops.reductions import _accumulated
from torch._support.common import (
    Tensor,
    along,
    at_least_1d,
    boolean,
    canonical_dim,
    compact,
    dense,
    entry_at,
    is_complex,
    moved,
    named_result,
    operator,
    rank_of,
    refuse_complex,
    require_inexact,
    reshaped,
    sliced,
)
from torch._types import dtype as DType

_CumMaxResult = named_result("cummax", "values", "indices")
_CumMinResult = named_result("cummin", "values", "indices")


def _scan(op: str, x: Tensor, dim: int) -> Tensor:
    if op == "sum" and is_complex(dtype_of(x)):
        return from_parts(_scan(op, x.real, dim), _scan(op, x.imag, dim))
    dim, last = canonical_dim(dim, rank_of(x)), max(rank_of(x) - 1, 0)
    rows = compact(moved(x, dim, last))
    return compact(moved(routine("tensor.scan", dtype_of(x), sizes_of(rows), rows, op), last, dim))


@operator
def cumsum(input: Tensor, dim: int, *, dtype: DType | None = None) -> Tensor:
    return _scan("sum", _accumulated(input, dtype), dim)


@operator
def cumprod(input: Tensor, dim: int, *, dtype: DType | None = None) -> Tensor:
    return _scan("prod", _accumulated(input, dtype), dim)


def _strides_of_scan(length: int) -> list[int]:
    """1, 2, 4, ...: a scan that looks this far back in turn has seen all that came before."""
    return [1 << i for i in range(max(static(length) - 1, 0).bit_length())]


def _running_extreme(x: Tensor, dim: int, result: Callable[..., Any], is_max: bool) -> Any:
    """Of equal elements the last wins, and a NaN wins over any number."""
    refuse_complex("cummax" if is_max else "cummin", x)
    dim, values = canonical_dim(dim, rank_of(x)), at_least_1d(x)
    places = iota(values.size(dim))
    indices = along(places, dim, rank_of(values)).expand_as(values)
    for distance in _strides_of_scan(values.size(dim)):
        back = (places - distance).clamp(min=0)
        earlier = _picked(values, dim, back)
        stays = values.isnan() | (values >= earlier if is_max else values <= earlier)
        values = pointwise("where", stays, values, earlier)
        indices = pointwise("where", stays, indices, _picked(indices, dim, back))
    return result(reshaped(dense(values), sizes_of(x)), reshaped(dense(indices), sizes_of(x)))


@operator
def cummax(input: Tensor, dim: int) -> Any:
    return _running_extreme(input, dim, _CumMaxResult, True)


@operator
def cummin(input: Tensor, dim: int) -> Any:
    return _running_extreme(input, dim, _CumMinResult, False)


@operator(compute="float")
def logcumsumexp(input: Tensor, dim: int) -> Tensor:
    require_inexact("logcumsumexp", input)
    dim, totals = canonical_dim(dim, rank_of(input)), at_least_1d(input)
    size = totals.size(dim)
    for distance in _strides_of_scan(size):
        earlier, later = [sliced(totals, dim, start, size - distance) for start in (0, distance)]
        totals = cat([sliced(totals, dim, 0, distance), earlier.logaddexp(later)], dim)
    return reshaped(dense(totals), sizes_of(input))


def _neighbours(x: Tensor, dim: int) -> tuple[Tensor, Tensor]:
    """All but the last, and all but the first."""
    size = entry_at(sizes_of(x), dim)
    dim, length = canonical_dim(dim, rank_of(x)), int_max(size - 1, 0)
    return sliced(x, dim, 0, length), sliced(x, dim, size - length, length)


@operator
def diff(
    input: Tensor,
    n: int = 1,
    dim: int = -1,
    prepend: Tensor | None = None,
    append: Tensor | None = None,
) -> Tensor:
    if n < 0:
        raise RuntimeError(f"diff: the order must not be negative, but got {n}")
    entry_at(sizes_of(input), dim)
    if static(n) == 0:
        return input.clone()
    if prepend is not None or append is not None:
        input = cat([x for x in (prepend, input, append) if x is not None], dim)
    for _ in range(static(n)):
        earlier, later = _neighbours(input, dim)
        input = later ^ earlier if dtype_of(input) is boolean else later - earlier
    return input


def _trapezoids(y: Tensor, x: Tensor | None, dx: float, dim: int) -> Tensor:
    earlier, later = _neighbours(y, dim)
    if x is None:
        return (earlier + later) * (dx / 2)
    if rank_of(x) == 1:
        if x.size(0) != y.size(dim):
            raise RuntimeError(f"trapezoid: got {x.size(0)} points for {y.size(dim)} values")
        x = along(x, canonical_dim(dim, rank_of(y)), rank_of(y))
    x = x[(None,) * (rank_of(y) - rank_of(x))]
    return (earlier + later) * diff(x, 1, dim) / 2


@operator
def trapezoid(y: Tensor, x: Tensor | None = None, *, dx: float = 1, dim: int = -1) -> Tensor:
    return _trapezoids(y, x, dx, dim).sum(dim)


@operator
def cumulative_trapezoid(
    y: Tensor, x: Tensor | None = None, *, dx: float = 1, dim: int = -1
) -> Tensor:
    return cumsum(_trapezoids(y, x, dx, dim), dim)


trapz = trapezoid
