"""The strides that PyTorch gives a result, which decide whether `view` takes it."""

from _braze import (
    Number,
    copy,
    dtype_of,
    from_parts,
    is_instance,
    known,
    known_contiguous,
    laid_out_as,
    sizes_of,
    strides_of,
)

from torch._support.common import Tensor, broadcast_into, compact, is_complex, rank_of


def like_elementwise(result: Tensor, *operands: Tensor | Number) -> Tensor:
    """A fresh result, laid out as by one elementwise step on the operands, earlier ones first."""
    tensors = [x for x in operands if is_instance(x, Tensor)]
    if all([known_contiguous(x) for x in tensors]):
        return compact(result)
    if is_complex(dtype_of(result)):
        return from_parts(*[like_elementwise(x, *tensors) for x in (result.real, result.imag)])
    reals = [x.real if is_complex(dtype_of(x)) else x for x in tensors]
    return laid_out_as(result, [broadcast_into("layout", x, sizes_of(result)) for x in reals])


def channels_last_order(rank: int) -> list[int]:
    return [0, *range(2, rank), 1]


def is_channels_last(x: Tensor) -> bool:
    """Whether it is known to be a batch of images or volumes with the channels innermost."""
    sizes, strides = sizes_of(x), strides_of(x)
    if len(sizes) not in (4, 5) or known_contiguous(x):
        return False
    least = 1
    for dim in reversed(channels_last_order(len(sizes))):
        if not known(strides[dim] >= least) or known(sizes[dim] == 0):
            return False
        least = strides[dim] * sizes[dim]
    return True


def laid_out_like(result: Tensor, *sources: Tensor) -> Tensor:
    """A fresh result with its channels innermost if a source's are, and else contiguous."""
    for source in sources:
        if is_channels_last(source):
            return copy(result, dtype_of(result), channels_last_order(rank_of(result)))
    return compact(result)
