"""`torch.ops.aten`: the operators under the names that TorchScript gives them."""

from typing import Any

from _braze import import_module, unsupported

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
        function = import_module("torch._script.operators").function_for(name)
        function = function or getattr(torch.nn.functional, name, None)
        if function is None:
            unsupported(f"torch.ops.aten.{name}", "AttributeError")
        return _Packet(function)


aten = _Aten()
