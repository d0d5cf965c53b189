"""The same elements, in the same order, under other sizes."""

from typing import Any

from _braze import (
    Sizes,
    dtype_of,
    int_max,
    is_instance,
    is_static,
    known,
    known_contiguous,
    may_stand_for_view,
    offset_of,
    reinterpret,
    select,
    signs_of,
    sizes_of,
    strided,
    strides_of,
)

from torch import _types
from torch._support.common import (
    Tensor,
    at_least_1d,
    canonical_dim,
    contiguous_strides,
    dense,
    entry_at,
    int_list,
    numel_of,
    operator,
    product,
    require_countable,
    reshaped,
)


def _inferred(shape: Sizes, count: int) -> list[int]:
    """The shape for `count` elements, with its -1 worked out."""
    unknowns, given = 0, 1
    for size in shape:
        if size < -1:
            raise RuntimeError(f"invalid shape dimension {size}")
        unknowns += size == -1
        given *= select(size == -1, 1, size)
    sizes = list(shape)
    if not known(unknowns == 0):
        if (unknowns > 1) | (unknowns == 1) & (given == 0):
            raise RuntimeError(f"the -1 in shape {list(shape)} is ambiguous")
        rest = count // int_max(given, 1)
        sizes = [select(size == -1, rest, size) for size in shape]
    if known(product(sizes) == count):
        return sizes
    require_countable("view", sizes)
    if product(sizes) != count:
        raise RuntimeError(f"shape '{list(shape)}' is invalid for input of size {count}")
    return sizes


def _known_view(x: Tensor, sizes: Sizes) -> Tensor | None:
    """The view of these sizes, if it is known that there is one."""
    if known_contiguous(x) or known(numel_of(x) == 0):
        return reshaped(x, sizes)
    # Each run of evenly spaced elements must be covered by whole dimensions of the result.
    strides, dim = [1] * len(sizes), len(sizes)
    for length, stride in _even_runs(x):
        covered = 1
        while not known(covered == length) or dim > 0 and known(sizes[dim - 1] == 1):
            if dim == 0:
                return None
            dim -= 1
            strides[dim] = covered * stride
            covered *= sizes[dim]
    return strided(x, sizes, strides, offset_of(x))


def _even_runs(x: Tensor) -> list[tuple[int, int]]:
    """The lengths and strides of x's dimensions from the last, merged where they can be."""
    runs = []
    for size, stride in reversed(list(zip(sizes_of(x), strides_of(x)))):
        if known(size == 1):
            continue
        if runs and known(stride == runs[-1][0] * runs[-1][1]):
            runs[-1] = (runs[-1][0] * size, runs[-1][1])
        else:
            runs.append((size, stride))
    return runs


def _view_if_strides_fit(x: Tensor, sizes: Sizes) -> Tensor | None:
    """The view of these sizes, with no branch on anything but whether there is one."""
    steps = contiguous_strides(sizes)
    strides, fits = steps, True
    inner, merging_stride = 1, -1
    for size, stride in reversed(list(zip(sizes_of(x), strides_of(x)))):
        # A run of evenly spaced elements must start where a dimension of the result does.
        starts_run = (size != 1) & (stride != merging_stride) & (numel_of(x) != 0)
        is_aligned, earlier, strides = False, strides, []
        for length, step, old in zip(sizes, steps, earlier):
            is_aligned |= step == inner
            lies_in_run = (step > inner) | (step == inner) & ((length != 1) | (inner == 1))
            strides.append(
                select(starts_run & lies_in_run, step // int_max(inner, 1) * stride, old)
            )
        fits &= is_aligned | (not starts_run)
        inner, merging_stride = inner * size, select(size == 1, merging_stride, stride * size)
    return strided(x, sizes, strides, offset_of(x)) if fits else None


def _with_sizes(x: Tensor, sizes: Sizes) -> Tensor:
    """A view if there is one, else a copy."""
    result = _known_view(x, sizes)
    if result is not None:
        return result
    copy = reshaped(dense(x), sizes)
    is_settled = all(is_static(n) for n in (*sizes_of(x), *strides_of(x)))
    if is_settled or may_stand_for_view(copy, x):
        return copy
    result = _view_if_strides_fit(x, sizes)
    return reshaped(dense(x), sizes) if result is None else result


def _view_bytes(input: Tensor, kind: Any) -> Tensor:
    if signs_of(input) != (False, False):
        raise RuntimeError(f"view: a conjugate or negative view cannot be viewed as {kind}")
    old, new = dtype_of(input).itemsize, kind.itemsize
    sizes, strides, offset = list(sizes_of(input)), list(strides_of(input)), offset_of(input)
    if old != new:
        if not sizes or strides[-1] != 1:
            raise RuntimeError(f"view: the last stride must be 1 to view the bytes as {kind}")
        for count in (sizes[-1], offset, *strides[:-1]):
            if count * old % new != 0:
                raise RuntimeError(f"view: size {sizes} does not fit whole elements of {kind}")
        sizes[-1] = sizes[-1] * old // new
        strides[:-1] = [stride * old // new for stride in strides[:-1]]
    return reinterpret(input, kind, sizes, strides, offset * old // new)


@operator
def _view(input: Tensor, *shape: Any, size: Sizes | None = None, dtype: Any = None) -> Tensor:
    if len(shape) == 1 and is_instance(shape[0], _types.dtype):
        dtype = shape[0]
    if dtype is not None:
        return input.detach() if dtype is dtype_of(input) else _view_bytes(input, dtype)
    sizes = _inferred(int_list(shape if size is None else size), numel_of(input))
    result = _known_view(input, sizes)
    if result is None:
        result = _view_if_strides_fit(input, sizes)
    if result is None:
        raise RuntimeError(
            f"view size {sizes} is not compatible with the input's size {list(sizes_of(input))} "
            f"and stride {list(strides_of(input))}. Use .reshape(...) instead."
        )
    return result


@operator
def reshape(input: Tensor, *sizes: Any, shape: Sizes | None = None) -> Tensor:
    return _with_sizes(
        input, _inferred(int_list(sizes if shape is None else shape), numel_of(input))
    )


@operator
def view_as(input: Tensor, other: Tensor) -> Tensor:
    return _view(input, sizes_of(other))


@operator
def reshape_as(input: Tensor, other: Tensor) -> Tensor:
    return reshape(input, sizes_of(other))


@operator
def flatten(input: Tensor, start_dim: int = 0, end_dim: int = -1) -> Tensor:
    sizes = sizes_of(input)
    first, last = canonical_dim(start_dim, len(sizes)), canonical_dim(end_dim, len(sizes))
    if first > last:
        raise RuntimeError(f"flatten: start_dim {start_dim} comes after end_dim {end_dim}")
    if first == last:
        return at_least_1d(input)
    return _with_sizes(
        input, [*sizes[:first], product(sizes[first : last + 1]), *sizes[last + 1 :]]
    )


@operator
def ravel(input: Tensor) -> Tensor:
    return reshaped(input.contiguous(), (numel_of(input),))


@operator
def unflatten(input: Tensor, dim: int, sizes: Sizes) -> Tensor:
    if not sizes:
        raise RuntimeError("unflatten: sizes must not be empty")
    own, strides = sizes_of(input), strides_of(input)
    parts = _inferred(int_list(sizes), entry_at(own, dim))
    dim = canonical_dim(dim, len(own))
    steps = [stride * strides[dim] for stride in contiguous_strides(parts)]
    return strided(
        input,
        [*own[:dim], *parts, *own[dim + 1 :]],
        [*strides[:dim], *steps, *strides[dim + 1 :]],
        offset_of(input),
    )
