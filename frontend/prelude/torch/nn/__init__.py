"""Layers. Each topic is loaded when one of its names is first used."""

from typing import Any

from _braze import unsupported

from torch.nn import modules
from torch.nn.modules.module import Module as Module
from torch.nn.parameter import Buffer as Buffer
from torch.nn.parameter import Parameter as Parameter


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return ["Buffer", "Parameter", *modules.__all__]
    return getattr(modules, name, None) or unsupported(f"torch.nn.{name}", "AttributeError")
