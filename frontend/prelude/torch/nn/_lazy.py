"""Packages whose names live in modules that most programs never need."""

from collections.abc import Callable
from typing import Any

from _braze import import_module, unsupported


def lazy_exports(package: str, topics: dict[str, str]) -> Callable[[str], Any]:
    """A `__getattr__` for the package. `topics` maps each submodule to its names, spaced apart."""
    homes = {name: topic for topic, names in topics.items() for name in names.split()}

    def find(name: str) -> Any:
        if name in homes:
            return getattr(import_module(f"{package}.{homes[name]}"), name)
        if name == "__all__":
            return list(homes)
        unsupported(f"{package}.{name}", "AttributeError", homes)

    return find
