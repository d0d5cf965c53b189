"""`torch.ops.aten`: the operators under the names that TorchScript gives them."""

from typing import Any

from _braze import unsupported

import torch


class _Packet:
    """An operator. Its overloads, such as `add.Tensor`, are told apart by their arguments."""

    def __init__(self, function: Any) -> None:
        self._function = function

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._function(*args, **kwargs)

    def __getattr__(self, overload: str) -> Any:
        return self._function


class _Aten:
    def __getattr__(self, name: str) -> _Packet:
        for namespace in (torch, torch.Tensor, torch.nn.functional):
            function = getattr(namespace, name, None)
            if function is not None:
                return _Packet(function)
        unsupported(f"torch.ops.aten.{name}", "AttributeError")


aten = _Aten()
