"""Lists and dicts whose items are registered with the module that holds them."""

from collections.abc import Iterable, Iterator
from typing import Any, Self

from _braze import get_attribute, is_static, static

from torch import Tensor
from torch.nn.modules.module import MODULE, Module
from torch.nn.parameter import Parameter


class _List(Module):
    """Its items are attributes, which are named by their positions unless a subclass says so."""

    def _keys(self) -> list[str]:
        return self._names_as(MODULE)

    def _put(self, key: str, item: Any) -> None:
        self.add_module(key, item)

    def _key_at(self, index: int | Tensor) -> str:
        keys = self._keys()
        index = static(int(index) if isinstance(index, Tensor) else index)
        if not -len(keys) <= index < len(keys):
            raise IndexError(f"index {index} is out of range for {len(keys)} items")
        return keys[index]

    def _replace_all(self, items: list[Any]) -> None:
        for key in self._keys():
            delattr(self, key)
        for position, item in enumerate(items):
            self._put(str(position), item)

    def _slice(self, keys: list[str]) -> Self:
        return type(self)([get_attribute(self, key) for key in keys])

    def __len__(self) -> int:
        return len(self._keys())

    def __iter__(self) -> Iterator[Any]:
        return (get_attribute(self, key) for key in self._keys())

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return self._slice(self._keys()[index])
        if isinstance(index, Tensor) or not is_static(index):
            return list(self)[int(index)]
        return get_attribute(self, self._key_at(index))

    def __setitem__(self, index: int, item: Any) -> None:
        self._put(self._key_at(index), item)

    def __delitem__(self, index: int | slice) -> None:
        items = list(self)
        del items[index]
        self._replace_all(items)

    def __iadd__(self, items: Iterable[Any]) -> Self:
        return self.extend(items)

    def append(self, module: Any) -> Self:
        return self.extend([module])

    def extend(self, modules: Iterable[Any]) -> Self:
        for position, item in enumerate(list(modules), len(self)):
            self._put(str(position), item)
        return self

    def insert(self, index: int, module: Any) -> Self:
        items = list(self)
        items.insert(index, module)
        self._replace_all(items)
        return self

    def pop(self, key: int | slice) -> Any:
        item = self[key]
        del self[key]
        return item


class Sequential(_List):
    def __init__(self, *args: Any) -> None:
        super().__init__()
        is_named = len(args) == 1 and isinstance(args[0], dict)
        for key, module in args[0].items() if is_named else enumerate(args):
            self.add_module(str(key), module)

    def forward(self, input: Any) -> Any:
        for module in self:
            input = module(input)
        return input

    def _slice(self, keys: list[str]) -> Self:
        return type(self)({key: get_attribute(self, key) for key in keys})

    def __add__(self, other: "Sequential") -> "Sequential":
        return Sequential(*self, *other)

    def __mul__(self, count: int) -> "Sequential":
        return Sequential(*(list(self) * count))

    __rmul__ = __mul__


class ModuleList(_List):
    def __init__(self, modules: Iterable[Module] | None = None) -> None:
        super().__init__()
        if modules is not None:
            self.extend(modules)

    def __add__(self, other: Iterable[Module]) -> "ModuleList":
        return ModuleList([*self, *other])

    def _child_lines(self) -> list[str]:
        """Shows a run of like modules once."""
        texts = [repr(module) for module in self]
        starts = [i for i, text in enumerate(texts) if i == 0 or text != texts[i - 1]]
        return [
            f"({start}): {texts[start]}"
            if end - start == 1
            else f"({start}-{end - 1}): {end - start} x {texts[start]}"
            for start, end in zip(starts, [*starts[1:], len(texts)])
        ]


class ParameterList(_List):
    def __init__(self, values: Iterable[Any] | None = None) -> None:
        super().__init__()
        self._size = 0
        if values is not None:
            self.extend(values)

    def _keys(self) -> list[str]:
        return [str(position) for position in range(self._size)]

    def _put(self, key: str, item: Any) -> None:
        setattr(self, key, _as_parameter(item))
        self._size = max(self._size, int(key) + 1)

    def _replace_all(self, items: list[Any]) -> None:
        raise TypeError("a ParameterList can only grow at its end")


class _Dict(Module):
    """Its items are attributes, named by their keys. Subclasses give `keys` and `__setitem__`."""

    def values(self) -> list[Any]:
        return [get_attribute(self, key) for key in self.keys()]

    def items(self) -> list[tuple[str, Any]]:
        return [(key, get_attribute(self, key)) for key in self.keys()]

    def __len__(self) -> int:
        return len(self.keys())

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __contains__(self, key: str) -> bool:
        return key in self.keys()

    def __getitem__(self, key: str) -> Any:
        if not is_static(key):
            return dict(self.items())[key]
        if key not in self:
            raise KeyError(key)
        return get_attribute(self, key)

    def __delitem__(self, key: str) -> None:
        delattr(self, key)

    def pop(self, key: str) -> Any:
        item = self[key]
        del self[key]
        return item

    def clear(self) -> None:
        for key in self.keys():
            del self[key]

    def update(self, modules: Any) -> None:
        for key, item in modules.items() if hasattr(modules, "items") else modules:
            self[key] = item


class ModuleDict(_Dict):
    def __init__(self, modules: Any = None) -> None:
        super().__init__()
        if modules is not None:
            self.update(modules)

    def keys(self) -> list[str]:
        return self._names_as(MODULE)

    def __setitem__(self, key: str, module: Module) -> None:
        self.add_module(key, module)


class ParameterDict(_Dict):
    def __init__(self, parameters: Any = None) -> None:
        super().__init__()
        self._keys: list[str] = []
        if parameters is not None:
            self.update(parameters)

    def keys(self) -> list[str]:
        return list(self._keys)

    def __setitem__(self, key: str, value: Any) -> None:
        setattr(self, key, _as_parameter(value))
        if key not in self._keys:
            self._keys.append(key)

    def __delitem__(self, key: str) -> None:
        delattr(self, key)
        self._keys.remove(key)

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default

    def update(self, parameters: Any) -> None:
        """As in PyTorch, a plain dict's items enter in the order of their keys."""
        if type(parameters) is dict:
            parameters = [(key, parameters[key]) for key in sorted(parameters)]
        super().update(parameters)


def _as_parameter(value: Any) -> Any:
    is_plain = isinstance(value, Tensor) and not isinstance(value, Parameter)
    return Parameter(value) if is_plain else value
