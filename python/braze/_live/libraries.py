"""What Braze has of its own is taken by name: PyTorch, NumPy and Python's library."""

import functools
import sys
import sysconfig
import types
from typing import Any

_OWN = {"braze", "einops", "numpy", "packaging", "torch", "tqdm", "typing_extensions"}
# Plain Python on top of PyTorch, whose objects differ from those that Braze's constructors make.
_AS_SOURCE = (
    "torch.ao.",
    "torch.nn.utils.parametrizations",
    "torch.nn.utils.prune",
    "torch.nn.utils.spectral_norm",
    "torch.nn.utils.weight_norm",
)
# Where to look for an object's public name, as its own is often that of a private module.
_PUBLIC = """
    builtins math operator itertools functools collections collections.abc abc typing types enum
    dataclasses contextlib contextvars copy inspect re os.path warnings
    torch torch.overrides torch.nn torch.nn.functional torch.nn.init torch.nn.utils.rnn
    torch.linalg torch.fft torch.special torch.jit torch.amp torch.autograd torch.compiler torch.fx
    torch.nn.attention torch.distributions torch.utils.checkpoint torch.signal.windows
    numpy einops einops.layers.torch braze
""".split()
_RENAMED = {"posixpath": "os.path"}


def is_library(module_name: str) -> bool:
    top = module_name.partition(".")[0]
    if top in _OWN:
        return not module_name.startswith(_AS_SOURCE)
    if top not in sys.stdlib_module_names:
        return False
    # A file of the user's may hide one of Python's.
    file = getattr(sys.modules.get(top), "__file__", None) or _stdlib_folder()
    return file.startswith(_stdlib_folder()) and "site-packages" not in file


@functools.cache
def _stdlib_folder() -> str:
    return (sys.modules["os"].__file__ or sysconfig.get_path("stdlib")).rpartition("/")[0]


def home_of(value: object) -> str:
    """The module of a function's code or of a class. A decorator's wrapper claims another."""
    if isinstance(value, types.FunctionType):
        return str(value.__globals__.get("__name__"))
    return str(getattr(value, "__module__", None))


def _public_in(module: str) -> list[tuple[str, Any]]:
    """Python's own modules list all that they have, which leaves out what they only import."""
    members = vars(sys.modules[module])
    is_pythons = module.partition(".")[0] in sys.stdlib_module_names
    names = members.get("__all__", members) if is_pythons else members
    return [(name, members.get(name)) for name in list(names)]


@functools.lru_cache(1)
def _index(modules: tuple[str, ...]) -> dict[int, tuple[object, str, str]]:
    """By identity: each object, which this keeps alive, its module and its name."""
    index: dict[int, tuple[object, str, str]] = {}
    for takes_aliases in (False, True):
        for module in modules:
            for name, value in _public_in(module):
                is_data = isinstance(
                    value, (int, float, str, tuple, list, dict, set, types.ModuleType)
                )
                if is_data or value is None or name.startswith("__"):
                    continue
                is_routine = isinstance(
                    value, (type, types.FunctionType, types.BuiltinFunctionType)
                )
                if takes_aliases or (is_routine and value.__name__ == name):
                    index.setdefault(id(value), (value, module, name))
    return index


def name_of(value: object) -> tuple[str, str] | None:
    """The module and the dotted path under which Braze would have the value."""
    if isinstance(value, types.ModuleType):
        name = _RENAMED.get(value.__name__, value.__name__)
        return (name, "") if is_library(name) else None
    is_source = isinstance(value, (type, types.FunctionType)) and not is_library(home_of(value))
    if is_source:
        return None
    if found := _index(tuple(name for name in _PUBLIC if name in sys.modules)).get(id(value)):
        return found[1:]
    if isinstance(value, (types.MethodDescriptorType, types.WrapperDescriptorType)):
        owner = value.__objclass__
        if owner.__module__ == "torch._C" and "Tensor" in owner.__name__:
            return "torch", f"Tensor.{value.__name__}"
        path = name_of(owner)
        return path and (path[0], f"{path[1]}.{value.__name__}")
    if not isinstance(value, (type, types.FunctionType, types.BuiltinFunctionType)):
        return None
    module = str(value.__module__)
    if module == "torch._tensor" and value.__qualname__.startswith("Tensor."):
        return "torch", value.__qualname__
    if is_library(module) and find(module, value.__qualname__) is value:
        return module, value.__qualname__
    return None


def find(module: str, path: str) -> object:
    """Among the modules that have been imported. None if there is no such thing."""
    found: object = sys.modules.get(module)
    for name in path.split("."):
        found = getattr(found, name, None)
    return found
