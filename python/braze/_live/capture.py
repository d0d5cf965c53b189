"""What a function or a module leads to, taken when it is scripted."""

import ast
import contextlib
import copy
import dataclasses
import enum
import importlib
import inspect
import os
import sys
import threading
import types
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Self

from braze._errors import Error, UnsupportedError
from braze._live import libraries
from braze._live.edits import reached_from, take_edits
from braze._live.recipe import Reader, Recipe
from braze._live.values import describe, is_rebuilt
from braze._live.walk import Walk
from braze._program import Program

# Any thread that compiles may ask for more. A child of `fork` lacks the one that may have held it.
_lock = threading.RLock()
os.register_at_fork(after_in_child=lambda: globals().update(_lock=threading.RLock()))


class Capture:
    """It grows as the compiler reads deferred members. What it has taken stays as it was."""

    def __init__(self, root: object) -> None:
        self._start(Recipe(), is_trusted=True)
        walk = self.walk
        if isinstance(root, types.FunctionType):
            walk.own_name = root, root.__name__
        walk.mention(["forward", "setup_context"])
        expression = walk.ref(root)
        if expression.startswith("missing("):
            raise UnsupportedError(ast.literal_eval(expression[len("missing") :]))
        self.recipe.root = expression
        walk.finish()

    def _start(self, recipe: Recipe, is_trusted: bool) -> None:
        self.recipe = recipe
        self.walk = Walk(recipe, describe)
        self._is_trusted = is_trusted
        self._assigned: dict[tuple[str, str], Any] = {}
        self._is_estranged = bool(recipe.homes)
        self._is_torn = False

    @classmethod
    def from_recipe(cls, recipe: Recipe, is_trusted: bool, in_python: Iterable[Any] = ()) -> Self:
        """Only one that `is_trusted` may import modules, read them, and name any class."""
        capture = cls.__new__(cls)
        capture._start(recipe, is_trusted)
        capture.walk.in_python += in_python
        return capture

    @contextlib.contextmanager
    def _growing(self) -> Iterator[Walk]:
        """A walk that stops halfway leaves objects without some of their attributes."""
        with _lock:
            if self._is_torn:
                raise Error("Braze was stopped halfway through this model; script it again")
            self._is_torn = True
            yield self.walk
            self.walk.finish()
            self._is_torn = False

    def _find_homes(self) -> None:
        """Matches the classes and modules of another process with those of this one."""
        if not self._is_estranged:
            return
        self._is_estranged = False
        walk = self.walk
        owners = {key: self._home_at(key) for key in self.recipe.homes}
        for key, owner in owners.items():
            if isinstance(owner, types.ModuleType):
                walk.expressions[-id(vars(owner))] = vars(owner), key
            elif owner is not None:
                walk.expressions[id(owner)], walk.objects[key] = (owner, key), owner
        for key, (owner_key, name) in self.recipe.members.items():
            members = getattr(owners.get(owner_key), "__dict__", {})
            if name in members and not isinstance(members[name], (list, dict, types.ModuleType)):
                walk.expressions.setdefault(id(members[name]), (members[name], key))
                walk.objects.setdefault(key, members[name])
        for subject, name in self.recipe.steps["deferred"].items() if self._is_trusted else ():
            members = getattr(owners.get(subject.partition(".")[0]), "__dict__", {})
            if name in members:
                walk.deferred[subject] = "members", members[name]

    def _home_at(self, key: str) -> Any:
        module, name = self.recipe.homes[key]
        if not self._is_trusted:
            cls = libraries.find(module, name)
            is_data = isinstance(cls, type) and (
                dataclasses.is_dataclass(cls) or issubclass(cls, (tuple, enum.Enum, Exception))
            )
            return cls if is_data else None
        with contextlib.suppress(ImportError):
            importlib.import_module(module)
        return libraries.find(module, name) if name else sys.modules.get(module)

    # The program

    @property
    def objects(self) -> dict[str, Any]:
        return self.walk.objects

    @property
    def has_hooks(self) -> bool:
        return self.walk.has_hooks

    def assign(self, key: str, name: str, value: object) -> None:
        """For the next program."""
        self._assigned[key, name] = copy.copy(value) if type(value) in (list, dict) else value

    def take_edits(self, values: list[Any]) -> list[str]:
        """Takes again all that Python has changed in these objects, and gives its paths."""
        with self._growing() as walk:
            return list(take_edits(walk, values))

    def require_unchanged(self, value: object, changed_paths: Callable[[], list[str]]) -> None:
        """What calls assign stays inside the model, so Python's own object would mislead."""
        if isinstance(value, enum.Enum) or not (reached := reached_from(self.walk, value)):
            return
        for path in changed_paths():
            if (key := path[1:].removesuffix("[:]").partition(".")[0]) in reached:
                raise UnsupportedError(
                    f"giving Python a '{type(reached[key]).__name__}' that was scripted and that "
                    "calls change is not supported yet; read or reset its parts in a method"
                )

    def finished_recipe(self) -> Recipe:
        with self._growing() as walk:
            if self._assigned:
                self._find_homes()
            while self._assigned:
                (key, name), value = self._assigned.popitem()
                walk.put_now("attributes", key, name, value)
            walk.finish()
            while walk.unbound:
                walk.unbound.pop()(walk)
                walk.finish()
            walk.drop_unused_tensors()
            return self.recipe

    def program(self, outdate: Callable[[], None]) -> tuple[Program, Callable[..., Any]]:
        """Also gives the callback of a model of it.

        That calls `outdate` when tensors come late, as the model only copies those, and when it
        fails, as the model would remember the failure.
        """
        reader, capture = Reader(), weakref.proxy(self)
        with _lock:
            text, tensors = reader.read(self.finished_recipe())

        # The collector cannot see what a model holds.
        def callback(request: str, subject: Any, *arguments: Any) -> Any:
            if request == "call":
                return capture.walk.in_python[subject](*arguments[0], **arguments[1])
            try:
                with capture._growing() as walk:
                    if subject:
                        capture._find_homes()
                        walk.take(subject)
                        walk.finish()
                    text, tensors = reader.read(capture.recipe)
            except BaseException:
                outdate()
                raise
            if tensors:
                outdate()
            return text, tensors

        return Program(
            "<live objects>", text, self.recipe.root, constants=tensors, is_live=True
        ), callback

    # Arguments and results

    def is_fixed(self, value: object) -> bool:
        """Whether an argument is taken as it is, for good, rather than for its attributes."""
        if isinstance(value, (type, enum.Enum)) or inspect.isroutine(value):
            return True
        torch = sys.modules.get("torch")
        return bool(torch and isinstance(value, torch.nn.Module))

    def can_take(self, value: object) -> bool:
        is_mapping = isinstance(value, Mapping) and not isinstance(value, dict)
        return is_rebuilt(type(value)) and not is_mapping

    def key_of(self, value: object) -> str:
        key = self.walk.expressions.get(id(value), (None, ""))[1]
        with _lock:
            if key in self.recipe.steps["registered"]:
                return key
        with self._growing() as walk:
            self._find_homes()
            key = walk.ref(value)
            if key not in self.objects:
                key = walk.make(value, key)
            walk.register(key)
        return key

    def class_at(self, key: str) -> Any:
        """None if this process lacks it."""
        with _lock:
            self._find_homes()
        return self.objects.get(key)

    def class_named(self, name: str) -> Any:
        """None unless just one has that name."""
        homes = list(self.recipe.homes.items())
        keys = [key for key, (_, path) in homes if path and path.rpartition(".")[2] == name]
        return self.class_at(keys[0]) if len(keys) == 1 else None

    def object_at(self, key: str) -> Any:
        if (found := self.class_at(key)) is None:
            raise UnsupportedError("the result holds an object that stayed in another process")
        return found

    # Copies

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = type(self).from_recipe(self.finished_recipe().copy(), self._is_trusted)
        twin.walk = self.walk.copy(twin.recipe)
        twin._is_estranged = self._is_estranged
        for name, tensor in self.recipe.tensors.items():
            # PyTorch copies no tensor that has a history, as one that an eager call left has.
            is_leaf = getattr(tensor, "is_leaf", True)
            twin.recipe.tensors[name] = copy.deepcopy(tensor if is_leaf else tensor.detach(), memo)
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        with _lock:
            with self._growing() as walk:
                walk.take_likely_attributes()
            recipe = self.finished_recipe().copy()
        return Capture.from_recipe, (recipe, self._is_trusted, self.walk.in_python)
