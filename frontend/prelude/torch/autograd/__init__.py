"""What inference meets of `torch.autograd`."""

from typing import Any

from torch import Tensor

from .function import Function


class Variable:
    """The old name of a tensor."""

    def __new__(cls, data: Tensor, requires_grad: bool = False, volatile: bool = False) -> Tensor:
        return data.detach()

    @classmethod
    def __class_instancecheck__(cls, value: Any) -> bool:
        return isinstance(value, Tensor)
