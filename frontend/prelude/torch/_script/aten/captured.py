"""The operators that only graphs from `torch.compile` and `torch.export` hold."""

from typing import Any

import torch
from torch import Tensor
from torch._script.aten import tensors
from torch.nn import functional as F

sym_size, sym_stride = tensors.size, tensors.stride
sym_numel, sym_storage_offset = torch.numel, Tensor.storage_offset
internal_local_scalar_dense = Tensor.item
lift_fresh_copy = torch.clone
internal_unsafe_index, internal_unsafe_index_put = tensors.index, tensors.index_put


def copy(x: Tensor, source: Tensor, non_blocking: bool = False) -> Tensor:
    return torch.empty_like(x).copy_(source)


def internal_safe_softmax(x: Tensor, dim: int, dtype: Any = None) -> Tensor:
    is_hidden = (x == -torch.inf).all(dim, keepdim=True)
    return torch.softmax(x, dim, dtype).masked_fill(is_hidden, 0)


def internal_native_batch_norm_legit_no_training(
    x: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    mean: Tensor,
    variance: Tensor,
    momentum: float,
    eps: float,
) -> tuple[Tensor, Tensor, Tensor]:
    normalised = F.batch_norm(x, mean, variance, weight, bias, False, momentum, eps)
    return normalised, mean.new_zeros(0), mean.new_zeros(0)


# Checks


def internal_assert_scalar(condition: Any, message: str) -> None:
    if not condition:
        raise RuntimeError(message)


def internal_assert_async(condition: Tensor, message: str = "the assertion failed") -> None:
    internal_assert_scalar(condition, message)


def internal_assert_tensor_metadata(
    x: Tensor, size: Any = None, stride: Any = None, dtype: Any = None, **placement: Any
) -> None:
    for wanted, actual in (size, x.size()), (stride, x.stride()):
        if wanted is not None and tuple(wanted) != tuple(actual):
            raise RuntimeError(f"expected {list(wanted)}, but the tensor has {list(actual)}")
    if dtype is not None and dtype != x.dtype:
        raise RuntimeError(f"expected {dtype}, but the tensor has {x.dtype}")


def sym_constrain_range(size: int, *, min: int | None = None, max: int | None = None) -> None:
    if min is not None and size < min or max is not None and size > max:
        raise RuntimeError(f"{size} is outside the range from {min} to {max}")


def sym_constrain_range_for_size(size: int, *, min: int | None = 0, max: int | None = None) -> None:
    sym_constrain_range(size, min=min or 0, max=max)
