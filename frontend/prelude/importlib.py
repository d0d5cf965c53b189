"""Python's `importlib`."""

import _braze


def import_module(name: str, package: str | None = None) -> Any:
    level = len(name) - len(name.lstrip("."))
    if level > 0:
        if package is None:
            raise TypeError(f"the 'package' argument is required to import {name!r}")
        name = f"{package.rsplit('.', level - 1)[0]}.{name[level:]}".rstrip(".")
    return _braze.import_module(name)
