"""How source names the functions and constants of an FX graph."""

import builtins
import functools
import math
import operator
from collections.abc import Callable, Iterable
from types import BuiltinFunctionType, ModuleType

import torch
import torch._refs
from torch._functorch import predispatch
from torch._ops import HigherOrderOperator, OpOverload, OpOverloadPacket
from torch.fx import Node

IMPORTS = ["import math", "import operator", "import torch", "import torch.ops.higher_order"]

# What Dynamo calls that programs do not. The braces stand for the arguments.
INTERNALS: dict[Callable[..., object], str] = {
    torch.amp._enter_autocast: "torch.autocast({}).__enter__()",
    torch.amp._exit_autocast: "{}.__exit__(None, None, None)",
    torch._C._autograd._get_data_attr: "{}.data",
    predispatch.lazy_load_decompositions: "None",
    torch._C._log_api_usage_once: "None",
    torch._C._set_grad_enabled: "None",
    torch.autograd.grad_mode._enter_inference_mode: "None",
    torch.autograd.grad_mode._exit_inference_mode: "None",
    torch.nn.attention._backend_from_string: "None",
    torch.nn.attention._sdpa_kernel: "None",
}

# Of a tensor that is written out, as those in subgraphs are.
_MOST_ELEMENTS = 1000

_NAMESPACES: dict[str, ModuleType] = {
    "": builtins,
    "math.": math,
    "operator.": operator,
    "torch.nn.functional.": torch.nn.functional,
    "torch.": torch,
    "torch.fft.": torch.fft,
    "torch.linalg.": torch.linalg,
    "torch.signal.windows.": torch.signal.windows,
    "torch.special.": torch.special,
}


class Unspellable(Exception):
    """Its text says what it is that source cannot hold."""


@functools.cache
def _public_names() -> dict[int, str]:
    """By identity, since a function's own name may be another: `F.linear` lies in `torch._C`."""
    names = {id(torch._refs.tensor): "torch.tensor"}  # Dynamo calls it if an element is open.
    for prefix, module in _NAMESPACES.items():
        for name, member in list(vars(module).items()):
            if callable(member) and not name.startswith("_"):
                names.setdefault(id(member), prefix + name)
    return names


def function_name(function: Callable[..., object]) -> str:
    if isinstance(function, HigherOrderOperator):
        return f"torch.ops.higher_order.{function.name()}"
    if isinstance(function, OpOverload):
        function = function.overloadpacket
    if isinstance(function, OpOverloadPacket):
        if not str(function).startswith(("aten.", "torchvision.")):
            raise Unspellable(f"the custom operator {function}")
        return f"torch.ops.{function}"
    if name := _public_names().get(id(function)):
        return name
    name = getattr(function, "__name__", "")
    if getattr(torch.Tensor, name, None) is function:
        return f"torch.Tensor.{name}"
    if isinstance(function, BuiltinFunctionType) and hasattr(torch.ops.aten, name):
        return f"torch.ops.aten.{name}"
    if getattr(torch, name, None) is function:
        return f"torch.{name}"
    module = getattr(function, "__module__", None)
    raise Unspellable(f"the function {module}.{name}" if name else f"a call of {function!r}")


def expression(value: object) -> str:
    match value:
        case Node():
            return str(value.name)
        case None | bool() | range() | torch.dtype() | torch.layout() | torch.memory_format():
            return repr(value)
        # Subclasses, such as enums and NumPy's scalars, print otherwise.
        case int():
            return repr(int(value))
        case float():
            return repr(float(value)) if math.isfinite(value) else f"float('{float(value)}')"
        case complex():
            return f"complex({listed([value.real, value.imag])})"
        case str():
            return repr(str.__str__(value))
        case torch.device():
            return f"torch.device({value.type!r})"
        case slice():
            return f"slice({listed([value.start, value.stop, value.step])})"
        case list():
            return f"[{listed(value)}]"
        case tuple():
            return f"({listed(value)}{',' if len(value) == 1 else ''})"
        case dict():
            return (
                "{" + ", ".join(f"{expression(k)}: {expression(v)}" for k, v in value.items()) + "}"
            )
        case torch.Tensor() if type(value) is torch.Tensor and value.numel() <= _MOST_ELEMENTS:
            elements = expression(value.tolist())
            return f"torch.tensor({elements}, dtype={value.dtype}).view({list(value.shape)})"
        case _ if value is ...:
            return "..."
        case type() if id(value) in _public_names():
            return _public_names()[id(value)]
    raise Unspellable(f"a constant of the type {type(value).__qualname__}")


def listed(values: Iterable[object]) -> str:
    return ", ".join(map(expression, values))
