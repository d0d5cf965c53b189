"""Operators that depend on the order of elements: sorts, ranks, searches and distinct values."""

from collections.abc import Callable
from typing import Any

from _braze import (
    Number,
    dtype_of,
    full,
    iota,
    pointwise,
    result_type,
    routine,
    scatter,
    sizes_of,
    static,
)

from torch._ops.indexing import _picked, gather, nonzero
from torch._ops.joining import cat
from torch._support.common import (
    Tensor,
    at_least_1d,
    canonical_dim,
    cast,
    compact,
    int32,
    int64,
    moved,
    named_result,
    nan,
    numel_of,
    operator,
    product,
    rank_of,
    refuse_bool,
    replaced,
    require_float,
    reshaped,
    same_sizes,
    tensor_of,
)
from torch._support.layouts import like_elementwise

_SortResult = named_result("sort", "values", "indices")
_TopResult = named_result("topk", "values", "indices")
_KthResult = named_result("kthvalue", "values", "indices")
_MedianResult = named_result("median", "values", "indices")
_ModeResult = named_result("mode", "values", "indices")


def _length_of(x: Tensor, dim: int) -> int:
    return sizes_of(at_least_1d(x))[canonical_dim(dim, rank_of(x))]


def _first_in_order(x: Tensor, dim: int, descending: bool, count: int) -> Tensor:
    """The positions of the first `count` elements along `dim`. Ties keep their order."""
    dim, last = canonical_dim(dim, rank_of(x)), rank_of(x) - 1
    if last < 0:
        return full(int64, (), 0)
    rows = compact(moved(x, dim, last))
    sizes = replaced(sizes_of(rows), last, count)
    order = routine("tensor.argsort", int64, sizes, rows, bool(descending), count)
    return compact(moved(order, last, dim))


@operator
def argsort(
    input: Tensor, dim: int = -1, descending: bool = False, *, stable: bool = False
) -> Tensor:
    return like_elementwise(_first_in_order(input, dim, descending, _length_of(input, dim)), input)


@operator
def sort(input: Tensor, dim: int = -1, descending: bool = False, *, stable: bool = False) -> Any:
    order = argsort(input, dim, descending)
    return _SortResult(like_elementwise(gather(input, dim, order), input), order)


@operator
def msort(input: Tensor) -> Tensor:
    return sort(input, 0).values


@operator
def topk(input: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> Any:
    refuse_bool("topk", input)
    if (k < 0) | (k > _length_of(input, dim)):
        raise RuntimeError(f"topk: k = {k} is out of range for {_length_of(input, dim)} elements")
    order = _first_in_order(input, dim, largest, k)
    return _TopResult(gather(input, dim, order), order)


# One element of each row


def _chosen(result: Any, x: Tensor, dim: int, index: Tensor, keepdim: bool) -> Any:
    """`index` has size 1 along `dim`."""
    pair = gather(x, dim, index), compact(index)
    return result(*pair) if static(keepdim) else result(*[part.squeeze(dim) for part in pair])


def _require_elements(name: str, x: Tensor, dim: int) -> None:
    if _length_of(x, dim) == 0:
        raise IndexError(f"{name}: dimension {dim} of shape {list(sizes_of(x))} is empty")


@operator
def kthvalue(input: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> Any:
    refuse_bool("kthvalue", input)
    if (k < 1) | (k > _length_of(input, dim)):
        raise RuntimeError(
            f"kthvalue: k = {k} is out of range for {_length_of(input, dim)} elements"
        )
    order = _first_in_order(input, dim, False, k)
    index = order.narrow(dim, k - 1, 1) if rank_of(input) else order
    return _chosen(_KthResult, input, dim, index, keepdim)


def _middle(x: Tensor, dim: int | None, keepdim: bool, skips_nan: bool) -> Any:
    refuse_bool("median", x)
    if dim is None:
        if numel_of(x) == 0:
            return full(dtype_of(x), (), nan)
        return _middle(x.flatten(), 0, False, skips_nan).values
    _require_elements("median", x, dim)
    numbers = (~x.isnan()).sum(dim, True)  # The NaNs are sorted to the end.
    rank = (numbers - 1).clamp(min=0) // 2
    if not skips_nan:
        rank = pointwise("where", numbers < _length_of(x, dim), numbers, rank)
    return _chosen(_MedianResult, x, dim, gather(argsort(x, dim), dim, rank), keepdim)


@operator
def median(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
    return _middle(input, dim, keepdim, False)


@operator
def nanmedian(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
    return _middle(input, dim, keepdim, True)


@operator
def mode(input: Tensor, dim: int = -1, keepdim: bool = False) -> Any:
    """The least of the most frequent values, at its last position."""
    _require_elements("mode", input, dim)
    dim = canonical_dim(dim, rank_of(input))
    if rank_of(input) == 0:
        return _ModeResult(input.clone(), full(int64, (), 0))
    values, order = sort(input.movedim(dim, -1))
    ends = searchsorted(values, values, right=True)
    commonest = (ends - searchsorted(values, values)).argmax(-1, True)
    index = gather(order, -1, gather(ends, -1, commonest) - 1)
    return _chosen(_ModeResult, input, dim, index.movedim(-1, dim), keepdim)


def _quantile(skips_nan: bool) -> Callable[..., Tensor]:
    def quantile(
        input: Tensor,
        q: Tensor | float,
        dim: int | None = None,
        keepdim: bool = False,
        *,
        interpolation: str = "linear",
    ) -> Tensor:
        require_float("quantile", input)
        q = tensor_of(q, dtype_of(input))
        if rank_of(q) > 1 or numel_of(input) == 0 or not ((q >= 0) & (q <= 1)).all():
            raise RuntimeError(
                "quantile: expected elements, and a number or a vector q from 0 to 1, "
                f"but got shapes {list(input.shape)} and {list(q.shape)}"
            )
        rows = input.flatten() if dim is None else at_least_1d(input).movedim(dim, -1)
        values, last = sort(rows).values, rows.size(-1) - 1  # The NaNs come last.
        if skips_nan:
            ranks = at_least_1d(q) * (last - values.isnan().sum(-1, True)).clamp(min=0)
        else:
            ranks = pointwise("where", values[..., -1:].isnan(), last, at_least_1d(q) * last)
        result = _value_at(values, ranks, interpolation).movedim(-1, 0)
        return reshaped(compact(result), [*sizes_of(q), *input.sum(dim, keepdim).shape])

    return operator(quantile)


quantile, nanquantile = _quantile(False), _quantile(True)


def _value_at(values: Tensor, ranks: Tensor, interpolation: str) -> Tensor:
    rounding = {"lower": "floor", "higher": "ceil", "nearest": "round"}.get(interpolation)
    if rounding is not None:
        return gather(values, -1, pointwise(rounding, ranks).long())
    if interpolation not in ("linear", "midpoint"):
        raise RuntimeError(f"quantile: there is no interpolation '{interpolation}'")
    weight = ranks.frac() if interpolation == "linear" else 0.5
    return _value_at(values, ranks, "lower").lerp(_value_at(values, ranks, "higher"), weight)


# Searching


@operator
def searchsorted(
    sorted_sequence: Tensor,
    input: Tensor | Number,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: Tensor | None = None,
) -> Tensor:
    if side not in (None, "left", "right") or side == "left" and right:
        raise RuntimeError(f"searchsorted: side='{side}' does not go with right={right}")
    if sorter is not None:
        if sorter.shape != sorted_sequence.shape:
            raise RuntimeError(
                f"searchsorted: a sorter of shape {list(sorter.shape)} does not fit "
                f"a sequence of shape {list(sorted_sequence.shape)}"
            )
        sorted_sequence = gather(sorted_sequence, -1, sorter)
    kind = result_type(sorted_sequence, input)
    rows, values = cast(sorted_sequence, kind), tensor_of(input, kind)
    if rank_of(rows) != 1:
        if rank_of(rows) == 0 or not same_sizes(sizes_of(rows)[:-1], sizes_of(values)[:-1]):
            raise RuntimeError(
                f"searchsorted: cannot search rows of shape {list(rows.shape)} "
                f"for values of shape {list(values.shape)}"
            )
    right = right | (side == "right")
    places = routine("tensor.searchsorted", int64, sizes_of(values), rows, values, right)
    return cast(places, int32 if static(out_int32) else int64)


@operator
def bucketize(
    input: Tensor | Number, boundaries: Tensor, *, out_int32: bool = False, right: bool = False
) -> Tensor:
    if rank_of(boundaries) != 1:
        raise RuntimeError(f"bucketize: expected a vector, but got shape {list(boundaries.shape)}")
    return searchsorted(boundaries, input, out_int32=out_int32, right=right)


@operator
def isin(
    elements: Tensor | Number,
    test_elements: Tensor | Number,
    *,
    assume_unique: bool = False,
    invert: bool = False,
) -> Tensor:
    refuse_bool("isin", elements)
    refuse_bool("isin", test_elements)
    kind = result_type(elements, test_elements)
    matches = tensor_of(elements, kind).unsqueeze(-1) == tensor_of(test_elements, kind).flatten()
    return matches.any(-1) ^ invert


# Distinct values


def _distinct(x: Tensor, dim: int | None, sorts: bool, inverse: bool, counts: bool) -> Any:
    """The first of each run of equal slices, then the run of each slice, then the runs' lengths."""
    source = x.flatten() if dim is None else x
    axis = canonical_dim(dim or 0, rank_of(source))
    length, slices = source.size(axis), moved(source, axis, 0)
    rows = slices.reshape(length, product(sizes_of(slices)[1:]))
    places = order = iota(length)
    if sorts:  # Stable sorts by each column, from the last, give the lexicographic order.
        for column in reversed(range(static(rows.size(1)))):
            order = order[argsort(rows[order, column])]
        rows = rows[order]
    is_first = (rows != rows[(places - 1).clamp(min=0)]).any(1).bool() | (places == 0)
    starts = nonzero(is_first)[:, 0]

    results = [_picked(source, axis, order[starts])]
    if static(inverse):
        runs = full(int64, (length,), 0)
        scatter(runs, (order,), is_first.cumsum(0) - 1, False, False)
        results.append(reshaped(runs, sizes_of(x)) if dim is None else runs)
    if static(counts):
        results.append(cat([starts, full(int64, (1,), length)]).diff())
    return results[0] if len(results) == 1 else tuple(results)


@operator
def unique(
    input: Tensor,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Any:
    return _distinct(input, dim, True, return_inverse, return_counts)


@operator
def unique_consecutive(
    input: Tensor, return_inverse: bool = False, return_counts: bool = False, dim: int | None = None
) -> Any:
    return _distinct(input, dim, False, return_inverse, return_counts)
