"""From source or live objects to something compiled."""

import functools
import io
import sys
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, overload

from braze._library import Library
from braze._program import Program
from braze._runner import Runner
from braze._scripted import LoadedModule, Scripted, ScriptFunction, ScriptModule

T = TypeVar("T")

_STAGES = "ast source ir optimized kernels loops llvm asm cuda ptx bytecode".split()


@overload
def script(
    obj: str,
    *,
    entry: str = "",
    weights: Mapping[str, Any] | None = None,
    constants: Mapping[str, Any] | None = None,
    name: str = "<source>",
    threads: int = 0,
) -> ScriptModule: ...
@overload
def script(obj: type[T]) -> type[T]: ...
@overload
def script(
    obj: Callable[..., Any],
    *,
    threads: int = 0,
    example_inputs: Any = None,
) -> Any: ...
def script(
    obj: Any,
    *,
    entry: str = "",
    weights: Mapping[str, Any] | None = None,
    constants: Mapping[str, Any] | None = None,
    name: str = "<source>",
    threads: int = 0,
    example_inputs: Any = None,
) -> Any:
    """Compiles a function, a module or source text. Each new kind of call compiles what it needs.

    Of source text, `entry` is an expression that gives what to call, `weights` is that module's
    `state_dict`, and `constants` are tensors that the text has as globals. `threads` is by default
    the number of CPUs. `example_inputs`, from which TorchScript infers types, is not needed.
    """
    if threads < 0:
        raise ValueError(f"the number of threads cannot be {threads}")
    if isinstance(obj, str):
        named = None if weights is None else dict(weights)
        return loaded(Program(name, obj, entry, threads, named, dict(constants or {})))
    if entry or weights is not None or constants is not None:
        raise TypeError("`entry`, `weights` and `constants` are for source text")
    if isinstance(obj, (type, Scripted, Library)):
        return obj
    if not callable(obj):
        raise TypeError(f"script takes a function, a module or source, not a {type(obj).__name__}")
    torch = sys.modules.get("torch")
    if torch and isinstance(obj, torch.jit.ScriptModule):
        archive = io.BytesIO()
        torch.jit.save(obj, archive)
        return loaded(Program(obj.original_name, archive.getvalue(), threads=threads))

    from braze._live.capture import Capture

    capture = Capture(obj)
    runner = Runner(Program("", "", threads=threads), capture)
    if torch and isinstance(obj, torch.nn.Module):
        from braze._live.live_module import LiveModule

        return LiveModule.mirror(runner, obj)
    return functools.update_wrapper(ScriptFunction(runner), obj, updated=())


def loaded(program: Program) -> LoadedModule:
    runner = Runner(program)
    runner.model()
    return LoadedModule(runner)


def prepare(model: Scripted, /, *args: Any, **kwargs: Any) -> None:
    """Compiles now what such a call needs, for all sizes that are `Open`."""
    runner = model._runner
    runner.settle().prepare((model._method, args, kwargs), runner.example_helper)


def inspect(model: Scripted, /, *args: Any, stage: str = "optimized", **kwargs: Any) -> str:
    """The text of one of the compiler's stages for such a call, as `braze inspect` prints it."""
    if stage not in _STAGES:
        raise ValueError(f"there is no stage '{stage}', but {', '.join(_STAGES)}")
    if model._path:
        raise ValueError("inspect takes a whole model; script this part of it alone")
    runner = model._runner
    return runner.settle().inspect(_STAGES.index(stage), ("", args, kwargs), runner.example_helper)
