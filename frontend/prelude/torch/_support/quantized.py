"""Quantised tensors: plain integer tensors, with their parameters beside them.

Such a tensor is no `Tensor` to the specialiser, so an operator cannot mistake its integers for its
values.
"""

from collections.abc import Callable
from typing import Any

from _braze import copy, dtype_named, dtype_of, full, is_instance, pointwise, unsupported

from torch._support.common import Tensor, along, canonical_dim, cast, float32, float64, int32
from torch._types import _Constant, dtype, iinfo

_LINE_WIDTH = 80
# Smaller scales are raised to this, which float16 can still hold.
_LEAST_SCALE = 6.0999998822808266e-05


class QuantizedDType(dtype):
    _is_constant = True
    _stands_for = "a quantised dtype"
    is_floating_point = False

    def __init__(self, name: str, integers: str) -> None:
        self.name, self.integers = name, dtype_named(integers)
        limits = iinfo(self.integers)
        self.least, self.most = limits.min, limits.max

    itemsize = property(lambda self: self.integers.itemsize)

    def __repr__(self) -> str:
        return f"torch.{self.name}"


class QScheme(_Constant):
    pass


DTYPES = {
    "int8": QuantizedDType("qint8", "int8"),
    "uint8": QuantizedDType("quint8", "uint8"),
    "int32": QuantizedDType("qint32", "int32"),
}
PER_TENSOR = QScheme("per_tensor_affine")
PER_CHANNEL = QScheme("per_channel_affine")
PER_CHANNEL_FLOAT = QScheme("per_channel_affine_float_qparams")


def steps_of(x: Tensor, scale: Tensor | float) -> Tensor:
    """x / scale, rounded as PyTorch does it: by way of a float32 reciprocal."""
    scale = cast(scale, float32) if is_instance(scale, Tensor) else full(float32, (), scale)
    return x * pointwise("div", 1.0, scale)


def saturated(levels: Tensor, kind: QuantizedDType) -> Tensor:
    """Whole floats as the integers of `kind`. A NaN gives the greatest."""
    levels = cast(levels, float64) if kind.integers is int32 else levels
    below = pointwise("where", levels < kind.most, levels, kind.most)
    return copy(pointwise("max", below, kind.least), kind.integers)


def parameters_for(x: Tensor, least: int, most: int) -> tuple[Tensor, Tensor]:
    """The scale and the zero point, as float64, that spread x and 0 over these levels."""
    low, high = cast(x.min().clamp(max=0), float64), cast(x.max().clamp(min=0), float64)
    scale = (high - low) / (most - least)
    is_flat = cast(scale, float32).reciprocal().isinf()
    zero_point = pointwise("where", is_flat, most if -least >= most else least, least - low / scale)
    scale = pointwise("where", is_flat, 0.1, scale.clamp(min=_LEAST_SCALE))
    return scale, zero_point.round().clamp(least, most)


def _of_the_integers(name: str) -> Callable[..., Any]:
    return lambda self, *args, **kwargs: getattr(self.integers, name)(*args, **kwargs)


def _rearranging(name: str, keeps_channels: bool = False) -> Callable[..., Any]:
    def method(self: "QuantizedTensor", *args: Any, **kwargs: Any) -> Any:
        if self.axis is not None and not keeps_channels:
            unsupported(f"'{name}' of a tensor that is quantised per channel")
        result = getattr(self.integers, name)(*args, **kwargs)
        if is_instance(result, tuple):
            return tuple([self._around(part) for part in result])
        return self._around(result)

    return method


def _refused(self: "QuantizedTensor", *operands: Any) -> Any:
    unsupported("this operation on a quantised tensor")


class QuantizedTensor:
    """Without an axis, the scale and the zero point are numbers. With one, they are vectors."""

    _stands_for = "a quantised tensor"
    is_quantized = True
    requires_grad = is_sparse = is_nested = False

    def __init__(self, integers: Tensor, scale: Any, zero_point: Any, axis: int | None) -> None:
        self.integers, self.scale, self.zero_point, self.axis = integers, scale, zero_point, axis

    def _around(self, integers: Tensor) -> "QuantizedTensor":
        if dtype_of(integers) is not dtype_of(self.integers):
            unsupported("another dtype for a quantised tensor")
        return QuantizedTensor(integers, self.scale, self.zero_point, self.axis)

    def __getattr__(self, name: str) -> Any:
        unsupported(f"'{name}' of a quantised tensor", "AttributeError")

    # Its values

    def dequantize(self) -> Tensor:
        if self.axis is None:
            return copy(self.integers.long() - self.zero_point, float32) * self.scale
        scale, zero_point = [along(v, self.axis, self.ndim) for v in (self.scale, self.zero_point)]
        return cast((copy(self.integers, dtype_of(scale)) - zero_point) * scale, float32)

    def int_repr(self) -> Tensor:
        return self.integers.clone()

    def item(self) -> float:
        return self.dequantize().item()

    def __repr__(self) -> str:
        notes = [f"size={tuple(self.shape)}", f"dtype={self.dtype}"]
        notes += [f"quantization_scheme={self.qscheme()}", f"scale={self.scale}"]
        notes += [f"zero_point={self.zero_point}"]
        text = repr(self.dequantize())[:-1].partition(", size=")[0]
        width = len(text.split("\n")[-1]) + 2
        for note in notes if self.axis is None else [*notes, f"axis={self.axis}"]:
            fits = width + len(note) + 2 <= _LINE_WIDTH
            text += (", " if fits else ",\n       ") + note
            width = (width + 2 if fits else len("tensor(")) + len(note)
        return text + ")"

    # Its parameters

    def qscheme(self) -> QScheme:
        if self.axis is None:
            return PER_TENSOR
        return PER_CHANNEL_FLOAT if self.zero_point.is_floating_point() else PER_CHANNEL

    def _parameter[T](self, value: T, per_channel: bool) -> T:
        if per_channel != (self.axis is not None):
            raise RuntimeError(f"a tensor with the scheme {self.qscheme()} has no such parameter")
        return value

    def q_scale(self) -> float:
        return self._parameter(self.scale, False)

    def q_zero_point(self) -> int:
        return self._parameter(self.zero_point, False)

    def q_per_channel_scales(self) -> Tensor:
        return self._parameter(self.scale, True)

    def q_per_channel_zero_points(self) -> Tensor:
        return self._parameter(self.zero_point, True)

    def q_per_channel_axis(self) -> int:
        return self._parameter(self.axis, True)

    # Its shape

    dtype = property(lambda self: DTYPES[dtype_of(self.integers)._name])
    device = property(lambda self: self.integers.device)
    shape = property(lambda self: self.integers.shape)
    ndim = property(lambda self: self.integers.ndim)
    T = property(_rearranging("t"))

    size, stride, dim, numel = map(_of_the_integers, ("size", "stride", "dim", "numel"))
    element_size, is_contiguous = map(_of_the_integers, ("element_size", "is_contiguous"))
    is_floating_point, __len__ = map(_of_the_integers, ("is_floating_point", "__len__"))

    view, reshape, flatten = map(_rearranging, ("view", "reshape", "flatten"))
    t, transpose, permute = map(_rearranging, ("t", "transpose", "permute"))
    squeeze, expand, narrow = map(_rearranging, ("squeeze", "expand", "narrow"))
    split, chunk, unbind = map(_rearranging, ("split", "chunk", "unbind"))
    select, repeat = map(_rearranging, ("select", "repeat"))
    clone, contiguous, detach, cpu, to = [
        _rearranging(name, True) for name in ("clone", "contiguous", "detach", "cpu", "to")
    ]

    def unsqueeze(self, dim: int) -> "QuantizedTensor":
        dim, axis = canonical_dim(dim, self.ndim + 1), self.axis
        axis = axis + 1 if axis is not None and dim <= axis else axis
        return QuantizedTensor(self.integers.unsqueeze(dim), self.scale, self.zero_point, axis)

    def __getitem__(self, key: Any) -> "QuantizedTensor":
        if self.axis is None:
            return self._around(self.integers[key])
        if self.axis != 0 or not is_instance(key, int):
            unsupported("this subscript of a tensor that is quantised per channel")
        scale, zero_point = self.scale[key].item(), self.zero_point[key].item()
        return QuantizedTensor(self.integers[key], scale, zero_point, None)

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __matmul__ = _refused
    __truediv__ = __rtruediv__ = __neg__ = __setitem__ = __bool__ = _refused
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = _refused
    __hash__ = object.__hash__


Tensor.__class_instancecheck__ = classmethod(
    lambda cls, value: cls is Tensor and is_instance(value, QuantizedTensor)
)
