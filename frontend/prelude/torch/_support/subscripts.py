"""`x[key]` and `x[key] = value`.

Ints, slices, None and Ellipsis make a view. Tensors, lists and bools then pick elements of it.
"""

from collections.abc import Sequence
from typing import Any

from _braze import (
    Number,
    broadcast,
    class_of,
    dtype_of,
    full,
    gather,
    is_instance,
    known,
    known_contiguous,
    offset_of,
    pointwise,
    same_storage,
    scatter,
    select,
    signs_of,
    sizes_of,
    store,
    strided,
    strides_of,
)

from torch import _ops
from torch._ops.views import _position, _span
from torch._support.common import (
    Tensor,
    as_int,
    boolean,
    broadcast_into,
    cast,
    compact,
    converted,
    int32,
    int64,
    is_float,
    is_inexact,
    is_sequence,
    numel_of,
    permuted,
    rank_of,
    same_sizes,
    tensor_of,
    uint8,
)
from torch._support.layouts import like_elementwise

# A mask or a tensor of positions, and the first dimension that it applies to.
type Pick = tuple[int, Tensor]


def get_item(x: Tensor, key: Any) -> Tensor:
    view, picks = resolved(x, key)
    if not picks:
        return view
    view, indices, place = arranged(view, picks)
    result = gather(view, indices, True)
    order = placed(rank_of(indices[0]), place, rank_of(result))
    if known_contiguous(x) and rank_of(indices[0]) == 1:
        return compact(permuted(result, order))
    operands = [permuted(operand, order) for operand in spread(view, indices)]
    return like_elementwise(permuted(result, order), *operands)


def set_item(x: Tensor, key: Any, value: Tensor | Number) -> None:
    if not (
        is_instance(value, Tensor)
        or is_instance(value, int)
        or is_instance(value, float)
        or is_instance(value, complex)
    ):
        raise TypeError(f"can't assign a {class_of(value).__name__} to a tensor")
    view, picks = resolved(x, key)
    if picks:
        if is_instance(value, Tensor) and known(numel_of(value) == 1):
            value = converted(value, dtype_of(x))
        put(view, picks, value, False)
    elif not (is_instance(value, Tensor) and is_same_view(view, value)):  # As after `x[i] += y`.
        store(view, fitted(converted(value, dtype_of(x)), sizes_of(view)))


def put(x: Tensor, picks: list[Pick], value: Tensor | Number, accumulate: bool) -> None:
    if is_instance(value, Tensor) and dtype_of(value) is not dtype_of(x):
        raise RuntimeError(f"cannot put values of {dtype_of(value)} into a tensor of {dtype_of(x)}")
    value = tensor_of(value, dtype_of(x))
    dim, mask = picks[0]
    if len(picks) == 1 and is_mask(mask) and known(numel_of(value) == 1) and not accumulate:
        trailing = rank_of(x) - dim - rank_of(mask)
        mask = get_item(mask, (..., *[None] * trailing))
        store(x, pointwise("where", mask, fitted(value, ()), x))
        return
    view, indices, place = arranged(x, picks)
    count = rank_of(indices[0])
    sizes = [*sizes_of(indices[0]), *sizes_of(view)[len(indices) :]]
    order = placed(count, place, len(sizes))
    source = fitted(value, [sizes[d] for d in order])
    source = permuted(source, [order.index(d) for d in range(len(order))])
    scatter(view, indices, source, True, accumulate)


def is_same_view(a: Tensor, b: Tensor) -> bool:
    is_alike = same_storage(a, b) and dtype_of(a) is dtype_of(b) and signs_of(a) == signs_of(b)
    return is_alike and known(
        same_sizes(
            [offset_of(a), *sizes_of(a), *strides_of(a)],
            [offset_of(b), *sizes_of(b), *strides_of(b)],
        )
    )


def fitted(value: Tensor, sizes: Sequence[int]) -> Tensor:
    """An assigned value is broadcast, and may have further leading dimensions of size 1."""
    extra = rank_of(value) - len(sizes)
    if extra > 0 and same_sizes(sizes_of(value)[:extra], [1] * extra):
        value = permuted(value, range(extra, rank_of(value)))
    return broadcast_into("assignment", value, sizes)


# The view


def resolved(x: Tensor, key: Any) -> tuple[Tensor, list[Pick]]:
    """The view that a key's plain parts make, and what its other parts pick from that view."""
    parts = [normalized(part) for part in parts_of(key)]
    own_sizes, own_strides, offset = sizes_of(x), strides_of(x), offset_of(x)
    spare = len(own_sizes)
    for part in parts:
        spare -= dims_taken_by(part)
    if spare < 0:
        raise IndexError(f"too many indices for tensor of dimension {len(own_sizes)}")

    sizes, strides, picks, dim = [], [], [], 0
    for part in parts:
        cls = class_of(part)
        if cls is int:
            offset += _position(part, own_sizes[dim], dim) * own_strides[dim]
            dim += 1
        elif cls is slice:
            step = 1 if part.step is None else as_int(part.step)
            first, length = _span(bound(part.start), bound(part.stop), step, own_sizes[dim])
            offset += first * own_strides[dim]
            sizes.append(length)
            # A step that is never taken may be too large for a stride.
            strides.append(own_strides[dim] * select((step > 1 << 24) & (length <= 1), 1, step))
            dim += 1
        elif part is None or cls is bool:
            if cls is bool:
                picks.append((len(sizes), full(int64, (int(part),), 0)))
            sizes.append(1)
            strides.append(own_sizes[dim] * own_strides[dim] if dim < len(own_sizes) else 1)
        else:
            if part is ...:
                end, spare = dim + spare, 0
            else:
                end = dim + dims_taken_by(part)
                require_fitting_mask(part, own_sizes[dim:end])
                picks.append((len(sizes), part))
            sizes.extend(own_sizes[dim:end])
            strides.extend(own_strides[dim:end])
            dim = end
    return strided(x, [*sizes, *own_sizes[dim:]], [*strides, *own_strides[dim:]], offset), picks


def parts_of(key: Any) -> Sequence[Any]:
    if is_instance(key, tuple):
        return key
    # As in old NumPy, a short list of anything but numbers stands for a tuple.
    if is_instance(key, list) and len(key) < 32:
        for part in key:
            if not (is_instance(part, int) or is_instance(part, float)):
                return key
    return (key,)


def normalized(part: Any) -> Any:
    """An int, a bool, a slice, None, Ellipsis, or a tensor of int64s or bools with dimensions."""
    cls = class_of(part)
    if cls is slice or cls is int or cls is bool or part is None or part is ...:
        return part
    if is_sequence(part) or cls is range:
        part = _ops.creation.tensor(part)
        part = cast(part, int64) if is_float(dtype_of(part)) else part
    elif cls.__name__ == "ndarray":  # Asked by name, so that NumPy need not load.
        part = part._tensor
    elif is_instance(part, int):
        return int(part)
    elif not is_instance(part, Tensor):
        raise IndexError(
            "only integers, slices (`:`), ellipsis (`...`), None and long or bool tensors "
            f"are valid indices (got {cls.__name__})"
        )
    if rank_of(part) == 0 and not is_inexact(dtype_of(part)):
        return bool(part) if dtype_of(part) in (boolean, uint8) else int(part)
    return index_tensor(part)


def index_tensor(index: Tensor) -> Tensor:
    kind = dtype_of(index)
    if kind is int64 or kind is int32:
        return cast(index, int64)
    if kind is boolean or kind is uint8:
        return cast(index, boolean)
    raise IndexError(f"tensors used as indices must be long, int, byte or bool, but got {kind}")


def bound(value: Any) -> int | None:
    return value if value is None or class_of(value) is int else as_int(value)


def is_mask(index: Tensor) -> bool:
    return dtype_of(index) is boolean


def dims_taken_by(part: Any) -> int:
    if is_instance(part, Tensor):
        return rank_of(part) if is_mask(part) else 1
    return 0 if part is None or part is ... or class_of(part) is bool else 1


def require_fitting_mask(index: Tensor, sizes: Sequence[int]) -> None:
    if is_mask(index):
        if not same_sizes(sizes_of(index), sizes):
            raise IndexError(
                f"the shape of the mask {list(sizes_of(index))} does not match "
                f"the shape of the indexed dimensions {list(sizes)}"
            )


# The picked elements


def arranged(x: Tensor, picks: list[Pick]) -> tuple[Tensor, Sequence[Tensor], int]:
    """x with the picked dimensions first, their positions, and where the result has them."""
    dims, indices = [], []
    for dim, index in picks:
        columns = index.nonzero(as_tuple=True) if is_mask(index) else (index,)
        dims.extend(range(dim, dim + len(columns)))
        indices.extend(columns)
    rest = [d for d in range(rank_of(x)) if d not in dims]
    are_adjacent = dims[-1] - dims[0] == len(dims) - 1
    return permuted(x, dims + rest), broadcast(*indices), dims[0] if are_adjacent else 0


def spread(x: Tensor, indices: Sequence[Tensor]) -> list[Tensor]:
    """x and the indices as operands of the result: each has stride 0 where the others move."""
    picked, rest = sizes_of(indices[0]), sizes_of(x)[len(indices) :]
    own = [*[0] * len(picked), *strides_of(x)[len(indices) :]]
    others = [[*strides_of(index), *[0] * len(rest)] for index in indices]
    pairs = zip((x, *indices), (own, *others))
    return [strided(t, picked + rest, strides, offset_of(t)) for t, strides in pairs]


def placed(count: int, place: int, rank: int) -> list[int]:
    """The order that moves the first `count` dimensions to `place`."""
    return [*range(count, count + place), *range(count), *range(count + place, rank)]
