"""What programs that were written for TorchScript use of `torch.jit`."""

from collections.abc import Callable
from typing import Any, TypeVar, overload

T = TypeVar("T")

_MARK = "_torchscript_modifier"


def has_mark(function: object, mark: str) -> bool:
    """By PyTorch's decorator of that name, or by this one."""
    return str(getattr(function, "__dict__", {}).get(_MARK)).startswith(mark)


def export(fn: T) -> T:
    """Keeps a method in pickles and saved files, even if no other method calls it."""
    setattr(fn, _MARK, "export (compile this function even if nothing calls it)")
    return fn


def unused(fn: T) -> T:
    """Does nothing: code that no call reaches may hold anything."""
    return fn


@overload
def ignore(drop: bool = False) -> Callable[[T], T]: ...
@overload
def ignore(drop: T) -> T: ...
def ignore(drop: Any = False) -> Any:
    """Leaves a function to Python, which compiled code then calls."""
    if isinstance(drop, bool):
        return unused if drop else ignore
    setattr(drop, _MARK, "ignore (leave as a call to Python, cannot be torch.jit.save'd)")
    return drop


def is_scripting() -> bool:
    """True in compiled code."""
    return False


def is_tracing() -> bool:
    return False


def annotate(the_type: Any, the_value: T) -> T:
    return the_value


def Attribute(value: T, type: Any) -> T:  # noqa: A002
    return value


def freeze(mod: T, *args: Any, **kwargs: Any) -> T:
    """Gives the module as it is: Braze freezes and optimises whatever no call writes."""
    return mod


optimize_for_inference = freeze
interface = script_if_tracing = unused
