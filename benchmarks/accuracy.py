"""The largest error, in ulp, of each float32 function that Braze inlines, against float64.

It takes every bit pattern, or every `step`th:

    braze run benchmarks/accuracy.py step=101
"""

import math
from collections.abc import Callable

import torch
from torch import Tensor

FUNCTIONS = ("exp", "expm1", "log", "log2", "log1p", "sin", "cos", "tanh", "erf")
CHUNK = 1 << 16


def ulps_between(actual: Tensor, exact: Tensor) -> Tensor:
    rounded = exact.float()
    binade = (rounded.view(torch.int32) & 0x7F800000).view(torch.float32)
    ulp = binade.double().clamp(min=2.0**-126) * 2.0**-23
    error = ((actual - exact).abs() / ulp).nan_to_num(math.inf, math.inf)
    is_same = (actual == rounded) & (actual.signbit() == rounded.signbit())
    is_wrong_zero = (actual == 0) & (exact == 0)
    error = torch.where(is_wrong_zero, math.inf, error)
    return torch.where(is_same | (actual.isnan() & exact.isnan()), 0, error)


def largest_error(function: Callable[[Tensor], Tensor], step: int) -> float:
    largest = 0.0
    for start in range(0, 1 << 32, CHUNK * step):
        x = (start + step * torch.arange(CHUNK)).int().view(torch.float32)
        largest = max(largest, ulps_between(function(x), function(x.double())).max().item())
    return largest


def main(step: int = 1) -> None:
    for name in FUNCTIONS:
        print(f"{name:6} {largest_error(getattr(torch, name), step):.2f}")
