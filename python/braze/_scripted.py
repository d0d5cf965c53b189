"""What `script` and `load` give."""

from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self

from braze import _native
from braze._errors import UnsupportedError
from braze._runner import Runner

# Spelled out in a function, Dynamo would take it for a call of the class.
_call = _native.Callable.__call__


class Scripted(_native.Callable):
    """Something to call, which lies at a dotted path from a runner's entry."""

    _runner: Runner
    _path: str
    _method: str

    def __init__(self, runner: Runner, path: str = "") -> None:
        vars(self).update(_runner=runner, _path=path, _method=runner.prefix + path)

    def _path_to(self, name: str) -> str:
        return f"{self._path}.{name}" if self._path else name

    def save(self, f: Any, _extra_files: Mapping[str, str | bytes] | None = None) -> None:
        from braze._files import save

        save(self, f, _extra_files)


class ScriptFunction(Scripted):
    """A compiled function or method. `__wrapped__` is Python's own, if there is one."""

    __wrapped__: Callable[..., Any]
    __name__: str

    def __getstate__(self) -> dict[str, Any]:
        # By its name, pickle would find this object in the place of Python's function.
        kept = ("_runner", "_path", "_method", "__name__", "__qualname__", "__doc__")
        return {name: value for name, value in vars(self).items() if name in kept}

    def __repr__(self) -> str:
        return f"<braze.ScriptFunction {getattr(self, '__name__', self._path)}>"


class ScriptModule(Scripted):
    """A compiled module. Its methods, submodules and attributes are its own."""

    def forward(self, /, *args: Any, **kwargs: Any) -> Any:
        return _call(self, *args, **kwargs)

    # What the program has, a type checker cannot know.

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"the module has no attribute '{name}'")


class LoadedModule(ScriptModule):
    """A module of an archive or of source, or a file of functions. Its parts lie in Braze."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or "_runner" not in vars(self):
            raise AttributeError(name)
        path = self._path_to(name)
        kind, _ = self._runner.access(f"list:{path}")
        if kind == "data":
            return self._runner.get(path)
        if kind == "nothing":
            return super().__getattr__(name)
        found = (LoadedModule if kind == "module" else ScriptFunction)(self._runner, path)
        return vars(self).setdefault(name, found)

    def __setattr__(self, name: str, value: Any) -> None:
        self._runner.set(self._path_to(name), value)

    def __getitem__(self, key: int | str) -> Any:
        return getattr(self, key) if isinstance(key, str) else list(self.children())[key]

    def _members(self, *roles: str) -> list[str]:
        members = self._runner.access(f"list:{self._path}")[1]
        return [name for name, role in members.items() if role in roles]

    def _tensor_paths(self, roles: tuple[str, ...], recurse: bool = True) -> Iterator[str]:
        for role in roles:
            yield from self._members(role)
        for name, child in self.named_children() if recurse else ():
            yield from (f"{name}.{path}" for path in child._tensor_paths(roles))

    def _tensors(
        self, *roles: str, prefix: str = "", recurse: bool = True
    ) -> Iterator[tuple[str, Any]]:
        for path in self._tensor_paths(roles, recurse):
            yield f"{prefix}.{path}" if prefix else path, self._runner.get(self._path_to(path))

    def named_children(self) -> Iterator[tuple[str, "LoadedModule"]]:
        for name in self._members("submodule"):
            yield name, LoadedModule(self._runner, self._path_to(name))

    def children(self) -> Iterator["LoadedModule"]:
        return (child for _, child in self.named_children())

    def named_parameters(self, prefix: str = "", recurse: bool = True) -> Iterator[tuple[str, Any]]:
        return self._tensors("parameter", prefix=prefix, recurse=recurse)

    def parameters(self, recurse: bool = True) -> Iterator[Any]:
        return (tensor for _, tensor in self.named_parameters(recurse=recurse))

    def named_buffers(self, prefix: str = "", recurse: bool = True) -> Iterator[tuple[str, Any]]:
        return self._tensors("buffer", "non-persistent buffer", prefix=prefix, recurse=recurse)

    def buffers(self, recurse: bool = True) -> Iterator[Any]:
        return (tensor for _, tensor in self.named_buffers(recurse=recurse))

    def state_dict(self) -> "OrderedDict[str, Any]":
        return OrderedDict(self._tensors("parameter", "buffer"))

    def load_state_dict(self, state_dict: Mapping[str, Any], strict: bool = True) -> None:
        own = set(self._tensor_paths(("parameter", "buffer")))
        if strict and own != state_dict.keys():
            raise RuntimeError(
                f"the state_dict lacks {sorted(own - state_dict.keys())}, "
                f"and the module lacks {sorted(state_dict.keys() - own)}"
            )
        for path in own & state_dict.keys():
            self._runner.set(f"{self._path_to(path)}[:]", state_dict[path])

    def train(self, mode: bool = True) -> Self:
        if mode:
            raise UnsupportedError("a loaded module runs in eval mode alone")
        return self

    def eval(self) -> Self:
        return self

    def to(self, device: Any) -> Self:
        if str(device) != "cpu":
            raise UnsupportedError(f"a loaded module stays as it is, and cannot go to {device}")
        return self

    def cpu(self) -> Self:
        return self

    def __repr__(self) -> str:
        return f"<braze.ScriptModule {self._path or self._runner.program.name}>"
