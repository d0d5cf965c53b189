"""What models ask of `torch.overrides`. No operator looks for `__torch_function__`."""

from collections.abc import Iterable
from typing import Any


def has_torch_function(relevant_args: Iterable[Any]) -> bool:
    return any(["__torch_function__" in vars(type(value)) for value in relevant_args])


def has_torch_function_variadic(*relevant_args: Any) -> bool:
    return has_torch_function(relevant_args)


has_torch_function_unary = has_torch_function_variadic
