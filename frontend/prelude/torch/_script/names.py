"""The global names of serialised code. frontend/archive/dialect.cpp brings in those in `__`."""

import builtins
from collections.abc import Callable

from _braze import import_module, is_instance, unsupported, with_known_type

from torch import Tensor
from torch import device as Device
from torch._script import counts, objects, operators, text
from torch._script.objects import CONSTANTS, Module

__all__ = """__definition__ __item__ __script_class__ Any CONSTANTS Device Dict Enum List Module
    ModuleInterface NamedTuple NoneType Optional Tensor Tuple Union annotate fork inf infj int
    isinstance nan nanj number ops print str torch unchecked_cast uninitialized""".split()

__definition__ = objects.definition
__script_class__ = objects.ScriptClass
ModuleInterface = Module

torch = operators.Namespace("aten")
ops = operators.Namespaces()

inf = float("inf")
nan = float("nan")
infj, nanj = complex(0, inf), complex(0, nan)
int = counts.to_int
str = text.text_of


class _Imported:
    """A base class whose module loads only if something derives from it."""

    def __init__(self, module: builtins.str, name: builtins.str) -> None:
        self._place = module, name

    @property
    def __origin__(self) -> type:
        return getattr(import_module(self._place[0]), self._place[1])


Enum = _Imported("enum", "Enum")
NamedTuple = _Imported("typing", "NamedTuple")


def __item__(container: Any, key: Any) -> Any:
    return with_known_type(container, _item, key)


def _item(container: Any, key: Any) -> Any:
    return text.byte_at(container, key) if is_instance(container, builtins.str) else container[key]


def print(*values: Any) -> None:
    builtins.print(*[text.text_of(value) for value in values])


def fork(function: Callable[[], Any]) -> tuple[Any]:
    """A future is its result, in a tuple."""
    return (function(),)


# These get their type as text.


def annotate(kind: builtins.str, value: Any) -> Any:
    """A tensor may stand for a number."""
    if kind == "int":
        return counts.to_int(value)
    if kind == "float":
        return float(value)
    if kind in ("number", "complex") and is_instance(value, Tensor):
        return counts.to_number(value)
    return value


def unchecked_cast[T](kind: builtins.str, value: T) -> T:
    return value


def uninitialized(kind: builtins.str) -> Any:
    """It is copied about but never used. One of its own type costs least where paths meet."""
    return {"bool": False, "int": 0, "float": 0.0, "str": ""}.get(kind)


# Types, for `isinstance`


class _Generic:
    def __init__(self, test: Callable[..., bool], *arguments: Any) -> None:
        self.test = test
        self.arguments = arguments

    def __getitem__(self, arguments: Any) -> "_Generic":
        return _Generic(self.test, *(arguments if is_instance(arguments, tuple) else (arguments,)))


_NO_ITEM = object()


def _is_list(test: Callable[..., bool], value: Any, item: Any) -> bool:
    # A list holds one type.
    if not is_instance(value, list):
        return False
    return test(_NO_ITEM, item) if len(value) == 0 else test(value[0], item)


def _is_dict(test: Callable[..., bool], value: Any, key: Any, item: Any) -> bool:
    if not is_instance(value, dict):
        return False
    return _is_list(test, list(value), key) and _is_list(test, list(value.values()), item)


def _is_tuple(test: Callable[..., bool], value: Any, *items: Any) -> bool:
    if not is_instance(value, tuple) or len(value) != len(items):
        return False
    return all([test(value[i], items[i]) for i in range(len(items))])


NoneType = type(None)
Any = _Generic(lambda test, value: True)
List, Dict, Tuple = _Generic(_is_list), _Generic(_is_dict), _Generic(_is_tuple)
Union = _Generic(lambda test, value, *options: test(value, options))
Optional = _Generic(lambda test, value, option: value is None or test(value, option))
number = (int, float)


def isinstance(value: Any, kind: Any, is_ambiguous: bool = False) -> bool:
    """An empty list or dict has lost its type, which matters if its file allows it several."""

    def test(part: Any, expected: Any) -> bool:
        return isinstance(part, expected, is_ambiguous)

    if value is _NO_ITEM:
        if is_ambiguous:
            unsupported("asking for the type of an empty list or dict")
        return True
    if is_instance(kind, tuple):
        return any([test(value, option) for option in kind])
    if is_instance(kind, _Generic):
        return kind.test(test, value, *kind.arguments)
    if kind is int:
        return is_instance(value, builtins.int) and not is_instance(value, bool)
    return is_instance(value, builtins.str if kind is str else kind)
