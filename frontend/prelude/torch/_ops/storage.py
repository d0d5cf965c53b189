"""Where a tensor's elements lie, and tensors with strides of the caller's choice."""

from collections.abc import Callable, Sequence
from typing import Any

from _braze import (
    Sizes,
    dtype_of,
    full,
    known,
    place_of,
    set_view,
    sizes_of,
    store,
    strided,
    strides_of,
    unsupported,
    with_class,
)

from torch._ops.creation import _sizes_given, zeros
from torch._ops.views import _end_of, as_strided
from torch._support.common import (
    Tensor,
    canonical_dims,
    dense,
    numel_of,
    operator,
    permuted,
    product,
    require_same_dtype,
    require_sizes,
    reshaped,
    same_sizes,
)
from torch._support.derived import has_room


@operator
def empty_strided(size: Sizes, stride: Sizes, **options: Any) -> Tensor:
    require_sizes("empty_strided", [*size, *stride])
    return strided(zeros(_end_of(size, stride, 0), **options), size, stride, 0)


@operator
def new_empty_strided(
    input: Tensor, size: Sizes, stride: Sizes, *, dtype: Any = None, **options: Any
) -> Tensor:
    return empty_strided(size, stride, dtype=dtype or dtype_of(input), **options)


@operator
def empty_permuted(size: Sizes, physical_layout: Sequence[int], **options: Any) -> Tensor:
    order = canonical_dims(physical_layout, len(size))
    result = zeros([size[d] for d in order], **options)
    return permuted(result, [order.index(d) for d in range(len(size))])


@operator
def as_strided_scatter(
    input: Tensor, src: Tensor, size: Sizes, stride: Sizes, storage_offset: int | None = None
) -> Tensor:
    if not same_sizes(sizes_of(src), size):
        raise RuntimeError(f"as_strided_scatter: expected {list(size)}, not {list(src.shape)}")
    layout = sizes_of(input), strides_of(input), place_of(input)
    result = strided(dense(strided(input, (_end_of(*layout),), (1,), 0)), *layout)
    store(as_strided(result, size, stride, storage_offset), src)
    return result


@operator
def resize_(input: Tensor, *sizes: Any, size: Sizes | None = None) -> Tensor:
    sizes = _sizes_given("resize_", sizes, size)
    if same_sizes(sizes, sizes_of(input)):
        return input
    if not known(input.is_contiguous()):
        unsupported("resize_ of a tensor that is not contiguous")
    if has_room(input, sizes) or product(sizes) <= numel_of(input):
        set_view(input, reshaped(input, sizes))
        return input
    larger = full(dtype_of(input), (product(sizes),), 0)
    larger[: numel_of(input)] = input.flatten()
    set_view(input, reshaped(larger, sizes))
    return input


@operator
def resize_as_(input: Tensor, the_template: Tensor) -> Tensor:
    return resize_(input, sizes_of(the_template))


@operator
def set_(input: Tensor, source: Tensor | None = None) -> Tensor:
    source = input.new_zeros(0) if source is None else source
    require_same_dtype("set_", input, source)
    set_view(input, source)
    return input


@operator
def is_same_size(input: Tensor, other: Tensor) -> bool:
    return same_sizes(sizes_of(input), sizes_of(other))


def as_subclass(input: Tensor, cls: type) -> Tensor:
    return with_class(input, cls)


def apply_(input: Tensor, callable: Callable[..., Any]) -> Tensor:
    results = [callable(value) for value in input.flatten().tolist()]
    return input.copy_(input.new_tensor(results).view(input.shape))


# There is one kind of memory, and all tensors are dense.


@operator
def _itself(input: Tensor) -> Tensor:
    return input


pin_memory = share_memory_ = to_dense = _itself


@operator
def get_device(input: Tensor) -> int:
    return -1 if input.device.index is None else input.device.index


@operator
def record_stream(input: Tensor, stream: Any) -> None:
    pass
