"""Finds the operator that serialised code names as `torch.NAME` or `ops.SPACE.NAME`."""

from collections.abc import Callable
from typing import Any

from _braze import (
    construct,
    home_of,
    import_module,
    is_instance,
    lookup,
    set_attribute,
    unsupported,
    with_known_type,
)

import torch
from torch import Tensor, _ops
from torch._script import codes, counts, language, numbers, text

type Operator = Callable[..., Any]

_ADAPTERS = "torch._script.aten"

# Functions of torch.nn.functional that take what the operator of their name takes.
_FUNCTIONAL = """linear pad gelu glu elu silu mish softplus softshrink relu6 leaky_relu hardtanh
    hardswish hardsigmoid one_hot avg_pool2d avg_pool3d
    adaptive_avg_pool2d adaptive_avg_pool3d max_pool2d_with_indices
    max_pool3d_with_indices
    scaled_dot_product_attention""".split()

# The types of first argument for which an operator has a meaning of its own.
_OVERLOADS = (
    (list, language.Lists),
    (dict, language.Dicts),
    (str, text.Strs),
    (int, numbers.Numbers),
    (float, numbers.Numbers),
    (complex, numbers.ComplexNumbers),
)


class Namespace:
    def __init__(self, space: str) -> None:
        self.__space = space

    def __getattr__(self, name: str) -> Operator:
        found = construct(_remember, self, self.__space, name)
        if found is None:
            unsupported(f"the operator {self.__space}::{name}")
        return found


class Namespaces:
    def __getattr__(self, space: str) -> Namespace:
        return construct(_add_namespace, self, space)


def is_known(name: str) -> bool:
    """For a name such as "aten::add"."""
    return _find(*name.split("::")) is not None


def _add_namespace(namespaces: Namespaces, space: str) -> Namespace:
    set_attribute(namespaces, space, Namespace(space))
    return getattr(namespaces, space)


def _remember(namespace: Namespace, space: str, name: str) -> Operator | None:
    found = _find(space, name)
    if found is not None:
        set_attribute(namespace, name, found)
    return found


def _find(space: str, name: str) -> Operator | None:
    if space == "prim":
        return lookup(language.Prim, name)
    if space == "profiler":
        return lambda *arguments: None
    if space != "aten":
        return getattr(getattr(torch.ops, space, None), name, None)
    if name == "autograd":
        return import_module("torch.autograd")
    if (general := lookup(language.Anything, name)) is not None:
        return general
    overloads = [(kind, lookup(table, name)) for kind, table in _OVERLOADS]
    overloads = [overload for overload in overloads if overload[1] is not None]
    on_tensors = _on_tensors(name)
    return _overloaded(name, overloads, on_tensors) if overloads else on_tensors


def _overloaded(
    name: str, overloads: list[tuple[type, Operator]], on_tensors: Operator | None
) -> Operator:
    def choose(*args: Any) -> Any:
        for kind, meaning in overloads:
            is_number = kind in (int, float, complex)
            if is_instance(args[0], kind) and not (is_number and is_instance(args[-1], Tensor)):
                return meaning(*args)
        if on_tensors is None:
            unsupported(f"the operator aten::{name} for a {type(args[0]).__name__}")
        return on_tensors(*args)

    def operator(first: Any, *rest: Any, **keywords: Any) -> Any:
        # Only operators on tensors have keywords.
        if keywords and on_tensors is not None:
            return on_tensors(first, *rest, **keywords)
        return with_known_type(first, choose, *rest)

    return operator


def _on_tensors(name: str) -> Operator | None:
    function = function_for(name)
    if function is None:
        return None

    def operator(*args: Any, **keywords: Any) -> Any:
        result = function(*args, **codes.as_in_python(keywords)) if keywords else function(*args)
        if args and counts.is_count(args[0]):
            return counts.follow(name, args, keywords, result)
        return result

    return operator


def _adapter_for(name: str) -> Operator | None:
    public = "internal" + name if name.startswith("_") else name
    home = home_of(_ADAPTERS, public)
    return None if home is None else getattr(import_module(f"{_ADAPTERS}.{home}"), public)


def function_for(name: str) -> Operator | None:
    """An adapter where the operator's schema differs from its Python function's, or else that."""
    if (adapter := _adapter_for(name)) is not None:
        return adapter
    stem = name.removesuffix("_")
    if stem in _FUNCTIONAL or _adapter_for(stem) is not None:
        function = _adapter_for(stem) or getattr(import_module("torch.nn.functional"), stem)
        derived = import_module("torch._support.derived")
        return function if stem == name else derived.in_place(function)
    if (function := _ops.function_named(name)) is not None:
        return function
    if callable(method := lookup(Tensor, name)):
        return method
    space, _, rest = name.partition("_")
    if space in ("linalg", "fft", "special"):
        return getattr(import_module(f"torch.{space}"), rest, None)
    return getattr(torch, name, None)
