"""Follows the parameters and buffers of modules, which PyTorch replaces right in their dicts.

`half()`, `load_state_dict(assign=True)` and `functional_call` all do so.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from braze._crossing import refill
from braze._errors import UnsupportedError

Tensors: TypeAlias = dict[str, Any]
KINDS = "_parameters", "_buffers"


@dataclass
class _Table:
    own: Tensors
    """The scripted module's."""
    compiled: Tensors
    """What the program has."""
    original: Tensors = field(default_factory=dict)
    seen: Tensors = field(default_factory=dict)
    """What the original had at the last look."""

    def replaced(self) -> Tensors:
        """The original's new tensors, in the place of those that were shared."""
        return {
            name: self.original[name]
            for name, old in self.seen.items()
            if self.original.get(name, old) is not old and self.own.get(name) is old
        }


class Tables:
    def __init__(self) -> None:
        self._tables: dict[tuple[str, str], _Table] = {}
        self.pairs: list[tuple[Tensors, Tensors]] = []
        """While the two of each pair are alike, there is nothing to follow."""

    def copy(self) -> "Tables":
        """A copy of a model shares no tensors with the original."""
        return Tables()

    def add_original(self, key: str, module: Any) -> None:
        for kind in KINDS:
            if original := getattr(module, kind):
                own, compiled, seen = (dict(original) for _ in range(3))
                self._tables[key, kind] = _Table(own, compiled, original, seen)
                self.pairs.append((original, seen))

    def add_scripted(self, key: str, module: Any) -> None:
        for kind in KINDS:
            if own := getattr(module, kind):
                table = self._tables.setdefault((key, kind), _Table({}, dict(own)))
                if table.own is not own:
                    table.own = own
                    self.pairs.append((own, table.compiled))

    def note(self, key: str, name: str, tensor: Any) -> None:
        """Gives the scripted module a tensor that the program already knows of."""
        for kind in KINDS:
            if (table := self._tables.get((key, kind))) and name in table.own:
                table.own[name] = table.compiled[name] = tensor

    def share_conversions(self, key: str, before: Tensors) -> None:
        """`half()` converts the original's parameters with these, so its buffers must follow."""
        for table in filter(None, (self._tables.get((key, kind)) for kind in KINDS)):
            for name, new in table.own.items():
                old = before[name]
                if new is not old and new.device == old.device and table.original.get(name) is old:
                    table.original[name] = table.seen[name] = new

    def follow(self, is_state: Callable[[str, str], bool]) -> list[tuple[str, str, Any]]:
        """The key, the name and the tensor for each that the program lacks."""
        tables = list(self._tables.items())
        if gone := [name for _, each in tables for name in each.compiled.keys() - each.own.keys()]:
            raise UnsupportedError(f"a scripted module keeps its attributes, such as '{gone[0]}'")
        is_reloaded = any(kind == "_parameters" and each.replaced() for (_, kind), each in tables)
        changes = []
        for (key, _), table in tables:
            for name, new in table.replaced().items():
                # Otherwise it is a call of the original that has assigned a buffer.
                is_converted = _is_conversion(table.seen[name], new)
                if (is_reloaded or is_converted) and not is_state(key, name):
                    table.own[name] = new
            for name, old in table.compiled.items():
                if table.own[name] is not old:
                    changes.append((key, name, table.own[name]))
            refill(table.seen, table.original)
            refill(table.compiled, table.own)
        return changes


def _is_conversion(old: Any, new: Any) -> bool:
    are_floats = all(each is not None and each.is_floating_point() for each in (old, new))
    return bool(are_floats and old.dtype != new.dtype and old.shape == new.shape)
