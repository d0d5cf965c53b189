"""`torch.fft`."""

from collections.abc import Callable
from typing import Any

from _braze import Sizes, copy, dtype_of, iota, known, select, sizes_of, strides_of

import torch
from torch._ops.creation import _accept_options
from torch._support.common import (
    Dims,
    Tensor,
    canonical_dims,
    cast,
    compact,
    complex_type,
    float64,
    floating,
    int_list,
    is_half,
    operator,
    permuted,
    rank_of,
    require_sizes,
)
from torch._support.fourier import transformed
from torch._types import dtype as DType

type Lengths = int | Sizes | None
type Axis = tuple[int, int | None]  # A dimension to transform, and its length if one is given.


def _signal(name: str, input: Tensor) -> Tensor:
    if is_half(dtype_of(input)):
        raise NotImplementedError(f"{name}: unsupported dtype {dtype_of(input)}")
    return floating(input)


def _axes(name: str, input: Tensor, s: Lengths, dim: Dims) -> list[Axis]:
    rank, lengths = rank_of(input), None if s is None else int_list((s,))
    if dim is None and lengths is not None:
        if len(lengths) > rank:
            raise RuntimeError(f"{name}: got {len(lengths)} lengths for {rank} dimensions")
        dim = list(range(rank - len(lengths), rank))
    dims = canonical_dims(dim, rank)
    if dims and rank == 0:
        raise IndexError(f"{name}: the tensor has no dimensions")
    if lengths is not None and len(lengths) != len(dims):
        raise RuntimeError(f"{name}: got {len(lengths)} lengths for {len(dims)} dims")
    return list(zip(dims, lengths or [None] * len(dims)))


def _length(given: int | None, default: int) -> int:
    return default if given is None else select(given == -1, default, given)


def _by_stride(x: Tensor, dims: list[int]) -> list[int]:
    """From the outermost in memory. An expanded dimension keeps its place."""
    strides, order = strides_of(x), []
    for dim in dims:
        position = len(order)
        while position > 0:
            before = strides[order[position - 1]]
            if not known((before != 0) & (before < strides[dim])):
                break
            position -= 1
        order.insert(position, dim)
    return order


def _laid_out(x: Tensor, input: Tensor, whole: list[Axis], *halved: int) -> Tensor:
    """As PyTorch's result: the other dimensions, those transformed whole, then the halved one."""
    inner = [*_by_stride(input, [dim for dim, _ in whole]), *halved]
    order = _by_stride(input, [d for d in range(rank_of(input)) if d not in inner]) + inner
    return permuted(compact(permuted(x, order)), [order.index(d) for d in range(len(order))])


def _along_each(x: Tensor, axes: list[Axis], inverse: bool, norm: str | None) -> Tensor:
    for dim, length in axes:
        x = transformed(x, dim, _length(length, sizes_of(x)[dim]), inverse, norm)
    return x


def _to_complex(
    name: str, input: Tensor, axes: list[Axis], inverse: bool, norm: str | None
) -> Tensor:
    axes, x = sorted(axes, key=lambda axis: axis[0]), _signal(name, input)
    if not axes:
        return copy(x, complex_type(dtype_of(x)))
    return _laid_out(_along_each(x, axes, inverse, norm), input, axes)


def _last_and_others(name: str, axes: list[Axis]) -> tuple[Axis, list[Axis]]:
    """The axis that is halved, and the others."""
    if not axes:
        raise RuntimeError(f"{name} must transform at least one axis")
    return axes[-1], sorted(axes[:-1], key=lambda axis: axis[0])


def _to_half(name: str, input: Tensor, axes: list[Axis], inverse: bool, norm: str | None) -> Tensor:
    if input.is_complex():
        raise TypeError(f"{name} expects a real input tensor, but got {dtype_of(input)}")
    (dim, length), others = _last_and_others(name, axes)
    length = _length(length, sizes_of(input)[dim])
    x = transformed(_signal(name, input), dim, length, inverse, norm, to_half=True)
    return _laid_out(_along_each(x, others, inverse, norm), input, others, dim)


def _from_half(
    name: str, input: Tensor, axes: list[Axis], inverse: bool, norm: str | None
) -> Tensor:
    (dim, length), others = _last_and_others(name, axes)
    x = _along_each(_signal(name, input), others, inverse, norm)
    length = _length(length, 2 * (sizes_of(input)[dim] - 1))
    return _laid_out(transformed(x, dim, length, inverse, norm, from_half=True), input, others, dim)


def _family(name: str, transform: Callable[..., Tensor], inverse: bool) -> tuple[Any, Any, Any]:
    """The operators for one dimension, for two, and for any number."""

    def one(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
        if n is not None and n < 1:
            raise RuntimeError(f"Invalid number of data points ({n}) specified")
        return transform(name, input, _axes(name, input, n, dim), inverse, norm)

    def two(
        input: Tensor, s: Lengths = None, dim: Dims = (-2, -1), norm: str | None = None
    ) -> Tensor:
        return transform(name + "2", input, _axes(name + "2", input, s, dim), inverse, norm)

    def many(input: Tensor, s: Lengths = None, dim: Dims = None, norm: str | None = None) -> Tensor:
        return transform(name + "n", input, _axes(name + "n", input, s, dim), inverse, norm)

    return operator(one), operator(two), operator(many)


fft, fft2, fftn = _family("fft", _to_complex, False)
ifft, ifft2, ifftn = _family("ifft", _to_complex, True)
rfft, rfft2, rfftn = _family("rfft", _to_half, False)
ihfft, ihfft2, ihfftn = _family("ihfft", _to_half, True)
hfft, hfft2, hfftn = _family("hfft", _from_half, False)
irfft, irfft2, irfftn = _family("irfft", _from_half, True)


# Frequencies


def _frequencies(
    name: str, cycles: Tensor, span: float, kind: DType | None, options: Any
) -> Tensor:
    _accept_options(name, options)
    kind = kind or torch.get_default_dtype()
    if not (kind.is_floating_point or kind.is_complex):
        raise RuntimeError(f"{name} requires a floating point or complex dtype")
    return cast(copy(cycles, float64) / span, kind)


@operator
def fftfreq(n: int, d: float = 1.0, *, dtype: DType | None = None, **options: Any) -> Tensor:
    require_sizes("fftfreq", (n,))
    bins = iota(n)
    return _frequencies("fftfreq", bins.where(bins < (n + 1) // 2, bins - n), n * d, dtype, options)


@operator
def rfftfreq(n: int, d: float = 1.0, *, dtype: DType | None = None, **options: Any) -> Tensor:
    require_sizes("rfftfreq", (n,))
    return _frequencies("rfftfreq", iota(n // 2 + 1), n * d, dtype, options)


def _shifted(x: Tensor, dim: Dims, sign: int) -> Tensor:
    dims = list(range(rank_of(x))) if dim is None else int_list((dim,))
    return x.roll([sign * (x.size(d) // 2) for d in dims], dims)


@operator
def fftshift(input: Tensor, dim: Dims = None) -> Tensor:
    return _shifted(input, dim, 1)


@operator
def ifftshift(input: Tensor, dim: Dims = None) -> Tensor:
    return _shifted(input, dim, -1)
