"""Hooks mostly collect values in Python's variables, so a call reads and writes those."""

import contextlib
import types
from collections.abc import Callable, Iterator
from typing import Any

from braze._crossing import refill
from braze._errors import UnsupportedError
from braze._live.capture import Capture
from braze._live.functions import Globals
from braze._live.values import is_rebuilt
from braze._runner import Runner


def call_in_step(runner: Runner, capture: Capture, call: Callable[[], Any]) -> Any:
    """The call must have been compiled, or what it writes is not known yet."""
    for path, owner, name in _written_variables(runner, capture):
        if isinstance(owner, types.CellType):
            runner.access(f"set:{path}", _detached([owner.cell_contents]))
        elif not name:
            contents = list(owner) if isinstance(owner, list) else dict(owner)
            runner.access(f"set:{path}", _detached(contents))
        elif hasattr(owner, name):
            runner.access(f"set:{path}", _detached(getattr(owner, name)))
    result = call()
    for path, owner, name in _written_variables(runner, capture):
        with contextlib.suppress(*[AttributeError] if path.endswith("?") else []):
            value = runner.access(f"get:{path}")
            if isinstance(owner, types.CellType):
                owner.cell_contents = value[0]
            elif not name:
                refill(owner, value)
            else:
                setattr(owner, name, value)
    return result


def _written_variables(runner: Runner, capture: Capture) -> Iterator[tuple[str, Any, str]]:
    """For each, its path, its owner, and its name there unless it is the owner's contents."""
    for path in runner.changed_paths():
        key, _, name = path.removeprefix(".").removesuffix("[:]").rstrip("?").partition(".")
        owner = capture.objects.get(key)
        if isinstance(owner, (list, dict, types.CellType)) and not name:
            yield path, owner, name
        elif isinstance(owner, (Globals, type)) or is_rebuilt(type(owner)):
            if name and key not in capture.walk.modules:
                yield path, owner, name
        elif hasattr(owner, "__len__") and key not in capture.walk.modules:
            raise UnsupportedError(
                f"a hook that fills a {type(owner).__name__} is not supported yet"
            )


def _detached(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_detached, value))
    if type(value) is dict:
        return {key: _detached(item) for key, item in value.items()}
    return value.detach() if hasattr(value, "requires_grad") else value
