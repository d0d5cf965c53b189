"""Loading and saving models."""

import os
from collections.abc import Mapping, MutableMapping
from typing import IO, Any, TypeAlias

from braze._errors import UnsupportedError
from braze._library import Library
from braze._program import Program
from braze._script import loaded
from braze._scripted import LoadedModule, Scripted

File: TypeAlias = str | os.PathLike[str] | IO[bytes]


def load(
    f: File,
    map_location: Any = None,
    _extra_files: MutableMapping[str, Any] | None = None,
    *,
    entry: str = "",
    weights: Mapping[str, Any] | None = None,
    threads: int = 0,
) -> Any:
    """Loads what `torch.jit.save` or `save` wrote, a .py file, or a .so that `compile` wrote.

    Each name in `_extra_files` gets the bytes of that file of the archive. `entry` and `weights`
    are as for `script`.
    """
    if map_location is not None and str(map_location) != "cpu":
        raise UnsupportedError(f"the package runs models on the CPU, and not on {map_location}")
    named = None if weights is None else dict(weights)
    if isinstance(f, (str, os.PathLike)):
        name = os.fspath(f)
        if name.endswith(".so"):
            if entry or weights is not None or _extra_files:
                raise TypeError(f"{name} is compiled: it has no other entry, weights or files")
            return Library(name, threads)
        if name.endswith(".py"):
            os.stat(name)
            return loaded(Program(os.path.abspath(name), None, entry, threads, named))
        # Not mapped, since the user is free to overwrite it.
        with open(name, "rb") as file:
            contents = file.read()
    else:
        name, contents = str(getattr(f, "name", "<archive>")), f.read()

    from braze import _saved

    if _saved.is_saved(contents):
        if entry or weights is not None:
            raise TypeError(f"{name} was written by `braze.save`, with its entry and its weights")
        runner, files = _saved.read(contents, name, threads)
        model = LoadedModule(runner)
    else:
        model = loaded(Program(name, contents, entry, threads, named))
        files = model._runner.model().extra_files() if _extra_files else {}
    if _extra_files:
        _extra_files.update({key: files[key] for key in _extra_files if key in files})
    return model


def save(m: Scripted, f: File, _extra_files: Mapping[str, str | bytes] | None = None) -> None:
    """Writes a model with its state. To `load` it takes neither its source nor PyTorch."""
    if not isinstance(m, Scripted) or m._path:
        raise TypeError("save takes a whole model, as `script` or `load` gave it")
    from braze import _saved

    _saved.write(m._runner, f, _extra_files or {})
