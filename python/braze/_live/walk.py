"""The walk over live objects.

Code can reach all of a library through its classes and modules, but uses little of it. So members
are deferred until the compiler reads them. Those that code mentions are taken at once, up to a
limit, so that a model of usual size is whole from the start, and can be saved as it is.
"""

import dataclasses
import math
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

from braze._live.recipe import Recipe, tensors_in
from braze._live.tables import Tables

_MOST_EARLY_FUNCTIONS = 100
_MOST_PLAIN_ITEMS = 64
_SCALARS = (type(None), bool, int, float, complex, str)


def missing(what: str) -> str:
    return f"missing({what!r})"


def is_plain(value: object, depth: int = 0) -> bool:
    """Whether it is data so small that it costs nothing to take it unasked."""
    if type(value) in _SCALARS or type(value).__name__ == "dtype":
        return True
    if not isinstance(value, (tuple, list, dict)) or depth > 2 or len(value) > _MOST_PLAIN_ITEMS:
        return False
    items = [*value, *value.values()] if isinstance(value, dict) else value
    return type(value) in (tuple, list, dict) and all(is_plain(item, depth + 1) for item in items)


def literal_of(value: Any) -> str:
    if type(value) is float and not math.isfinite(value):
        return f"builtins.float('{value}')"
    if type(value) is complex:
        return f"builtins.complex({literal_of(value.real)}, {literal_of(value.imag)})"
    if type(value) is int and value == -(2**63):
        return f"({value + 1} - 1)"
    if type(value) is int and abs(value) >= 2**63:
        return missing("an int of over 64 bits is not supported yet")
    if type(value) is str and any("\ud800" <= character <= "\udfff" for character in value):
        return missing("a str with a surrogate is not supported yet")
    return repr(value)


class Walk:
    """`describe(walk, value)` gives the expression for a value that is new."""

    def __init__(self, recipe: Recipe, describe: "Callable[[Walk, Any], str]") -> None:
        self.recipe = recipe
        self._describe = describe
        self.expressions: dict[int, tuple[object, str]] = {}
        """By identity: each object that has been met, which this keeps, and its expression."""
        self.objects: dict[str, object] = {}
        self.modules: set[str] = set()
        """The keys of the `nn.Module`s."""
        self.tables = Tables()
        self.attributes: dict[str, dict[str, Any]] = {}
        """Of each instance that is no module, as they were taken."""
        self.contents: dict[str, tuple[Any, ...]] = {}
        """Likewise of each list and dict."""
        self.has_hooks = False
        self.in_python: list[Callable[..., Any]] = []
        self.unbound: list[Callable[[Walk], bool]] = []
        """Each tries again to take a variable that had no value, and says whether it could."""
        self.own_name: tuple[object, str] | None = None
        """The root function, and the name that a decorator is about to bind to what it makes."""
        self.files: dict[tuple[str, int], Any] = {}
        self.functions = 0
        self.deferred: dict[str, tuple[str, object]] = {}
        """For "key.name", the step and the value."""
        self._mentioned: set[str] = set()
        self._waiting: dict[str, list[str]] = {}
        self._tasks: deque[Callable[[Walk], object]] = deque()

    def copy(self, recipe: Recipe) -> "Walk":
        twin = Walk(recipe, self._describe)
        for name, part in vars(self).items():
            if name != "recipe":
                setattr(twin, name, part.copy() if hasattr(part, "copy") else part)
        twin._waiting = {name: list(tasks) for name, tasks in self._waiting.items()}
        return twin

    # Values

    def ref(self, value: Any) -> str:
        if type(value) in _SCALARS:
            if type(value) is str and value.isidentifier():
                self.mention([value])
            return literal_of(value)
        if id(value) not in self.expressions:
            self.expressions[id(value)] = value, self._describe(self, value)
        return self.expressions[id(value)][1]

    def refs(self, values: Iterable[Any]) -> str:
        return f"({''.join(f'{self.ref(value)}, ' for value in values)})"

    def make(self, value: object, expression: str, is_registered: bool = False) -> str:
        """Binds a new key to the expression, which may name only what has been made."""
        key = self.recipe.new_name("live")
        self.line("objects", key, f"{key} = {expression}")
        self.expressions[id(value)], self.objects[key] = (value, key), value
        if is_registered:
            self.register(key)
        return key

    def register(self, key: str) -> None:
        """Lets arguments and results name the object."""
        self.line("registered", key, f"register({key!r}, {key})")

    def drop_unused_tensors(self) -> None:
        """Those whose last use an assignment has taken."""
        lines = (line for step in self.recipe.steps.values() for line in step.values())
        unused = self.recipe.tensors.keys() - tensors_in("\n".join(lines))
        for name in unused:
            del self.recipe.tensors[name]
        for identity, (_, expression) in list(self.expressions.items()) if unused else ():
            if not unused.isdisjoint(tensors_in(expression)):
                del self.expressions[identity]

    # Members

    def line(self, step: str, subject: str, text: str) -> None:
        self.recipe.steps[step][subject] = text

    def call(self, step: str, subject: str, start: str, *values: object) -> None:
        """The line that begins so, and has the values as its last arguments."""
        self.later(lambda walk: walk.line(step, subject, f"{start}*{walk.refs(values)})"))

    def put(self, step: str, key: str, name: str, value: object) -> None:
        self.later(lambda walk: walk.put_now(step, key, name, value))

    def put_now(self, step: str, key: str, name: str, value: object) -> None:
        subject, expression = f"{key}.{name}", self.ref(value)
        self.line(step, subject, f"put({key}, {name!r}, {expression})")
        self.line("deferred", subject, "")
        self.deferred.pop(subject, None)
        if key in self.recipe.homes and expression in self.objects:
            self.recipe.members.setdefault(expression, (key, name))

    def defer(self, step: str, key: str, name: str, value: object) -> None:
        subject = f"{key}.{name}"
        if subject not in self.recipe.steps["deferred"] and name.isidentifier():
            self.line("deferred", subject, name)
            self.deferred[subject] = step, value

    def offer(self, step: str, key: str, name: str, value: object, is_wanted: bool = False) -> None:
        """Defers the member, and takes it early if it is wanted or its name is mentioned."""
        self.defer(step, key, name, value)
        subject = f"{key}.{name}"
        if is_wanted or name in self._mentioned:
            self._take_early(subject)
        else:
            self._waiting.setdefault(name, []).append(subject)

    def mention(self, names: Iterable[str]) -> None:
        for name in names:
            self._mentioned.add(name)
            for subject in self._waiting.pop(name, ()):
                self._take_early(subject)

    def _take_early(self, subject: str) -> None:
        self.later(lambda walk: walk.functions < _MOST_EARLY_FUNCTIONS and walk.take(subject))

    def take_likely_attributes(self) -> None:
        """Another process can import what classes and modules hold, but not what instances do."""
        for subject, (step, value) in list(self.deferred.items()):
            is_likely = (
                callable(value)
                or dataclasses.is_dataclass(value)
                or id(value) in self.expressions
                or subject.partition(".")[2] in self._mentioned
            )
            if step == "attributes" and is_likely:
                self.take(subject)
        self.finish()

    def take(self, subject: str) -> bool:
        """Whether it was a deferred member."""
        if subject not in self.deferred:
            return False
        step, value = self.deferred[subject]
        key, _, name = subject.partition(".")
        self.put_now(step, key, name, value)
        return True

    # Order

    def later(self, task: "Callable[[Walk], object]") -> None:
        self._tasks.append(task)

    def finish(self) -> None:
        while self._tasks:
            self._tasks.popleft()(self)
