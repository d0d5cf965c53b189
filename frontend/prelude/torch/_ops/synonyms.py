"""Operators that are others under an older name, or with other defaults."""

from typing import Any

from _braze import Number, iota

import torch
from torch._ops.creation import _accept_options
from torch._support.common import Tensor, operator, rank_of


def prelu(input: Tensor, weight: Tensor) -> Tensor:
    return torch.nn.functional.prelu(input, weight)


@operator
def hardshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    return torch.nn.functional.hardshrink(input, lambd)


def asarray(obj: Any, *, dtype: Any = None, copy: bool | None = None, **options: Any) -> Tensor:
    _accept_options("asarray", options)
    result = torch.as_tensor(obj, dtype=dtype)
    return result.clone() if copy else result


@operator
def range(
    start: Number, end: Number, step: Number = 1, *, dtype: Any = None, **options: Any
) -> Tensor:
    """As `arange`, but up to and with the end."""
    _accept_options("range", options)
    if step == 0 or (end - start) / step < 0:
        raise RuntimeError(f"range: steps of {step} do not lead from {start} to {end}")
    count = int((end - start) / step) + 1
    return (iota(count).double() * step + start).to(dtype or torch.float32)


@operator
def vander(x: Tensor, N: int | None = None, increasing: bool = False) -> Tensor:
    count = x.numel() if N is None else N
    if rank_of(x) != 1 or count < 0:
        raise RuntimeError(f"vander: expected a vector and N >= 0, not {list(x.shape)} and {N}")
    return x.unsqueeze(1) ** (iota(count) if increasing else count - 1 - iota(count))
