"""A program and the model that runs it, which is made anew when the program's tensors change."""

import contextlib
import copy
import functools
import os
import sys
import threading
import weakref
from typing import TYPE_CHECKING, Any, TypeAlias

from braze import _native
from braze._crossing import Helper, attributes_of, is_tensor
from braze._errors import Error, UnsupportedError
from braze._program import Program

if TYPE_CHECKING:
    from braze._live.capture import Capture

Call: TypeAlias = tuple[str, tuple[Any, ...], dict[str, Any]]

# Held while a model is replaced. A child of `fork` lacks the thread that may have held it.
_lock = threading.RLock()
os.register_at_fork(after_in_child=lambda: globals().update(_lock=threading.RLock()))


class Runner:
    def __init__(self, program: Program, capture: "Capture | None" = None) -> None:
        self.program = program
        self.capture = capture
        self.prefix = "" if capture is None else "live:"
        """Comes before the name of a method."""
        self.was_set = False
        self._model: _native.Model | None = None
        self.ready: _native.Model | None = None
        """The model, unless something is to be done before the next call."""
        self._is_outdated = False
        self._carried: dict[str, Any] = {}
        """The state that the next model starts with."""
        self._lent: dict[str, Any] = {}
        self.tables = [] if capture is None else capture.walk.tables.pairs
        """A `ready` model needs these to be alike, and to be current itself."""
        runner = weakref.proxy(self)
        self.make_helper = functools.partial(
            Helper, capture, on_scripted=lambda value: runner.require_unchanged(value)
        )
        self._make_own_helper = functools.partial(Helper, capture)
        """For values that the user does not get."""
        if sys.modules.get("torch"):
            from braze import _watch
            from braze._untraced import keep_from_dynamo

            for called_by_native_code in (Runner, Helper, _watch):
                keep_from_dynamo(called_by_native_code)

    def call(self, method: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """`_native.Callable` comes here unless the model is `ready`."""
        model = self.settle()
        call = functools.partial(model.call, method, args, kwargs, self.make_helper)
        if self.capture is None or not self.capture.has_hooks:
            return call()
        from braze._live.hooks import call_in_step

        model.foresee(method, args, kwargs, self.make_helper)
        return call_in_step(self, self.capture, call)

    def require_unchanged(self, value: object) -> None:
        if self.capture is not None and not self.capture.has_hooks:
            self.capture.require_unchanged(value, self.changed_paths)

    # The model

    def outdate(self) -> None:
        self._is_outdated, self.ready = True, None

    def model(self) -> _native.Model:
        with _lock:
            self.follow_tables()
            if self._model is None or self._is_outdated or not self._model.is_current():
                self._carried = self.state()
                self._model = self.ready = None
                self._is_outdated = False
                model = self._new_model()
                model.start_watching()
                for path, value in self._carried.items():
                    model.access(f"{self.prefix}set:{path}", (value,), {}, self._make_own_helper)
                self._model, self._carried = model, {}
            return self._model

    def settle(self) -> _native.Model:
        """The model, with all that the user has written to the copies that `get` gave."""
        with _lock:
            self._take_back()
            model = self.model()
            if self.capture is None or not self.capture.has_hooks:
                self.ready = None if self._is_outdated else model
            return model

    def follow_tables(self) -> None:
        if self.capture is None or _native.are_alike(self.tables):
            return
        with _lock:
            changed = self.changed_paths()
            tables = self.capture.walk.tables
            for key, name, tensor in tables.follow(lambda key, name: f".{key}.{name}" in changed):
                self.capture.assign(key, name, tensor)
                self.forget(f".{key}.{name}")

    def _new_model(self, is_for_gpu: bool = False) -> _native.Model:
        if self.capture is None:
            _make_watchable(self.program)
            return _native.Model(self.program, self.make_helper, is_for_gpu, None)
        torch = sys.modules.get("torch")
        if torch and (dtype := torch.get_default_dtype()) != torch.float32:
            raise UnsupportedError(f"{dtype} as the default dtype is not supported")
        runner = weakref.proxy(self)
        program, callback = self.capture.program(lambda: runner.outdate())
        program.threads = self.program.threads
        _make_watchable(program)
        helper = functools.partial(Helper, weakref.proxy(self.capture))
        return _native.Model(program, helper, is_for_gpu, callback)

    # Attributes

    def access(self, method: str, *args: Any) -> Any:
        return self.model().access(self.prefix + method, args, {}, self.make_helper)

    def get(self, path: str) -> Any:
        """A copy. What is written to it before the next call is then set."""
        if path in self._lent:
            return self._lent[path]
        return self.lend(path, self.access(f"get:{path}"))

    def lend(self, path: str, value: Any) -> Any:
        if not isinstance(value, (int, float, complex, str, type(None))):
            self._lent[path], self.ready = value, None
        return value

    def set(self, path: str, value: Any) -> None:
        self._lent.pop(path.removesuffix("[:]").rstrip("?"), None)
        self._take_back()
        self.access(f"set:{path}", value.detach() if hasattr(value, "detach") else value)
        self.was_set = True

    def _take_back(self) -> None:
        self.follow_tables()
        lent, self._lent = self._lent, {}
        # All are compared first, as two may be copies of one tensor.
        edited = [path for path in lent if not _are_equal(lent[path], self.access(f"get:{path}"))]
        for path in edited:
            self.set(path, lent[path])
        if lent:
            self.take_edits(list(lent.values()))

    def take_edits(self, values: list[Any]) -> None:
        """Has the next model start with what Python has changed in these scripted objects."""
        for path in self.capture.take_edits(values) if self.capture else ():
            self.forget(path)

    def changed_paths(self) -> list[str]:
        return list(self._carried) if self._model is None else self._model.changed_paths()

    def has_model(self) -> bool:
        return self._model is not None and not self._is_outdated

    def state(self) -> dict[str, Any]:
        """A copy of all that calls and `set` have changed."""
        if self._model is None:
            return self._carried
        state = {}
        for path in self._model.changed_paths():
            if any(part in path for part in ("__closure__", "__defaults__", "__globals__")):
                raise UnsupportedError(f"copying the state in '{path}' is not supported yet")
            with contextlib.suppress(*[AttributeError] if path.endswith("?") else []):
                state[path] = self._model.access(
                    f"{self.prefix}get:{path}", (), {}, self._make_own_helper
                )
        return state

    def forget(self, path: str) -> None:
        """Outdates the model, and lets the next one take this attribute from the program."""
        with _lock:
            self._lent.pop(path, None)
            self._carried = {p: v for p, v in self.state().items() if p.rstrip("?") != path}
            self._model = self.ready = None

    # Examples

    def example_helper(self) -> Helper:
        return Helper(self.capture, takes_open_sizes=True)

    def compile(self, examples: list[Call], path: str, targets: list[str]) -> None:
        self._take_back()
        if self.was_set and self.capture is None:
            raise UnsupportedError(
                "a library starts as the model was loaded, and would lack what has been set since"
            )
        with _lock:
            model = self._new_model(is_for_gpu=any(each.startswith("sm_") for each in targets))
        model.compile(examples, path, targets, functools.partial(Helper, takes_open_sizes=True))

    # Copies

    def __getstate__(self) -> dict[str, Any]:
        with _lock:
            self._take_back()
            parts = {"program": self.program, "capture": self.capture, "state": self.state()}
            return {**parts, "was_set": self.was_set, "version": _native.version}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["capture"] is not None and state["version"] != _native.version:
            raise Error(f"Braze {state['version']} made this model, and this is {_native.version}")
        Runner.__init__(self, state["program"], state["capture"])
        self._carried, self.was_set = copy.copy(state["state"]), state["was_set"]


def _make_watchable(program: Program) -> None:
    """Before a model takes the tensors' addresses, which this may change."""
    torch = sys.modules.get("torch")
    tensors = *program.constants.values(), *(program.weights or {}).values()
    if weights := [x for x in tensors if torch and isinstance(x, torch.Tensor)]:
        from braze._exports import Exports
        from braze._watch import leave_checkpoint

        exports = Exports()
        for weight in weights:
            leave_checkpoint(weight, exports)


def _are_equal(a: Any, b: Any) -> bool:
    if is_tensor(a) and is_tensor(b):
        return (
            a.shape == b.shape
            and a.dtype == b.dtype
            and bool(((a == b) | (a != a) & (b != b)).all())
        )
    if isinstance(a, dict) and isinstance(b, dict):
        return _are_equal(list(a.items()), list(b.items()))
    if isinstance(a, (list, tuple)) and isinstance(b, (list, tuple)):
        return len(a) == len(b) and all(map(_are_equal, a, b))
    if a is b or type(a) is not type(b):
        return a is b
    if attributes := attributes_of(a):
        return _are_equal(attributes, attributes_of(b))
    return bool(a == b)
