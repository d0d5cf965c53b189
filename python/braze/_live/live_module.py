"""What `script` makes of an `nn.Module`: another, with the same tree and the same tensors."""

import contextlib
import copy
import inspect
from collections.abc import Callable, Iterator
from typing import Any, Self

import torch
from torch import nn

from braze._errors import UnsupportedError
from braze._live import modules
from braze._live.capture import Capture
from braze._live.walk import is_plain
from braze._runner import Runner
from braze._scripted import ScriptFunction, ScriptModule

_CONTAINERS = nn.Sequential, nn.ModuleList, nn.ModuleDict, nn.ParameterList, nn.ParameterDict


class _Original:
    """The module that was scripted, and its attributes as they were. No pickle holds them."""

    def __init__(self, module: Any = None) -> None:
        self.module = module
        self.attributes = {} if module is None else dict(vars(module))

    def __reduce__(self) -> tuple[Any, ...]:
        return _Original, ()

    def __deepcopy__(self, memo: dict[int, Any]) -> "_Original":
        twin = _Original()
        twin.module, twin.attributes = self.module, dict(self.attributes)
        return twin


class LiveModule(ScriptModule, nn.Module):  # type: ignore[misc]
    original_name: str
    _key: str
    _original: _Original
    _container: str

    __call__ = nn.Module.__call__

    @classmethod
    def mirror(
        cls, runner: Runner, module: Any, path: str = "", met: dict[int, Any] | None = None
    ) -> Any:
        assert runner.capture is not None
        met = {} if met is None else met
        key = runner.capture.walk.ref(module)
        if key not in runner.capture.objects:
            return module
        module = runner.capture.objects[key]
        if id(module) in met:
            return met[id(module)]
        self = met[id(module)] = cls.__new__(cls)
        ScriptModule.__init__(self, runner, path)
        nn.Module.__init__(self)
        container = next((kind.__name__ for kind in _CONTAINERS if isinstance(module, kind)), "")
        self.__dict__.update(
            original_name=type(module).__name__,
            training=module.training,
            _key=key,
            _original=_Original(module),
            _container=container,
        )
        self._parameters.update(module._parameters)
        self._buffers.update(module._buffers)
        runner.capture.walk.tables.add_scripted(key, self)
        self._non_persistent_buffers_set.update(module._non_persistent_buffers_set)
        for name, child in module._modules.items():
            is_absent = child is None
            self._modules[name] = (
                None if is_absent else cls.mirror(runner, child, self._path_to(name), met)
            )
        return self

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._capture.walk.tables.add_scripted(self._key, self)

    @property
    def _capture(self) -> Capture:
        assert self._runner.capture is not None
        return self._runner.capture

    def as_eager(self) -> Any:
        """A module of the original's class, with this one's present tensors and attributes."""
        if self._original.module is None:
            return None
        eager = object.__new__(type(self._original.module))
        vars(eager).update(self._original.attributes, training=self.training)
        changed = self._runner.changed_paths()
        for name, value in self._original.attributes.items():
            key = self._capture.walk.expressions.get(id(value), (None, ""))[1]
            if key in self._capture.recipe.tensors:
                vars(eager)[name] = self._capture.recipe.tensors[key]
            elif type(value) in (list, dict) and name not in modules.bookkeeping():
                vars(eager)[name] = copy.copy(
                    getattr(self, name) if f".{key}[:]" in changed else value
                )
        for name in self._rebound():
            with contextlib.suppress(AttributeError):
                vars(eager)[name] = getattr(self, name)
        for table in ("_parameters", "_buffers"):
            vars(eager)[table] = {name: getattr(self, name) for name in self.__dict__[table]}
            for name in self.__dict__[table]:
                vars(eager).pop(name, None)
        children = self._modules.items()
        vars(eager)["_modules"] = {name: modules.eager_form_of(child) for name, child in children}
        return eager

    # Attributes. A call writes tensors where they lie, but what it assigns stays inside the model.

    def _place(self, name: str) -> str:
        return f".{self._key}.{name}"

    def _rebound(self) -> list[str]:
        start = self._place("")
        paths = self._runner.changed_paths()
        names = [path.removeprefix(start).rstrip("?") for path in paths if path.startswith(start)]
        return [name for name in names if name.isidentifier()]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or "_key" not in self.__dict__:
            raise AttributeError(name)
        if name in self._modules:
            return self._modules[name]
        if name in self._parameters or name in self._buffers:
            self._fetch_buffers()
            return self._parameters[name] if name in self._parameters else self._buffers[name]
        attributes = self._original.attributes
        value = attributes.get(name, [])
        if is_plain(value) and not isinstance(value, (list, dict)) and name not in self._rebound():
            return value
        is_known = name in attributes or hasattr(type(self._original.module), name)
        if self._original.module is not None and not is_known and not self._is_made(name):
            raise AttributeError(f"'{self.original_name}' object has no attribute '{name}'")
        if inspect.isfunction(inspect.getattr_static(type(self._original.module), name, None)):
            return self.__dict__.setdefault(name, ScriptFunction(self._runner, self._path_to(name)))
        kind, _ = self._runner.access(f"list:{self._place(name)}")
        if kind == "nothing":
            raise AttributeError(f"'{self.original_name}' object has no attribute '{name}'")
        if kind == "data":
            return self._runner.get(self._place(name))
        return ScriptFunction(self._runner, self._path_to(name))

    def _is_made(self, name: str) -> bool:
        """By a call, or by a parametrization."""
        return (
            name in self._rebound()
            or f"{self._key}.{name}" in self._capture.recipe.steps["contents"]
        )

    def __setattr__(self, name: str, value: Any) -> None:
        if "_key" not in self.__dict__ or name in modules.bookkeeping():
            return nn.Module.__setattr__(self, name, value)  # type: ignore[no-any-return]
        if name == "training":
            if value != self.training:
                self.__dict__["training"] = value
                self._replace(name, value)
            return None
        if name in self._modules or isinstance(value, nn.Module):
            self.add_module(name, value)
        is_tensor = name in self._parameters or name in self._buffers
        if not is_tensor and isinstance(value, nn.Parameter):
            raise UnsupportedError(f"a scripted module takes no new parameter, such as '{name}'")
        self._runner.follow_tables()
        self._runner.take_edits([value])
        is_state = name in self._rebound()
        if is_tensor:
            nn.Module.__setattr__(self, name, value)
            self._capture.walk.tables.note(self._key, name, value)
        else:
            if name not in self._original.attributes:
                getattr(self, name)
            self._original.attributes[name] = value
            self.__dict__.pop(name, None)
        # What is set once compiles as a constant. What is set between calls becomes a variable.
        is_data = is_plain(value) or type(value) is torch.Tensor and not value.requires_grad
        if self._runner.has_model() and is_data and name not in self._parameters:
            self._capture.assign(self._key, name, value)
            self._runner.set(self._place(name) + ("?" if is_state else ""), value)
            self._runner.lend(self._place(name), value)
        else:
            self._replace(name, value)
        return None

    def add_module(self, name: str, module: Any) -> None:
        raise UnsupportedError(f"the submodule '{name}' is compiled in; assign it before scripting")

    def __delattr__(self, name: str) -> None:
        raise UnsupportedError(f"a scripted module keeps its attributes, such as '{name}'")

    def _replace(self, name: str, value: Any) -> None:
        self._capture.assign(self._key, name, value)
        self._runner.forget(self._place(name))

    def _fetch_buffers(self) -> None:
        self._runner.follow_tables()
        for name in self._rebound() if self._buffers else ():
            if name in self._buffers:
                self._capture.walk.tables.note(self._key, name, self._runner.get(self._place(name)))

    # What `nn.Module` does with the tables

    def _named_members(self, *args: Any, **kwargs: Any) -> Any:
        for each in self.modules():
            if isinstance(each, LiveModule):
                each._fetch_buffers()
        return super()._named_members(*args, **kwargs)

    def _save_to_state_dict(self, *args: Any, **kwargs: Any) -> None:
        self._fetch_buffers()
        super()._save_to_state_dict(*args, **kwargs)

    def _load_from_state_dict(self, *args: Any, **kwargs: Any) -> None:
        self._fetch_buffers()
        super()._load_from_state_dict(*args, **kwargs)

    def _apply(self, fn: Callable[[Any], Any], recurse: bool = True) -> Self:
        self._fetch_buffers()
        before = {**self._parameters, **self._buffers}
        super()._apply(fn, recurse)
        self._capture.walk.tables.share_conversions(self._key, before)
        return self

    def register_forward_hook(self, *args: Any, **kwargs: Any) -> Any:
        self._require_root()
        return super().register_forward_hook(*args, **kwargs)

    def register_forward_pre_hook(self, *args: Any, **kwargs: Any) -> Any:
        self._require_root()
        return super().register_forward_pre_hook(*args, **kwargs)

    def _require_root(self) -> None:
        if self._path:
            raise UnsupportedError(
                f"'{self._path}' is compiled in; register its hook before scripting"
            )

    def _get_name(self) -> str:
        return f"Scripted{self.original_name}"

    # Containers

    def _items(self) -> Any:
        if not self._container:
            raise TypeError(f"a scripted '{self.original_name}' is no container")
        return self._modules if "Parameter" not in self._container else self._parameters

    def __getitem__(self, key: int | str) -> Any:
        return self._items()[key] if isinstance(key, str) else list(self._items().values())[key]

    def __iter__(self) -> Iterator[Any]:
        items: dict[str, Any] = self._items()
        return iter(items if "Dict" in self._container else items.values())

    def __len__(self) -> int:
        return len(self._items())

    def __bool__(self) -> bool:
        return not self._container or len(self) > 0
