"""Programs for scripts/check-gpu, besides those of programs.py."""

import torch
import torch.nn.functional as F
from torch import Tensor


def added(x: Tensor, y: Tensor) -> Tensor:
    return x + y


def transposed(x: Tensor) -> Tensor:
    return x.T.contiguous()


def softmax(x: Tensor) -> Tensor:
    return x.softmax(-1)


def total(x: Tensor) -> Tensor:
    return x.sum()


def column_totals(x: Tensor) -> Tensor:
    return x.sum(0)


def running_totals(x: Tensor) -> Tensor:
    return x.cumsum(-1)


def best_fifty(x: Tensor) -> Tensor:
    return x.topk(50).indices


def product(x: Tensor, y: Tensor) -> Tensor:
    return x @ y


def convolution(x: Tensor, weight: Tensor) -> Tensor:
    return torch.relu(F.conv2d(x, weight, padding=1))


def attention(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    return F.scaled_dot_product_attention(query, key, value)
