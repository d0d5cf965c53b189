"""Tensors that a module registers when they are assigned to it."""

from typing import Any

from _braze import with_class

import torch
from torch import Tensor


class Parameter(Tensor):
    def __new__(cls, data: Tensor | None = None, requires_grad: bool = True) -> "Parameter":
        self = with_class(_given(data, "Parameter"), cls)
        self.requires_grad = requires_grad
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> "Parameter":
        if id(self) not in memo:
            memo[id(self)] = type(self)(self.clone(), self.requires_grad)
        return memo[id(self)]

    def __repr__(self) -> str:
        text = repr(with_class(self, Tensor))
        if self.requires_grad:
            text = text[:-1] + ", requires_grad=True)"
        return "Parameter containing:\n" + text


class Buffer(Tensor):
    def __new__(cls, data: Tensor | None = None, *, persistent: bool = True) -> "Buffer":
        self = with_class(_given(data, "Buffer"), cls)
        self.persistent = persistent
        return self


def _given(data: Tensor | None, kind: str) -> Tensor:
    if data is None:
        return torch.empty(0)
    if not isinstance(data, Tensor):
        raise TypeError(f"{kind}: expected a tensor, but got {type(data).__name__}")
    return data
