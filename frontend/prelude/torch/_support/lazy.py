"""Packages whose names live in modules that most programs never need."""

from collections.abc import Callable
from typing import Any

from _braze import exports_of, home_of, import_module, unsupported


def lazy_exports(package: str) -> Callable[[str], Any]:
    """A `__getattr__` that gives the package each public name that one of its modules defines."""

    def find(name: str) -> Any:
        home = home_of(package, name)
        if home is not None:
            return getattr(import_module(f"{package}.{home}"), name)
        if name == "__all__":
            return list(exports_of(package))
        unsupported(f"{package}.{name}", "AttributeError", exports_of(package))

    return find
