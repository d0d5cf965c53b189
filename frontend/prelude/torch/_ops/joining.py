"""Functions of several tensors that join or align them."""

from collections.abc import Sequence
from typing import Any

import _braze
from _braze import (
    broadcast,
    full,
    is_instance,
    is_static,
    join_list,
    known,
    make_tuple,
    result_type,
    sizes_of,
)

from torch._ops.views import unsqueeze
from torch._support.common import (
    Tensor,
    along,
    at_least_1d,
    broadcast_sizes,
    canonical_dim,
    cast,
    is_sequence,
    moved,
    operator,
    permuted,
    rank_of,
    replaced,
    require_same_dtype,
    require_sizes,
    same_sizes,
)
from torch._support.layouts import channels_last_order, is_channels_last
from torch._types import Size


def _require_tensors(name: str, tensors: Sequence[Tensor]) -> None:
    if not is_sequence(tensors):
        raise TypeError(f"{name}: expected a list of tensors, but got {type(tensors).__name__}")
    if not tensors:
        raise RuntimeError(f"{name}: expected a non-empty list of tensors")
    for part in tensors:
        if not is_instance(part, Tensor):
            if getattr(part, "is_quantized", False):
                _braze.unsupported(f"{name} of a quantised tensor")
            raise TypeError(f"{name}: expected tensors, but got {type(part).__name__}")


def _is_neutral(x: Tensor) -> bool:
    """PyTorch lets a tensor of the sizes [0] join tensors of any sizes."""
    return rank_of(x) == 1 and known(sizes_of(x)[0] == 0)


@operator
def cat(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    if is_instance(tensors, list) and not is_static(tensors):
        return join_list("tensor.cat", tensors, dim)
    _require_tensors("cat", tensors)
    kind = result_type(*tensors)
    rank = max([rank_of(x) for x in tensors])
    parts = []
    for x in tensors:
        if rank_of(x) == rank > 0:
            parts.append(cast(x, kind))
        elif rank_of(x) != 1 or sizes_of(x)[0] != 0:
            raise RuntimeError(f"cat: cannot join shape {list(sizes_of(x))} in {rank} dimensions")
    if rank == 1 and all([_is_neutral(x) for x in parts]):
        return full(kind, (0,), 0)
    dim, first = canonical_dim(dim, rank), sizes_of(parts[0])
    for x in parts[1:]:
        if not same_sizes(replaced(sizes_of(x), dim, first[dim]), first):
            raise RuntimeError(
                f"cat: sizes must match except in dimension {dim}, "
                f"but got shapes {list(first)} and {list(sizes_of(x))}"
            )
    if all([is_channels_last(x) for x in tensors]):
        order = channels_last_order(rank)
        pixels = _braze.cat([permuted(x, order) for x in parts], order.index(dim))
        return moved(pixels, rank - 1, 1)
    return _braze.cat(parts, dim)


@operator
def stack(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    if is_instance(tensors, list) and not is_static(tensors):
        return join_list("tensor.stack", tensors, dim)
    _require_tensors("stack", tensors)
    first = sizes_of(tensors[0])
    for x in tensors:
        if not same_sizes(sizes_of(x), first):
            raise RuntimeError(
                f"stack: expected equal sizes, but got {list(first)} and {list(sizes_of(x))}"
            )
    kind, dim = result_type(*tensors), canonical_dim(dim, len(first) + 1)
    if dim < len(first) and all([is_channels_last(x) for x in tensors]):
        return cat(tensors, dim).unflatten(dim, (len(tensors), first[dim]))
    return _braze.cat([unsqueeze(cast(x, kind), dim) for x in tensors], dim)


def _at_least_2d(x: Tensor) -> Tensor:
    return x if rank_of(x) >= 2 else unsqueeze(at_least_1d(x), 0)


def _at_least_3d(x: Tensor) -> Tensor:
    return x if rank_of(x) >= 3 else unsqueeze(_at_least_2d(x), 2)


def _unpacked(tensors: Sequence[Any]) -> Sequence[Tensor]:
    """The tensors of a call that may be spelled `f(a, b)` or `f([a, b])`."""
    return tensors[0] if len(tensors) == 1 and is_sequence(tensors[0]) else tensors


def _for_each(function: Any) -> Any:
    def of_several(*tensors: Any) -> Any:
        if len(tensors) == 1 and is_instance(tensors[0], Tensor):
            return function(tensors[0])
        return tuple([function(x) for x in _unpacked(tensors)])

    return operator(of_several)


atleast_1d = _for_each(at_least_1d)
atleast_2d = _for_each(_at_least_2d)
atleast_3d = _for_each(_at_least_3d)


@operator
def hstack(tensors: Sequence[Tensor]) -> Tensor:
    _require_tensors("hstack", tensors)
    return cat(atleast_1d(tensors), 0 if rank_of(tensors[0]) <= 1 else 1)


@operator
def vstack(tensors: Sequence[Tensor]) -> Tensor:
    return cat(atleast_2d(tensors), 0)


@operator
def dstack(tensors: Sequence[Tensor]) -> Tensor:
    return cat(atleast_3d(tensors), 2)


@operator
def column_stack(tensors: Sequence[Tensor]) -> Tensor:
    return cat([x if rank_of(x) > 1 else unsqueeze(at_least_1d(x), 1) for x in tensors], 1)


@operator
def block_diag(*tensors: Tensor) -> Tensor:
    if not tensors:
        return full(result_type(0.0), (1, 0), 0)
    blocks, kind = atleast_2d(tensors), result_type(*tensors)
    rows, before, width = [], 0, sum([x.size(1) for x in blocks])
    for x in blocks:
        if rank_of(x) > 2:
            raise RuntimeError(f"block_diag: expected matrices, but got shape {list(x.shape)}")
        rows.append(_braze.pad(cast(x, kind), (0, before), (0, width - before - x.size(1)), 0))
        before += x.size(1)
    return cat(rows)


# Aligning


@operator
def broadcast_tensors(*tensors: Tensor) -> tuple[Tensor, ...]:
    return broadcast(*_unpacked(tensors))


@operator
def broadcast_shapes(*shapes: Any) -> Size:
    sizes = []
    for shape in shapes:
        sizes = broadcast_sizes(sizes, shape if is_sequence(shape) else (shape,))
        require_sizes("broadcast_shapes", sizes)
    return make_tuple(Size, sizes)


@operator
def meshgrid(*tensors: Any, indexing: str | None = None) -> tuple[Tensor, ...]:
    tensors = _unpacked(tensors)
    _require_tensors("meshgrid", tensors)
    require_same_dtype("meshgrid", *tensors)
    if indexing not in (None, "ij", "xy"):
        raise RuntimeError(f"meshgrid: indexing must be 'ij' or 'xy', but got '{indexing}'")
    if any([rank_of(x) > 1 for x in tensors]):
        raise RuntimeError("meshgrid: expected tensors of at most 1 dimension")
    dims = list(range(len(tensors)))
    if indexing == "xy" and len(dims) > 1:
        dims[0], dims[1] = 1, 0
    return broadcast(*[along(at_least_1d(x), d, len(dims)) for x, d in zip(tensors, dims)])


@operator
def cartesian_prod(*tensors: Tensor) -> Tensor:
    if any([rank_of(x) != 1 for x in tensors]):
        raise RuntimeError("cartesian_prod: expected vectors")
    if len(tensors) == 1:
        return tensors[0]
    return stack(meshgrid(tensors), -1).flatten(0, -2)


concat = concatenate = cat
row_stack = vstack
