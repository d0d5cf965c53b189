"""The arguments and results that are neither plain tensors nor of Python's own types.

Objects cross as tuples, of which frontend/prelude/torch/_live/crossing.py is the other side.
"""

import collections
import copyreg
import enum
import functools
import sys
import types
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from braze._errors import UnsupportedError
from braze._native import DType, Memory

if TYPE_CHECKING:
    from braze._live.capture import Capture

_MARK = DType.complex128, DType.bool
# The `__torch_function__`s from these modules change at most the class of a result.
_IDLE_OVERRIDES = "torch._C", "torch._tensor", "torchvision.tv_tensors"


@dataclass(frozen=True)
class Open:
    """In an example, a tensor of which some sizes may be others: `Open(x, {0: "batch"})`.

    Sizes of one name are equal.
    """

    tensor: Any
    names: Mapping[int, str]


@dataclass(frozen=True)
class BFloat16:
    """Such a tensor without PyTorch or ml_dtypes: NumPy holds its bits as int16."""

    bits: Any


def is_tensor(value: object) -> bool:
    torch, numpy = sys.modules.get("torch"), sys.modules.get("numpy")
    return bool(
        (torch and isinstance(value, torch.Tensor)) or (numpy and isinstance(value, numpy.ndarray))
    )


def fault_of(x: Any) -> str | None:
    """Why Braze cannot take this tensor of PyTorch's, if it cannot."""
    torch, cls = sys.modules["torch"], type(x)
    has_own_functions = not str(cls.__torch_function__.__module__).startswith(_IDLE_OVERRIDES)
    if cls.__torch_dispatch__ is not torch.Tensor.__torch_dispatch__ or (
        has_own_functions and torch._C._is_torch_function_enabled()
    ):
        return f"a tensor of the class {cls.__name__}, with its own operators, is not supported"
    if x.device.type != "cpu":
        return f"a tensor lies on {x.device}, and the package takes them from the CPU"
    if x.layout != torch.strided or x.is_nested:
        return "a sparse or nested tensor is not supported yet"
    if str(x.dtype).removeprefix("torch.") not in DType.__members__:
        return f"a tensor of {x.dtype} is not supported yet"
    if torch._C._functorch.is_functorch_wrapped_tensor(x):
        return "a call inside `vmap` or another transform of torch.func is not supported"
    return None


def attributes_of(value: object) -> dict[str, Any]:
    """Those in its `__dict__` and its slots."""
    slots: list[str] = copyreg._slotnames(type(value))  # type: ignore[attr-defined]
    found = {name: getattr(value, name) for name in slots if hasattr(value, name)}
    if isinstance(value, collections.defaultdict):
        found["default_factory"] = value.default_factory
    return {**vars(value), **found} if type(value).__dictoffset__ else found


def refill(container: Any, contents: Any) -> None:
    """Past whatever its class overrides."""
    if isinstance(container, list):
        list.__setitem__(container, slice(None), contents)
        return
    base: Any = collections.OrderedDict if isinstance(container, collections.OrderedDict) else dict
    items = list(contents.items())
    base.clear(container)
    for key, item in items:
        base.__setitem__(container, key, item)


def _dtype_named(name: str) -> DType:
    if name not in DType.__members__:
        raise UnsupportedError(f"the dtype {name} is not supported yet")
    return DType[name]


@functools.cache
def _tuple_class(name: str, fields: tuple[str, ...]) -> Any:
    return collections.namedtuple(name.rpartition(".")[2], fields, rename=True)


class Helper:
    """What the native code asks during one call.

    `on_scripted` is told of each object in the result that was there when the model was scripted.
    """

    def __init__(
        self,
        capture: "Capture | None" = None,
        takes_open_sizes: bool = False,
        on_scripted: Callable[[Any], None] | None = None,
    ) -> None:
        self.capture = capture
        self._on_scripted = on_scripted
        self.copies_read_only = False
        self.takes_open_sizes = takes_open_sizes
        self.open_sizes: list[tuple[str, Any, int]] = []
        self.copied_arrays: list[tuple[Any, Any]] = []
        self._copied_containers: list[tuple[Any, Any]] = []
        self._given: list[Any] = []
        self._numbers: dict[int, int] = {}

    # On the way in

    def simplify(self, value: Any) -> Any:
        """Something nearer to what the native code takes."""
        numpy, torch = sys.modules.get("numpy"), sys.modules.get("torch")
        if isinstance(value, DType):
            return value
        if isinstance(value, Open):
            return self._open(value)
        if isinstance(value, BFloat16):
            return self._memory_of(value.bits, DType.bfloat16)
        if numpy and isinstance(value, numpy.ndarray):
            return self._memory_of(value)
        if numpy and isinstance(value, numpy.generic):
            if value.dtype.char in "gGmM":  # Long doubles and times.
                raise UnsupportedError(f"the dtype {value.dtype.name} is not supported yet")
            return value.item()
        if (numpy and isinstance(value, numpy.dtype)) or (torch and isinstance(value, torch.dtype)):
            return _dtype_named(str(value).removeprefix("torch."))
        if torch and isinstance(value, torch.device):
            return str(value)
        if hasattr(type(value), "__dlpack__"):
            return self._memory_of(__import__("numpy").from_dlpack(value))
        if self.capture is not None and (marked := self._marked(value, self.capture)):
            return marked
        bases: tuple[Any, ...] = int, float, complex, tuple
        for base in bases:
            if isinstance(value, base):
                return base(value)
        if isinstance(value, str):
            return str.__str__(value)
        if isinstance(value, (list, Mapping)):
            copy = list(value) if isinstance(value, list) else dict(value)
            self._copied_containers.append((value, copy))
            return copy
        raise TypeError(f"this model cannot take a '{type(value).__qualname__}' as an argument")

    def marked_container(self, container: Any) -> tuple[Any, ...] | None:
        """A list or a dict that holds objects crosses as one, so that changes to it come back."""
        if self.capture is None or not _holds_object(container, self.capture):
            return None
        return self._numbered(type(container).__name__, container, {})

    def require_supported(self, tensor: Any) -> None:
        if fault := fault_of(tensor):
            raise UnsupportedError(fault)

    def is_private(self, value: Any) -> bool:
        """Whether it is an array that no code of the user's can reach."""
        saved = sys.modules.get("braze._saved")
        array = value.bits if isinstance(value, BFloat16) else value
        return saved is not None and isinstance(array, saved.LoadedArray)

    def forget_containers(self) -> None:
        """They are about to be converted again."""
        self._given.clear()
        self._numbers.clear()
        self._copied_containers.clear()

    def _open(self, value: Open) -> Any:
        if not self.takes_open_sizes:
            raise TypeError("`Open` is for examples, and not for a call")
        tensor = value.tensor[...]  # Another object, as one tensor may serve as several examples.
        for dim, name in value.names.items():
            self.open_sizes.append((name, tensor, dim + tensor.ndim if dim < 0 else dim))
        return tensor

    def _memory_of(self, array: Any, dtype: DType | None = None) -> Memory:
        if hasattr(array, "mask"):
            raise TypeError("a masked array is no tensor; use its `filled` method")
        dtype = dtype or _dtype_named(array.dtype.name)
        must_copy = (
            not (array.dtype.isnative and array.flags.aligned)
            or any(stride < 0 or stride % array.itemsize for stride in array.strides)
            or (self.copies_read_only and not array.flags.writeable)
        )
        if must_copy:
            given, array = array, array.astype(array.dtype.newbyteorder("="), order="K")
            self.copied_arrays.append((given, array))
        strides = [stride // array.itemsize for stride in array.strides]
        address = array.__array_interface__["data"][0]
        return Memory(address, dtype, array.shape, strides, array, not array.flags.writeable)

    def _marked(self, value: Any, capture: "Capture") -> tuple[Any, ...] | None:
        if capture.is_fixed(value):
            return *_MARK, capture.key_of(value), 0, None, None
        if not capture.can_take(value):
            return None
        key = capture.key_of(type(value))
        if isinstance(value, tuple):
            return *_MARK, key, 0, (), tuple(value)
        return self._numbered(key, value, attributes_of(value))

    def _numbered(self, key: str, value: Any, attributes: dict[str, Any]) -> tuple[Any, ...]:
        if id(value) in self._numbers:
            return *_MARK, key, self._numbers[id(value)], (), ()
        number = self._numbers[id(value)] = len(self._given)
        self._given.append(value)
        items = (
            value.items() if isinstance(value, dict) else value if isinstance(value, list) else ()
        )
        return *_MARK, key, number, tuple(attributes.items()), tuple(items)

    # On the way out

    def dtype(self, name: str, is_for_torch: bool) -> Any:
        if is_for_torch:
            return getattr(sys.modules["torch"], name)
        return _bfloat16() if name == "bfloat16" else __import__("numpy").dtype(name)

    def bfloat16(self, array: Any) -> Any:
        return array.view(_bfloat16())

    def named_tuple(self, name: str, fields: list[str], items: tuple[Any, ...]) -> Any:
        if name.startswith("<") and self.capture is not None:
            return self._unmarked(name, items, self.capture)
        if cls := self.class_named(name):
            return tuple.__new__(cls, items)
        if name == "torch.Size" and "torch" in sys.modules:
            return sys.modules["torch"].Size(items)
        return _tuple_class(name, tuple(fields))(*items) if fields else items

    def instance(self, name: str, attributes: dict[str, Any]) -> Any:
        if name in ("set", "frozenset"):
            return (set if name == "set" else frozenset)(attributes["_members"])
        return _built(self.class_named(name), attributes, None)

    def stand_in(self, text: str) -> Any:
        if text.startswith("device(") and "torch" in sys.modules:
            return sys.modules["torch"].device("cpu")
        for value in self.capture.objects.values() if self.capture else ():
            if isinstance(value, enum.Enum) and enum.Enum.__repr__(value) == text:
                return value
        raise UnsupportedError(f"{text} as a result is not supported yet")

    def class_named(self, name: str) -> Any:
        return self.capture.class_named(name) if self.capture else None

    def _unmarked(self, mark: str, items: tuple[Any, ...], capture: "Capture") -> Any:
        if mark == "<given>":
            return self._given[items[0]]
        if mark == "<old>":
            found = capture.object_at(items[0])
            if self._on_scripted is not None:
                self._on_scripted(found)
            return found
        if mark == "<new>":
            return _built(capture.class_at(items[0]), items[1], items[2])
        result, moved, changes = items
        for tensor, view in moved:
            if not hasattr(tensor, "untyped_storage"):
                raise UnsupportedError("changing an array's sizes or memory is not supported")
            tensor.data = view
        for number, assigned, deleted, contents in changes:
            target = self._given[number]
            if deleted is None:  # It was made at run time, and came back whole.
                assigned = attributes_of(assigned)
                deleted = attributes_of(target).keys() - assigned.keys()
            for name in deleted:
                object.__delattr__(target, name)
            _update(target, assigned, contents)
        return result

    def finish(self, tensors: list[Any]) -> None:
        """Carries what the call wrote to copies over to the arguments."""
        for given, copy in self.copied_arrays:
            if given.astype(copy.dtype, copy=False).tobytes() != copy.tobytes():
                if not given.flags.writeable:
                    raise ValueError("the program wrote to an array that is read-only")
                overlaps = sys.modules["numpy"].may_share_memory
                others = [each for each in tensors if each is not given and hasattr(each, "flags")]
                if any(overlaps(given, other) for other in others):
                    raise UnsupportedError(
                        "a write to an array that had to be copied, and overlaps another argument"
                    )
                given[...] = copy
        for given, copy in self._copied_containers:
            pairs = zip(_parts_of(given), _parts_of(copy), strict=False)
            if len(given) != len(copy) or any(old is not new for old, new in pairs):
                given.clear()
                (given.extend if isinstance(given, list) else given.update)(copy)


def _holds_object(value: Any, capture: "Capture") -> bool:
    if type(value) in (tuple, list, dict):
        parts = _parts_of(value) if type(value) is dict else value
        return any(_holds_object(part, capture) for part in parts)
    return capture.is_fixed(value) or capture.can_take(value)


def _parts_of(container: Any) -> list[Any]:
    return container if isinstance(container, list) else [*container, *container.values()]


def _bfloat16() -> Any:
    try:
        import ml_dtypes
    except ImportError:
        raise TypeError(
            "NumPy has no bfloat16; install ml_dtypes, or pass PyTorch's tensors"
        ) from None
    return __import__("numpy").dtype(ml_dtypes.bfloat16)


def _built(cls: Any, attributes: dict[str, Any], contents: Any) -> Any:
    """Without the class, as in a process that cannot import it, something plain stands in."""
    if isinstance(contents, tuple):
        return tuple.__new__(cls or tuple, contents)
    if cls is None:
        return types.SimpleNamespace(**attributes) if contents is None else contents
    bases = (collections.OrderedDict, dict, list, BaseException, types.SimpleNamespace, object)
    base: Any = next(base for base in bases if issubclass(cls, base))
    made = base.__new__(cls)
    _update(made, attributes, contents)
    return made


def _update(target: Any, attributes: dict[str, Any], contents: Any) -> None:
    for name, value in attributes.items():
        object.__setattr__(target, name, value)
    if contents is not None:
        refill(target, contents)
