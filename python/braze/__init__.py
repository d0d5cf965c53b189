"""A compiler for PyTorch source and TorchScript archives, in the place of `torch.jit`."""

from typing import Any, Final

from braze import _native
from braze._crossing import Open
from braze._errors import Error, Place, UnsupportedError
from braze._files import load, save
from braze._library import Library, compile  # noqa: A004
from braze._markers import (
    Attribute,
    annotate,
    export,
    freeze,
    ignore,
    interface,
    is_scripting,
    is_tracing,
    optimize_for_inference,
    script_if_tracing,
    unused,
)
from braze._script import inspect, prepare, script
from braze._scripted import ScriptFunction, ScriptModule
from braze._verify import Verification, verify

__version__ = _native.version
__all__ = [
    "Attribute",
    "Error",
    "Final",
    "Library",
    "Open",
    "Place",
    "ScriptFunction",
    "ScriptModule",
    "UnsupportedError",
    "Verification",
    "annotate",
    "compile",
    "export",
    "freeze",
    "ignore",
    "inspect",
    "interface",
    "is_scripting",
    "is_tracing",
    "load",
    "optimize_for_inference",
    "prepare",
    "save",
    "script",
    "script_if_tracing",
    "unused",
    "verify",
]


def __getattr__(name: str) -> Any:
    """Outside compiled code, these are PyTorch's own."""
    if name not in ("Future", "fork", "isinstance", "wait"):
        raise AttributeError(f"module 'braze' has no attribute '{name}'")
    import torch

    return getattr(torch.jit, name)
