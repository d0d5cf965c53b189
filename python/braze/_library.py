"""Compiled libraries: writing them, and calling them."""

import functools
import os
import tempfile
from collections.abc import Iterable, Mapping
from typing import Any, Self, TypeAlias

from braze import _native
from braze._crossing import Helper
from braze._errors import Error
from braze._runner import Call
from braze._scripted import Scripted

Example: TypeAlias = tuple[Any, ...] | dict[str, Any]
"""The arguments of a call, by position or by name."""

# The loader knows a library by its path for good, but a file may be compiled again under the same
# one. So each is loaded through a descriptor, which stays open.
_descriptors: dict[tuple[int, ...], int] = {}


def call_of(method: str, example: Example) -> Call:
    if isinstance(example, dict):
        return method, (), example
    if not isinstance(example, tuple):
        raise TypeError("an example is a tuple of arguments, such as `(x,)`, or a dict of them")
    return method, example, {}


def compile(  # noqa: A001
    model: Scripted,
    path: str | os.PathLike[str],
    *examples: Example,
    methods: Mapping[str, Iterable[Example]] | None = None,
    target: str = "",
) -> None:
    """Writes libNAME.so or libNAME.a for calls like the examples, and NAME.h beside it.

    `methods` gives examples for other methods. `target` is as for `braze compile`.
    """
    if not isinstance(model, Scripted):
        raise TypeError(f"compile takes what `script` or `load` gave, not a {type(model).__name__}")
    calls = [call_of(model._path, example) for example in examples]
    for name, more in (methods or {}).items():
        calls += [call_of(model._path_to(name), example) for example in more]
    if not calls:
        raise TypeError("compile needs an example; for a call without arguments, that is `()`")
    model._runner.compile(calls, os.fspath(path), target.split(",") if target else [])


class Library:
    """What `compile` wrote, with a state of its own. Its other methods are its attributes."""

    def __init__(self, path: str | os.PathLike[str], threads: int = 0) -> None:
        status = os.stat(path)
        key = status.st_dev, status.st_ino, status.st_mtime_ns
        if key not in _descriptors:
            _descriptors[key] = os.open(path, os.O_RDONLY)
        self._open(_descriptors[key], os.fspath(path), threads)

    def _open(self, descriptor: int, name: str, threads: int) -> None:
        self._descriptor, self._name, self._threads = descriptor, name, threads
        path = f"/proc/self/fd/{descriptor}"
        try:
            self._native = _native.Library(path, threads)
        except Error as error:
            error.args = (error.message.replace(path, name),)
            raise

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._native.call("", args, kwargs, Helper)

    def _call(self, method: str, /, *args: Any, **kwargs: Any) -> Any:
        return self._native.call(method, args, kwargs, Helper)

    def __getattr__(self, name: str) -> Any:
        if "_native" in vars(self) and name in self._native.method_names():
            return functools.partial(self._call, name)
        if name == "forward":
            return self.__call__
        raise AttributeError(f"the library has no method '{name}'")

    def eval(self) -> Self:
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _native=self._native.clone())
        return twin

    def __getstate__(self) -> tuple[bytes, str, int]:
        with open(f"/proc/self/fd/{self._descriptor}", "rb") as file:
            return file.read(), self._name, self._threads

    def __setstate__(self, state: tuple[bytes, str, int]) -> None:
        contents, name, threads = state
        key = (len(contents), hash(contents))
        if key not in _descriptors:
            with tempfile.TemporaryFile() as file:
                file.write(contents)
                _descriptors[key] = os.dup(file.fileno())
        self._open(_descriptors[key], name, threads)

    def __repr__(self) -> str:
        return f"<braze.Library {self._name}>"
