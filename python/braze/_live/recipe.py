"""The program that rebuilds live objects, as plain data."""

import re
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

_HEAD = """\
import builtins, contextlib, functools
import torch
from torch._live import *
"""
_TENSOR = re.compile(r"\b_tensor\d+\b")
# All objects are made first. A dataclass reads its members, and a set or a dict hashes its keys.
STEPS = "objects", "deferred", "members", "dataclasses", "attributes", "contents", "registered"


def tensors_in(text: str) -> set[str]:
    return set(_TENSOR.findall(text))


@dataclass
class Recipe:
    """Each object is a global, named by its key. frontend/prelude/torch/_live/ has the calls."""

    root: str = ""
    steps: dict[str, dict[str, str]] = field(default_factory=lambda: {step: {} for step in STEPS})
    """The lines of each step, by what they set, so that a later one replaces an earlier.

    "deferred" has no lines, but the name of each member that has yet to be taken, or else "".
    """
    tensors: dict[str, Any] = field(default_factory=dict)
    homes: dict[str, tuple[str, str]] = field(default_factory=dict)
    """For the key of a class, its module and its qualified name. For that of a module, "" too."""
    members: dict[str, tuple[str, str]] = field(default_factory=dict)
    """For the key of a member of a class or a module, that one's key and the member's name."""
    count: int = 0

    def new_name(self, kind: str) -> str:
        self.count += 1
        return f"_{kind}{self.count}"

    def copy(self) -> "Recipe":
        """It shares only the tensors."""
        steps = {step: dict(lines) for step, lines in self.steps.items()}
        return Recipe(
            self.root, steps, dict(self.tensors), dict(self.homes), dict(self.members), self.count
        )


class Reader:
    """How much of a growing recipe one model has been given."""

    def __init__(self) -> None:
        self._counts = dict.fromkeys(STEPS, 0)
        self._tensors: set[str] = set()

    def read(self, recipe: Recipe) -> tuple[str, dict[str, Any]]:
        """The new part of the program, and the new tensors that it has as globals."""
        lines = [_HEAD]
        for step in STEPS:
            new = dict(islice(recipe.steps[step].items(), self._counts[step], None))
            self._counts[step] += len(new)
            lines += _deferrals(new) if step == "deferred" else new.values()
        text = "\n".join(lines)
        names = (tensors_in(text) & recipe.tensors.keys()) - self._tensors
        self._tensors |= names
        return text, {name: recipe.tensors[name] for name in sorted(names)}


def _deferrals(members: dict[str, str]) -> list[str]:
    by_owner: dict[str, list[str]] = {}
    for subject, name in members.items():
        if name:
            by_owner.setdefault(subject.partition(".")[0], []).append(name)
    return [f"defer({key}, {key!r}, {' '.join(names)!r})" for key, names in by_owner.items()]
