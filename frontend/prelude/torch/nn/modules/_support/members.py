"""What a module's `_parameters`, `_buffers` and `_modules` are."""

from collections.abc import Iterator
from typing import Any

from _braze import get_attribute

from torch.nn.modules.module import Module


class Members:
    """The attributes that have some role, as a dict that reads and writes the module itself."""

    def __init__(self, module: Module, *roles: str) -> None:
        self.module = module
        self.roles = roles

    def keys(self) -> list[str]:
        return self.module._names_as(*self.roles)

    def values(self) -> list[Any]:
        return [get_attribute(self.module, name) for name in self.keys()]

    def items(self) -> list[tuple[str, Any]]:
        return [(name, get_attribute(self.module, name)) for name in self.keys()]

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __len__(self) -> int:
        return len(self.keys())

    def __contains__(self, name: str) -> bool:
        return self.module._roles.get(name) in self.roles

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            raise KeyError(name)
        return get_attribute(self.module, name)

    def __setitem__(self, name: str, value: Any) -> None:
        self.module._assign(
            name, value, self.module._roles[name] if name in self else self.roles[0]
        )

    def __delitem__(self, name: str) -> None:
        self.pop(name)

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default

    def pop(self, name: str, *default: Any) -> Any:
        if default and name not in self:
            return default[0]
        member = self[name]
        delattr(self.module, name)
        return member

    def update(self, other: Any) -> None:
        for name, value in dict(other).items():
            self[name] = value
