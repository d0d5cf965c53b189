"""Rebuilds what an archive's pickles describe. frontend/archive/top_level.cpp makes these calls."""

from typing import Any, NoReturn

from _braze import (
    attributes_of,
    import_module,
    is_instance,
    lookup,
    make_method,
    set_attribute,
    strided,
)

import torch
from torch import Tensor, _script, _support
from torch._script import counts, objects
from torch._script.objects import CONSTANTS, Module, children_of

view = strided
definition = objects.definition
constant_count = counts.constant


def begin(version: int, constants: tuple[Any, ...]) -> None:
    _script.version = version
    for number, constant in enumerate(constants):
        set_attribute(CONSTANTS, f"c{number}", constant)


def instance(cls: type, state: Any) -> Any:
    """A module comes back in eval mode."""
    made = object.__new__(cls)
    if lookup(cls, "__setstate__") is not None:
        made.__setstate__(state)
    else:
        for name, value in state.items():
            set_attribute(made, name, value)
    if is_instance(made, Module):
        made.training = False
    return made


def member(enum: type, value: Any) -> Any:
    if not issubclass(enum, import_module("enum").Enum):
        raise TypeError(f"the archive has no state for its '{enum.__name__}'")
    return enum(value)


def device() -> torch.device:
    return torch.device("cpu")


def number(real: float, imaginary: float) -> complex:
    return complex(real, imaginary)


def quantised(integers: Tensor, scale: Any, zero_point: Any, axis: int | None = None) -> Any:
    return _support.quantized.QuantizedTensor(integers, scale, zero_point, axis)


def packed_linear(state: tuple[Tensor, Tensor | None]) -> Any:
    weight, bias = state
    if weight.is_quantized:
        return torch.ops.quantized.linear_prepack(weight, bias)
    return torch.ops.quantized.linear_prepack_fp16(weight, bias)


def top_module(value: Any) -> Module:
    if not is_instance(value, Module):
        raise TypeError(f"the archive holds a '{type(value).__name__}', not a module")
    return value


def load_weights(module: Module, tensors: dict[str, Tensor]) -> None:
    targets: dict[str, Tensor] = {}
    parameters: list[str] = []

    def collect(owner: Module, prefix: str) -> None:
        for name in [*owner.__parameters__, *owner.__buffers__]:
            if getattr(owner, name) is not None:
                targets[prefix + name] = getattr(owner, name)
        parameters.extend([prefix + name for name in owner.__parameters__])
        for name, child in children_of(owner).items():
            collect(child, f"{prefix}{name}.")

    collect(module, "")
    import_module("torch.nn._checkpoint").fill_tensors(targets, tensors, parameters)


def entry_of(module: Module, path: str) -> Any:
    """The method at the path, or the `forward` of the submodule there."""
    found = objects.member_at(module, path) if path else module
    if not is_instance(found, Module):
        return found
    members = attributes_of(type(found)).items()
    methods = [name for name, member in members if callable(member) and not name.startswith("__")]
    if "forward" in methods or len(methods) == 1:
        return getattr(found, "forward" if "forward" in methods else methods[0])
    choice = f", so name an entry: {', '.join(methods)}" if methods else ""

    def forward(self: Module, *args: Any, **kwargs: Any) -> NoReturn:
        raise AttributeError(f"the module has no method 'forward'{choice}")

    # Until it is called, the module can still be described, and its other methods called.
    return make_method(forward, found)
