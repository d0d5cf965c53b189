"""PyTorch's operators, by topic. The signature is the schema, and the body is the formula.

Every public name that a topic defines is `torch.NAME`. A program loads only those it uses.
"""

from collections.abc import Callable
from typing import Any

from _braze import exports_of, get_attribute, home_of, import_module, unsupported

# What these define takes no tensor first, so none of it is a method.
FUNCTION_TOPICS = (
    "contraction",
    "joining",
    "creation",
    "modes",
    "higher_order",
    "precision",
    "settings",
)


def function_named(name: str) -> Callable[..., Any] | None:
    """What `torch.<name>` is. A trailing underscore derives the form that works in place."""
    topic = home_of(__name__, name)
    if topic is not None:
        return get_attribute(import_module("torch._ops." + topic), name)
    topic = home_of(__name__, name[:-1]) if name.endswith("_") else None
    if topic is None:
        return None
    derived, function = import_module("torch._support.derived"), function_named(name[:-1])
    return derived.view_in_place(function) if topic == "views" else derived.in_place(function)


def method_named(name: str) -> Callable[..., Any]:
    function = None if home_of(__name__, name) in FUNCTION_TOPICS else function_named(name)
    if function is None:
        unsupported(f"Tensor.{name}", "AttributeError", exports_of(__name__))
    return function
