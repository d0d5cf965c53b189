"""The expression that rebuilds a value, for each kind of value."""

import collections
import contextvars
import enum
import functools
import inspect
import re
import sys
import types
from typing import Any

from braze._crossing import fault_of, is_tensor
from braze._live import libraries
from braze._live.classes import describe_class, describe_enum_member
from braze._live.functions import describe_function, describe_module
from braze._live.instances import describe_instance, take_contents
from braze._live.walk import Walk, missing
from braze._native import DType
from braze._scripted import ScriptFunction

_HEAP_TYPE = 1 << 9  # The flag of a class that need not be written in C.
# Objects of these classes of libraries have the same attributes in Braze.
_ALIKE = {
    "argparse.Namespace",
    "builtins.object",
    "collections.Counter",
    "collections.OrderedDict",
    "collections.defaultdict",
    "torch.Size",
    "torch.nn.utils.rnn.PackedSequence",
    "types.SimpleNamespace",
}
# Each class, the attributes that give its constructor's arguments.
_MADE_FROM: dict[Any, tuple[str, ...]] = {
    range: ("start", "stop", "step"),
    slice: ("start", "stop", "step"),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    property: ("fget", "fset", "fdel"),
    functools.cached_property: ("func",),
    types.MethodType: ("__func__", "__self__"),
}


def qualified(cls: type) -> str:
    return f"{cls.__module__}.{cls.__qualname__}"


def is_rebuilt(cls: type) -> bool:
    """Whether an instance is no more than its attributes and its items."""
    if issubclass(cls, (int, float, complex, str, bytes, set, frozenset, collections.deque)):
        return False
    return qualified(cls) in _ALIKE or not libraries.is_library(cls.__module__)


def describe(walk: Walk, value: Any) -> str:
    cls = type(value)
    if cls is tuple:
        return walk.refs(value)
    if cls in (list, dict):
        key = walk.make(value, "[]" if cls is list else "{}")
        take_contents(walk, key, value)
        return key
    if name := libraries.name_of(value):
        finder = "library_class" if _is_leaf_class(value) else "library"
        return walk.make(value, f"{finder}({name[0]!r}, {name[1]!r})")
    if isinstance(value, types.ModuleType):
        return describe_module(walk, value)
    if isinstance(value, types.FunctionType):
        return describe_function(walk, value)
    if isinstance(value, type):
        if libraries.is_library(value.__module__) or not value.__flags__ & _HEAP_TYPE:
            return _library_class(walk, value)
        return describe_class(walk, value)
    for special in (_of_torch, _of_numpy, _of_python, _of_braze):
        if expression := special(walk, value):
            return expression
    if is_rebuilt(cls):
        return describe_instance(walk, value)
    if inspect.isroutine(value):
        return missing(f"'{value.__name__}', which is no Python function, is not supported yet")
    return missing(f"an object of the class {qualified(cls)} is not supported yet")


def _is_leaf_class(cls: Any) -> bool:
    """Whether it is one of PyTorch's, and only its own constructor makes its instances."""
    if (
        not isinstance(cls, type)
        or not cls.__module__.startswith("torch.")
        or issubclass(cls, tuple)
    ):
        return False
    is_tensor_class = issubclass(cls, sys.modules["torch"].Tensor)
    return is_tensor_class or (type(cls) is type and not cls.__subclasses__())


def _library_class(walk: Walk, cls: type) -> str:
    """One that no module names."""
    if cls is type(None):
        return "builtins.type(None)"
    return missing(f"the class {qualified(cls)} is not supported yet")


def _made(walk: Walk, value: object, maker: str, *arguments: object) -> str:
    return walk.make(value, f"made({maker}, *{walk.refs(arguments)})")


def _of_python(walk: Walk, value: Any) -> str | None:
    cls = type(value)
    if isinstance(value, enum.Enum):
        return describe_enum_member(walk, value)
    if cls in _MADE_FROM:
        return _made(
            walk, value, walk.ref(cls), *(getattr(value, name) for name in _MADE_FROM[cls])
        )
    if cls in (set, frozenset, collections.deque):
        key = walk.make(value, f"instance({walk.ref(cls)})")
        arguments = (tuple(value), value.maxlen) if cls is collections.deque else (tuple(value),)
        walk.call("contents", key, f"{key}.__init__(", *arguments)
        return key
    if cls in (functools.partial, functools.partialmethod):
        named = ", ".join(f"{name!r}: {walk.ref(each)}" for name, each in value.keywords.items())
        parts = walk.refs([value.func, *value.args])
        return walk.make(value, f"{walk.ref(cls)}(*{parts}, **{{{named}}})")
    if qualified(cls) == "functools._lru_cache_wrapper":
        return _cached(walk, value)
    if isinstance(value, (types.BuiltinMethodType, types.MethodWrapperType)):
        if isinstance(value.__self__, (str, tuple, list, dict, set, frozenset)) or is_tensor(
            value.__self__
        ):
            return walk.make(value, f"member({walk.ref(value.__self__)}, {value.__name__!r})")
    if cls is types.MappingProxyType:
        return walk.ref(dict(value))
    if cls is types.CodeType:
        names = "co_name", "co_varnames", "co_argcount", "co_kwonlyargcount", "co_flags"
        return walk.ref(types.SimpleNamespace(**{name: getattr(value, name) for name in names}))
    if cls is re.Pattern:
        return _made(
            walk, value, "library('re', 'compile')", value.pattern, value.flags & ~re.UNICODE.value
        )
    if cls is contextvars.ContextVar:
        return _made(walk, value, "context_variable", value.name, _contents_of(value))
    if any(qualified(base) == "logging.Logger" for base in cls.__mro__):
        return walk.make(value, f"Logger({value.name!r})")
    if qualified(cls) in ("_thread.lock", "_thread.RLock"):
        return walk.make(value, "contextlib.nullcontext()")
    if qualified(cls) in ("packaging.version.Version", "torch.torch_version.TorchVersion"):
        return _made(walk, value, walk.ref(cls), str(value))
    return None


def _contents_of(variable: "contextvars.ContextVar[Any]") -> tuple[Any, ...]:
    try:
        return (variable.get(),)
    except LookupError:
        return ()


def _cached(walk: Walk, function: Any) -> str:
    inner = function.__wrapped__
    code = getattr(inner, "__code__", None)
    # Such as `is_scipy_available()`, whose answer only Python can find.
    if code is not None and not inspect.signature(inner).parameters:
        is_test = inner.__annotations__.get("return") in (bool, "bool")
        if is_test or function.cache_info().currsize > 0:
            return walk.make(function, f"always({walk.ref(function())})")
    options = function.cache_parameters()
    return _made(
        walk, function, f"functools.lru_cache({options['maxsize']}, {options['typed']})", inner
    )


def _constant(walk: Walk, tensor: Any) -> str:
    name = walk.recipe.new_name("tensor")
    walk.recipe.tensors[name] = tensor
    return name


def _of_numpy(walk: Walk, value: Any) -> str | None:
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(value, numpy.generic) and not isinstance(value, numpy.void):
        return walk.ref(value.item())
    if (
        numpy
        and type(value) in (numpy.ndarray, numpy.memmap)
        and value.dtype.name in DType.__members__
    ):
        return walk.make(value, f"made(array, {_constant(walk, value)})")
    return None


def _of_torch(walk: Walk, value: Any) -> str | None:
    torch = sys.modules.get("torch")
    if torch is None:
        return None
    if isinstance(value, torch.Tensor):
        return _tensor(walk, torch, value)
    if isinstance(value, torch.nn.Module):
        from braze._live import modules

        return modules.describe_module(walk, value)
    if isinstance(value, torch.device):
        return "torch.device('cpu')"
    if isinstance(value, (torch.finfo, torch.iinfo)):
        return _made(walk, value, walk.ref(type(value)), getattr(torch, value.dtype))
    if isinstance(value, torch.autocast):
        return _made(walk, value, "torch.autocast", value.device, value.fast_dtype, value._enabled)
    if isinstance(value, torch.jit.Attribute):
        return walk.ref(value.value)
    if isinstance(value, (torch._ops.OpOverloadPacket, torch._ops.OpOverload)):
        return walk.make(value, f"library('torch.ops', {str(value)!r})")
    if isinstance(value, torch.jit.ScriptFunction) and hasattr(value, "_torchdynamo_inline"):
        return walk.ref(value._torchdynamo_inline)
    return None


def _tensor(walk: Walk, torch: Any, x: Any) -> str:
    if type(x) not in (torch.Tensor, torch.nn.Parameter):
        return missing(f"a tensor of the class {type(x).__name__} is not supported yet")
    if fault := fault_of(x):
        return missing(fault)
    name = _constant(walk, x)
    return f"parameter({name}, {x.requires_grad})" if isinstance(x, torch.nn.Parameter) else name


def _of_braze(walk: Walk, value: Any) -> str | None:
    if isinstance(value, ScriptFunction) and "__wrapped__" in vars(value):
        return walk.ref(value.__wrapped__)
    return None
