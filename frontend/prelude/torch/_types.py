"""The small values that describe a tensor: its dtype, device, sizes and layout."""

from collections.abc import Iterable
from typing import Any

from _braze import dtype_named, get_item, is_instance, make_tuple, runtime, unsupported

_BYTES = {
    "bool": 1,
    "uint8": 1,
    "int8": 1,
    "int16": 2,
    "int32": 4,
    "int64": 8,
    "float16": 2,
    "bfloat16": 2,
    "float32": 4,
    "float64": 8,
    "complex64": 8,
    "complex128": 16,
}
_PARTS = {"complex64": "float32", "complex128": "float64"}
# The bits of the fraction, the largest exponent, and the decimal resolution.
_FLOAT_FORMATS = {
    "float16": (10, 15, 1e-3),
    "bfloat16": (7, 127, 1e-2),
    "float32": (23, 127, 1e-6),
    "float64": (52, 1023, 1e-15),
}


class dtype:
    """The class of the values that `dtype_named` gives."""

    @property
    def _name(self) -> str:
        return runtime("repr", self)[len("torch.") :]

    @property
    def is_floating_point(self) -> bool:
        return self._name in _FLOAT_FORMATS

    @property
    def is_complex(self) -> bool:
        return self._name in _PARTS

    def to_real(self) -> "dtype":
        return dtype_named(_PARTS.get(self._name, self._name))

    def to_complex(self) -> "dtype":
        if self._name in ("float32", "float64"):
            return dtype_named("complex64" if self._name == "float32" else "complex128")
        if self.is_floating_point:
            unsupported("a complex dtype of half precision")
        if not self.is_complex:
            raise RuntimeError(f"{self} has no complex counterpart")
        return self

    @property
    def is_signed(self) -> bool:
        return self._name not in ("bool", "uint8")

    @property
    def itemsize(self) -> int:
        return _BYTES[self._name]

    def __repr__(self) -> str:
        return runtime("repr", self)


class finfo:
    def __init__(self, type: dtype = dtype_named("float32")) -> None:
        type = type.to_real()
        if not type.is_floating_point:
            raise TypeError(f"torch.finfo() requires a floating point type, but got {type}")
        fraction, exponent, self.resolution = _FLOAT_FORMATS[type._name]
        self.dtype = type._name
        self.bits = 8 * type.itemsize
        self.eps = 2.0**-fraction
        self.max = (2.0 - self.eps) * 2.0**exponent
        self.min = -self.max
        self.tiny = self.smallest_normal = 2.0 ** (1 - exponent)


class iinfo:
    def __init__(self, type: dtype) -> None:
        if type.is_floating_point or type.is_complex or type._name == "bool":
            raise TypeError(f"torch.iinfo() requires an integer type, but got {type}")
        self.dtype = type._name
        self.bits = 8 * type.itemsize
        self.min = -1 << (self.bits - 1) if type.is_signed else 0
        self.max = ~self.min if type.is_signed else 255


class device:
    """There is one device, the one that the program runs on. Every name stands for it."""

    _is_constant = True
    type = "cpu"
    index = None

    def __init__(self, type: "str | int | device", index: int | None = None) -> None:
        pass

    def __eq__(self, other: object) -> bool:
        return is_instance(other, device)

    def __ne__(self, other: object) -> bool:
        return not is_instance(other, device)

    def __hash__(self) -> int:
        return 0

    def __enter__(self) -> "device":
        return self

    def __exit__(self, *exception: Any) -> None:
        pass

    def __str__(self) -> str:
        return self.type

    def __repr__(self) -> str:
        return f"device(type='{self.type}')"


class Size(tuple):
    def __new__(cls, sizes: Iterable[int] = ()) -> "Size":
        return make_tuple(cls, list(sizes))

    def numel(self) -> int:
        count = 1
        for size in self:
            count *= size
        return count

    def __getitem__(self, key: int | slice) -> Any:
        if is_instance(key, slice):
            return make_tuple(Size, make_tuple(tuple, self)[key])
        return get_item(self, key)

    def __add__(self, other: tuple[int, ...]) -> "Size":
        return make_tuple(Size, [*self, *other]) if is_instance(other, tuple) else NotImplemented

    def __radd__(self, other: tuple[int, ...]) -> "Size":
        return make_tuple(Size, [*other, *self]) if is_instance(other, tuple) else NotImplemented

    def __repr__(self) -> str:
        return f"torch.Size({list(self)})"


Size.__name__ = "torch.Size"


class _Constant:
    _is_constant = True

    def __init__(self, name: str) -> None:
        self.name = name

    def __repr__(self) -> str:
        return f"torch.{self.name}"


class memory_format(_Constant):
    pass


class layout(_Constant):
    pass
