"""Complex tensors as far as rotary embeddings take them: arithmetic, and changes of shape.

No dtype is complex. Such a tensor is an object around a real one with a last dimension of two.
"""

from collections.abc import Callable
from typing import Any

from _braze import is_instance, same_storage, strided, unsupported

import torch
from torch import Tensor


def _parts(value: Any) -> tuple[Any, Any]:
    """A real operand has no imaginary part."""
    return (value.real, value.imag) if is_instance(value, ComplexTensor) else (value, None)


def _on_each_part(name: str) -> Callable[..., Any]:
    def method(self: "ComplexTensor", *args: Any, **kwargs: Any) -> "ComplexTensor":
        real, imag = [getattr(part, name)(*args, **kwargs) for part in _parts(self)]
        if not same_storage(real, self._pairs):
            return complex(real, imag)
        strides = (*real.stride(), self._pairs.stride(-1))
        return ComplexTensor(strided(real, (*real.shape, 2), strides, real.storage_offset()))

    return method


class ComplexTensor:
    _unsupported_as_result = "a complex tensor"
    device = Tensor.device
    requires_grad = False

    def __init__(self, pairs: Tensor) -> None:
        self._pairs = pairs

    def __getattr__(self, name: str) -> Any:
        unsupported(f"'{name}' of a complex tensor", "AttributeError")

    def __setitem__(self, *args: Any) -> Any:
        unsupported("writing to a complex tensor")

    def __eq__(self, other: Any) -> Any:
        unsupported("comparing complex tensors")

    __iadd__ = __isub__ = __imul__ = __itruediv__ = __setitem__
    __ne__ = __eq__
    __hash__ = object.__hash__

    real = property(lambda self: self._pairs[..., 0])
    imag = property(lambda self: self._pairs[..., 1])
    shape = property(lambda self: self.real.shape)
    ndim = property(lambda self: self.real.ndim)

    def size(self, dim: int | None = None) -> Any:
        return self.real.size(dim)

    def dim(self) -> int:
        return self.ndim

    def __len__(self) -> int:
        return len(self.real)

    def is_complex(self) -> bool:
        return True

    def is_floating_point(self) -> bool:
        return False

    def to(self, device: Any) -> "ComplexTensor":
        if not isinstance(device, (str, int, torch.device)):
            unsupported("converting a complex tensor")
        return self

    __getitem__ = _on_each_part("__getitem__")
    __neg__ = _on_each_part("neg")
    clone = _on_each_part("clone")
    expand = _on_each_part("expand")
    flatten = _on_each_part("flatten")
    permute = _on_each_part("permute")
    repeat = _on_each_part("repeat")
    reshape = _on_each_part("reshape")
    squeeze = _on_each_part("squeeze")
    sum = _on_each_part("sum")
    transpose = _on_each_part("transpose")
    unsqueeze = _on_each_part("unsqueeze")
    view = _on_each_part("view")

    def contiguous(self) -> "ComplexTensor":
        return ComplexTensor(self._pairs.contiguous())

    def conj(self) -> "ComplexTensor":
        return complex(self.real, -self.imag)

    def abs(self) -> Tensor:
        return torch.hypot(self.real, self.imag)

    def angle(self) -> Tensor:
        return torch.atan2(self.imag, self.real)

    def __add__(self, other: Any) -> "ComplexTensor":
        real, imag = _parts(other)
        real = self.real + real
        return complex(real, self.imag.to(real.dtype) if imag is None else self.imag + imag)

    def __sub__(self, other: Any) -> "ComplexTensor":
        return self + -other

    def __rsub__(self, other: Any) -> "ComplexTensor":
        return -self + other

    def __mul__(self, other: Any) -> "ComplexTensor":
        (a, b), (c, d) = _parts(self), _parts(other)
        return complex(a * c, b * c) if d is None else complex(a * c - b * d, a * d + b * c)

    __radd__ = __add__
    __rmul__ = __mul__


Tensor.__class_instancecheck__ = classmethod(
    lambda cls, value: cls is Tensor and is_instance(value, ComplexTensor)
)


def complex(real: Tensor, imag: Tensor) -> ComplexTensor:
    if not real.is_floating_point() or real.dtype != imag.dtype:
        raise RuntimeError(
            f"complex: expected one floating-point dtype, but got {real.dtype} and {imag.dtype}"
        )
    return ComplexTensor(torch.stack(torch.broadcast_tensors(real, imag), -1))


def polar(abs: Tensor, angle: Tensor) -> ComplexTensor:
    return complex(abs * angle.cos(), abs * angle.sin())


def view_as_complex(input: Tensor) -> ComplexTensor:
    if not input.is_floating_point() or input.dim() == 0 or input.size(-1) != 2:
        raise RuntimeError(
            "view_as_complex: expected floats with a last dimension of size 2, "
            f"but got {input.dtype} of shape {list(input.shape)}"
        )
    return ComplexTensor(input)


def view_as_real(input: ComplexTensor) -> Tensor:
    if not is_instance(input, ComplexTensor):
        raise RuntimeError("view_as_real is only supported for complex tensors")
    return input._pairs
