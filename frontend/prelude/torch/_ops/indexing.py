"""Reading and writing the elements that a tensor of positions, or a mask, names."""

from collections.abc import Sequence
from typing import Any

import _braze
from _braze import Number, dtype_of, full, iota, is_instance, routine, sizes_of, store

from torch import _support
from torch._support import subscripts
from torch._support.common import (
    Tensor,
    along,
    at_least_1d,
    boolean,
    broadcast_into,
    canonical_dim,
    cast,
    compact,
    converted,
    int32,
    int64,
    is_complex,
    is_inexact,
    moved,
    numel_of,
    operator,
    rank_of,
    replaced,
    require_same_dtype,
    reshaped,
    same_sizes,
    sliced,
    tensor_of,
)
from torch._support.derived import on_a_copy

type Operand = Tensor | Number


def _positions(name: str, index: Tensor) -> Tensor:
    if dtype_of(index) is not int64 and dtype_of(index) is not int32:
        raise RuntimeError(f"{name}: expected int32 or int64 indices, but got {dtype_of(index)}")
    return cast(index, int64)


def _position_vector(name: str, index: Tensor) -> Tensor:
    if rank_of(index) > 1:
        raise IndexError(f"{name}: expected a vector of indices, but got shape {list(index.shape)}")
    return at_least_1d(_positions(name, index))


def _picked(x: Tensor, dim: int, index: Tensor) -> Tensor:
    """The slices of one dimension that a vector names, as a fresh contiguous tensor."""
    return compact(moved(_braze.gather(moved(x, dim, 0), (index,), False), 0, dim))


def _coordinates(name: str, x: Tensor, dim: int, index: Tensor) -> list[Tensor]:
    """Each element of `index` stands for its own place, moved along `dim` to its value."""
    sizes, limits = sizes_of(index), sizes_of(x)
    if len(sizes) != len(limits):
        raise RuntimeError(f"{name}: shapes {list(sizes)} and {list(limits)} differ in rank")
    for d in range(len(sizes)):
        if d != dim:
            if sizes[d] > limits[d]:
                raise RuntimeError(
                    f"{name}: the index {list(sizes)} exceeds the input {list(limits)} "
                    f"in dimension {d}"
                )
    own = [along(iota(size), d, len(sizes)) for d, size in enumerate(sizes)]
    return replaced(own, dim, _positions(name, index))


# Reading


@operator
def index_select(input: Tensor, dim: int, index: Tensor) -> Tensor:
    dim, index = canonical_dim(dim, rank_of(input)), _position_vector("index_select", index)
    result = _picked(at_least_1d(input), dim, index)
    return result if rank_of(input) else result.view(())


@operator
def gather(input: Tensor, dim: int, index: Tensor, *, sparse_grad: bool = False) -> Tensor:
    dim, x = canonical_dim(dim, rank_of(input)), at_least_1d(input)
    if _braze.known(numel_of(index) == 0):
        return full(dtype_of(x), sizes_of(index), 0)
    result = _braze.gather(x, _coordinates("gather", x, dim, at_least_1d(index)), False)
    return result if rank_of(index) else reshaped(result, ())


@operator
def take(input: Tensor, index: Tensor) -> Tensor:
    return _braze.gather(input.flatten(), (_positions("take", index),), True)


@operator
def take_along_dim(input: Tensor, indices: Tensor, dim: int | None = None) -> Tensor:
    if dim is None:
        return gather(input.flatten(), 0, indices.flatten())
    rank = rank_of(input)
    if rank_of(indices) != rank:
        raise RuntimeError(f"take_along_dim: got {rank} and {rank_of(indices)} dimensions")
    dim = canonical_dim(dim, rank)
    own = [along(iota(size), d, rank) for d, size in enumerate(sizes_of(input))]
    return _braze.gather(input, replaced(own, dim, _positions("take_along_dim", indices)), True)


@operator
def nonzero(input: Tensor, *, as_tuple: bool = False) -> Any:
    if not _braze.static(as_tuple):
        x = input != 0 if is_complex(dtype_of(input)) else input
        return routine("tensor.nonzero", int64, (None, rank_of(x)), x)
    return nonzero(at_least_1d(input)).unbind(1)


@operator
def argwhere(input: Tensor) -> Tensor:
    return nonzero(input)


def _require_mask(name: str, mask: Tensor) -> None:
    if dtype_of(mask) is not boolean:
        raise RuntimeError(f"{name}: expected a bool mask, but got {dtype_of(mask)}")


@operator
def masked_select(input: Tensor, mask: Tensor) -> Tensor:
    _require_mask("masked_select", mask)
    x, mask = _braze.broadcast(at_least_1d(input), mask)
    return x[mask]


# Writing single elements


@operator
def masked_scatter(input: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    _require_mask("masked_scatter", mask)
    require_same_dtype("masked_scatter", input, source)
    x, mask = _braze.broadcast(input, mask)
    result = _braze.copy(x, dtype_of(x), list(range(rank_of(x))))
    places = nonzero(mask.flatten())[:, 0]
    if numel_of(places) > numel_of(source):
        raise RuntimeError(f"masked_scatter: the mask takes more than {numel_of(source)} elements")
    values = sliced(source.flatten(), 0, 0, numel_of(places))
    _braze.scatter(result.view(-1), (places,), values, False, False)
    return result


@operator
def index_put_(
    input: Tensor, indices: Sequence[Tensor | None], values: Tensor, accumulate: bool = False
) -> Tensor:
    require_same_dtype("index_put", input, values)
    key = [slice(None) if index is None else index for index in indices]
    view, picks = subscripts.resolved(input, tuple(key))
    if picks:
        subscripts.put(view, picks, values, _braze.static(accumulate))
    else:
        subscripts.set_item(view, (), view + values if accumulate else values)
    return input


@operator
def put_(input: Tensor, index: Tensor, source: Tensor, accumulate: bool = False) -> Tensor:
    require_same_dtype("put", input, source)
    if numel_of(index) != numel_of(source):
        raise IndexError(f"put: got {numel_of(index)} indices, but {numel_of(source)} values")
    flat, places = input.flatten().clone(), _positions("put", index).flatten()
    _braze.scatter(flat, (places,), source.flatten(), True, _braze.static(accumulate))
    store(input, reshaped(flat, sizes_of(input)))
    return input


def _scattered_values(name: str, x: Tensor, index: Tensor, source: Operand) -> Tensor:
    """The part of the source that the index covers."""
    if not is_instance(source, Tensor):
        return broadcast_into(name, tensor_of(source, dtype_of(x)), sizes_of(index))
    require_same_dtype(name, x, source)
    source = at_least_1d(source)
    if rank_of(source) != rank_of(index):
        raise RuntimeError(f"{name}: the index and the source differ in rank")
    for dim, size in enumerate(sizes_of(index)):
        source = source.narrow(dim, 0, size)
    return source


def _scatter_by(name: str, x: Tensor, dim: int, index: Tensor, source: Operand, op: Any) -> None:
    """Writes, or combines by the reduction `op`."""
    dim, x, index = canonical_dim(dim, rank_of(x)), at_least_1d(x), at_least_1d(index)
    if _braze.known(numel_of(index) == 0):
        return
    places, values = _coordinates(name, x, dim, index), _scattered_values(name, x, index, source)
    if op is None or op == "sum":
        _braze.scatter(x, places, values, False, op == "sum")
        return
    # No primitive multiplies or compares as it writes.
    if ((index < 0) | (index >= x.size(dim))).any():
        raise IndexError(f"{name}: an index is out of bounds for size {x.size(dim)}")
    for d, size in enumerate(sizes_of(index)):
        x = x if d == dim else sliced(x, d, 0, size)
    x, index, values = [moved(t, dim, rank_of(t) - 1) for t in (x, index, values)]
    store(x, _support.segments.combined_into(x, index, values, "mul" if op == "prod" else op))


@operator
def scatter_(
    input: Tensor,
    dim: int,
    index: Tensor,
    src: Operand | None = None,
    *,
    value: Number | None = None,
    reduce: str | None = None,
) -> Tensor:
    if reduce not in (None, "add", "multiply"):
        raise RuntimeError(f"scatter: reduce must be 'add' or 'multiply', but got '{reduce}'")
    op = None if reduce is None else "sum" if reduce == "add" else "prod"
    _scatter_by("scatter", input, dim, index, value if src is None else src, op)
    return input


@operator
def scatter_add_(input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    _scatter_by("scatter_add", input, dim, index, src, "sum")
    return input


@operator
def scatter_reduce_(
    input: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str, *, include_self: bool = True
) -> Tensor:
    op = {"sum": "sum", "mean": "sum", "prod": "prod", "amax": "max", "amin": "min"}.get(reduce)
    if op is None:
        raise RuntimeError(f"scatter_reduce: there is no reduction '{reduce}'")
    if not include_self:  # Any of its own values is a fair start for an element's max or min.
        start = 0 if op == "sum" else 1 if op == "prod" else src
        _scatter_by("scatter_reduce", input, dim, index, start, None)
    _scatter_by("scatter_reduce", input, dim, index, src, op)
    if reduce == "mean":
        counts = full(int64, sizes_of(input), int(include_self))
        _scatter_by("scatter_reduce", counts, dim, index, 1, "sum")
        counts = counts.clamp(min=1)
        store(input, input / counts if is_inexact(dtype_of(input)) else input // counts)
    return input


# Writing slices


def _write_slices(name: str, x: Tensor, dim: int, index: Tensor, source: Tensor, add: bool) -> None:
    require_same_dtype(name, x, source)
    dim, index = canonical_dim(dim, rank_of(x)), _position_vector(name, index)
    x, source = at_least_1d(x), at_least_1d(source)
    expected = replaced(sizes_of(x), dim, numel_of(index))
    if not same_sizes(sizes_of(source), expected):
        raise RuntimeError(f"{name}: expected a source of {expected}, not {list(source.shape)}")
    _braze.scatter(moved(x, dim, 0), (index,), moved(source, dim, 0), False, add)


@operator
def index_add_(
    input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: Number = 1
) -> Tensor:
    if not _braze.known(alpha == 1):
        source = source * tensor_of(alpha, dtype_of(source))
    _write_slices("index_add", input, dim, index, source, True)
    return input


@operator
def index_copy_(input: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
    _write_slices("index_copy", input, dim, index, source, False)
    return input


@operator
def index_fill_(input: Tensor, dim: int, index: Tensor, value: Operand) -> Tensor:
    if is_instance(value, Tensor) and rank_of(value) > 0:
        raise RuntimeError(f"index_fill: expected a 0-d value, but got shape {list(value.shape)}")
    target = moved(at_least_1d(input), canonical_dim(dim, rank_of(input)), 0)
    index = _position_vector("index_fill", index)
    _braze.scatter(target, (index,), tensor_of(value, dtype_of(input)), True, False)
    return input


def _with_part(name: str, x: Tensor, part_of: Any, source: Tensor) -> Tensor:
    result = x.clone()
    part = part_of(result)
    if not same_sizes(sizes_of(part), sizes_of(source)):
        raise RuntimeError(f"{name}: expected {list(part.shape)}, but got {list(source.shape)}")
    store(part, converted(source, dtype_of(x)))
    return result


@operator
def select_scatter(input: Tensor, src: Tensor, dim: int, index: int) -> Tensor:
    return _with_part("select_scatter", input, lambda x: x.select(dim, index), src)


@operator
def slice_scatter(
    input: Tensor,
    src: Tensor,
    dim: int = 0,
    start: int | None = None,
    end: int | None = None,
    step: int = 1,
) -> Tensor:
    key = (*[slice(None)] * canonical_dim(dim, rank_of(input)), slice(start, end, step))
    return _with_part("slice_scatter", input, lambda x: x[key], src)


@operator
def diagonal_scatter(
    input: Tensor, src: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1
) -> Tensor:
    return _with_part("diagonal_scatter", input, lambda x: x.diagonal(offset, dim1, dim2), src)


index_put = on_a_copy(index_put_, keeps_layout=True)
put = on_a_copy(put_, keeps_layout=True)
scatter = on_a_copy(scatter_)
scatter_add = on_a_copy(scatter_add_)
scatter_reduce = on_a_copy(scatter_reduce_)
index_add = on_a_copy(index_add_)
index_copy = on_a_copy(index_copy_)
index_fill = on_a_copy(index_fill_, keeps_layout=True)
