"""The class of tensors. Most of its methods are the operators of `torch._ops`, found by name."""

from collections.abc import Callable
from typing import Any

from _braze import (
    Number,
    as_operator,
    dtype_named,
    dtype_of,
    import_module,
    is_instance,
    make_method,
    make_tuple,
    pointwise,
    runtime,
    set_view,
    sizes_of,
    strides_of,
    with_class,
)

import torch
from torch import _ops, _support
from torch._types import Size, device


def _is_operand(value: Any) -> bool:
    return (
        is_instance(value, Tensor)
        or is_instance(value, float)
        or is_instance(value, int)
        or is_instance(value, complex)
    )


def _binary(formula: Callable[..., Any]) -> tuple[Any, Any, Any]:
    """The plain, reflected and augmented methods of one of Python's operators."""

    def plain(self: "Tensor", other: Any) -> Any:
        return formula(self, other) if _is_operand(other) else NotImplemented

    def reflected(self: "Tensor", other: Any) -> Any:
        return formula(other, self) if _is_operand(other) else NotImplemented

    def augmented(self: "Tensor", other: Any) -> Any:
        if not _is_operand(other):
            return NotImplemented
        return _support.derived.write_back(self, formula(self, other))

    return as_operator(plain), as_operator(reflected), as_operator(augmented)


def _comparison(name: str) -> Any:
    def method(self: "Tensor", other: Any) -> Any:
        if not _is_operand(other):
            return NotImplemented
        return getattr(_ops.comparison, name)(self, other)

    return as_operator(method)


def _conversion(name: str) -> Any:
    return lambda self, memory_format=None: _ops.conversion._converted(
        self, dtype_named(name), memory_format
    )


class Tensor:
    device = device("cpu")
    requires_grad = False
    grad = grad_fn = None
    is_cpu = is_leaf = True
    is_cuda = is_meta = is_mps = is_nested = is_quantized = is_sparse = False

    def __new__(cls, *args: Any, device: Any = None) -> "Tensor":
        return with_class(_ops.creation._legacy_tensor(dtype_named("float32"), *args), cls)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        return make_method(_ops.method_named(name), self)

    @classmethod
    def __class_getattr__(cls, name: str) -> Any:
        return _ops.method_named(name)

    # What a tensor is

    @property
    @as_operator
    def shape(self) -> Size:
        return make_tuple(Size, sizes_of(self))

    @property
    @as_operator
    def dtype(self) -> "torch.dtype":
        return dtype_of(self)

    @as_operator
    def size(self, dim: int | None = None) -> Any:
        sizes = sizes_of(self)
        return make_tuple(Size, sizes) if dim is None else _support.common.entry_at(sizes, dim)

    @as_operator
    def stride(self, dim: int | None = None) -> Any:
        strides = strides_of(self)
        return strides if dim is None else _support.common.entry_at(strides, dim)

    @as_operator
    def dim(self) -> int:
        return len(sizes_of(self))

    ndimension = dim
    ndim = property(dim)
    layout = property(lambda self: torch.strided)
    itemsize = property(lambda self: self.dtype.itemsize)
    nbytes = property(lambda self: self.numel() * self.itemsize)

    @property
    def data(self) -> "Tensor":
        return _ops.views.detach(self)

    @data.setter
    def data(self, other: "Tensor") -> None:
        set_view(self, other)

    def requires_grad_(self, requires_grad: bool = True) -> "Tensor":
        if self.requires_grad != requires_grad:
            self.requires_grad = requires_grad
        return self

    # Views

    T = property(lambda self: _ops.views._reversed_dims(self))
    H = property(lambda self: _ops.views._matrix_adjoint(self))
    mT = property(lambda self: _ops.views._transposed_matrices(self))
    mH = property(lambda self: _ops.views.adjoint(self))
    real = property(lambda self: torch.real(self), lambda self, value: self.real.copy_(value))
    imag = property(lambda self: torch.imag(self), lambda self, value: self.imag.copy_(value))

    def _neg_view(self) -> "Tensor":
        return _ops.complex_numbers._neg_view(self)

    def view(self, *shape: Any, **keywords: Any) -> "Tensor":
        return _ops.reshaping._view(self, *shape, **keywords)

    # Conversions

    bool = _conversion("bool")
    byte = _conversion("uint8")
    char = _conversion("int8")
    short = _conversion("int16")
    int = _conversion("int32")
    long = _conversion("int64")
    half = _conversion("float16")
    bfloat16 = _conversion("bfloat16")
    float = _conversion("float32")
    double = _conversion("float64")
    cfloat = _conversion("complex64")
    cdouble = _conversion("complex128")

    def numpy(self) -> Any:
        return import_module("numpy").asarray(self.detach())

    @as_operator
    def __bool__(self) -> Any:
        return _ops.conversion.is_nonzero(self)

    @as_operator
    def __int__(self) -> Any:
        return int(_ops.conversion._real_item(self))

    @as_operator
    def __float__(self) -> Any:
        return float(_ops.conversion._real_item(self))

    @as_operator
    def __complex__(self) -> Any:
        return complex(_ops.conversion.item(self))

    @as_operator
    def __index__(self) -> Any:
        if _support.common.is_inexact(dtype_of(self)):
            raise TypeError("only integer tensors of a single element can be converted to an index")
        return int(_ops.conversion.item(self))

    @as_operator
    def __repr__(self) -> str:
        return runtime("repr", self)

    @as_operator
    def __format__(self, spec: str) -> str:
        return runtime("format", self, spec)

    def __hash__(self) -> Any:
        return id(self)

    def __deepcopy__(self, memo: Any) -> "Tensor":
        return with_class(self.clone(), type(self))

    # As a container

    @as_operator
    def __len__(self) -> Any:
        if not sizes_of(self):
            raise TypeError("len() of a 0-d tensor")
        return sizes_of(self)[0]

    @as_operator
    def __getitem__(self, key: Any) -> "Tensor":
        return _support.subscripts.get_item(self, key)

    @as_operator
    def __setitem__(self, key: Any, value: "Tensor | Number") -> None:
        _support.subscripts.set_item(self, key, value)

    @as_operator
    def __contains__(self, element: "Tensor | Number") -> Any:
        return bool(pointwise("eq", self, element).any())

    @as_operator
    def __reversed__(self) -> "Tensor":
        return self.flip(0) if sizes_of(self) else self

    # Arithmetic

    __add__, __radd__, __iadd__ = _binary(lambda a, b: pointwise("add", a, b))
    __sub__, __rsub__, __isub__ = _binary(lambda a, b: _ops.arithmetic._difference(a, b))
    __mul__, __rmul__, __imul__ = _binary(lambda a, b: pointwise("mul", a, b))
    __truediv__, _, __itruediv__ = _binary(lambda a, b: _ops.arithmetic.true_divide(a, b))
    _, __rtruediv__, _ = _binary(lambda a, b: _ops.elementary.reciprocal(b) * a)
    __floordiv__, __rfloordiv__, __ifloordiv__ = _binary(
        lambda a, b: _ops.arithmetic.floor_divide(a, b)
    )
    __mod__, __rmod__, __imod__ = _binary(lambda a, b: _ops.arithmetic.remainder(a, b))
    __pow__, __rpow__, __ipow__ = _binary(lambda a, b: _ops.arithmetic.pow(a, b))
    __matmul__, __rmatmul__, _ = _binary(lambda a, b: _ops.products.matmul(a, b))
    __and__, __rand__, __iand__ = _binary(lambda a, b: _ops.logic.bitwise_and(a, b))
    __or__, __ror__, __ior__ = _binary(lambda a, b: _ops.logic.bitwise_or(a, b))
    __xor__, __rxor__, __ixor__ = _binary(lambda a, b: _ops.logic.bitwise_xor(a, b))
    __lshift__, __rlshift__, __ilshift__ = _binary(lambda a, b: _ops.logic.bitwise_left_shift(a, b))
    __rshift__, __rrshift__, __irshift__ = _binary(
        lambda a, b: _ops.logic.bitwise_right_shift(a, b)
    )

    __eq__ = _comparison("eq")
    __ne__ = _comparison("ne")
    __lt__ = _comparison("lt")
    __le__ = _comparison("le")
    __gt__ = _comparison("gt")
    __ge__ = _comparison("ge")

    __neg__ = as_operator(lambda self: _ops.arithmetic.neg(self))
    __pos__ = as_operator(lambda self: _ops.arithmetic.positive(self))
    __abs__ = as_operator(lambda self: _ops.arithmetic.abs(self))
    __invert__ = as_operator(lambda self: _ops.logic.bitwise_not(self))

    # Methods that differ from the function of their name, or have none

    def where(self, condition: "Tensor", other: "Tensor | Number") -> "Tensor":
        return _ops.comparison.where(condition, self, other)

    def new(self, *args: Any, device: Any = None) -> "Tensor":
        return _ops.creation._legacy_tensor(self.dtype, *args)

    def new_zeros(self, *size: Any, dtype: Any = None, **options: Any) -> "Tensor":
        return _ops.creation.zeros(*size, dtype=dtype or self.dtype, **options)

    def new_ones(self, *size: Any, dtype: Any = None, **options: Any) -> "Tensor":
        return _ops.creation.ones(*size, dtype=dtype or self.dtype, **options)

    def new_full(
        self, size: Any, fill_value: Any, *, dtype: Any = None, **options: Any
    ) -> "Tensor":
        return _ops.creation.full(size, fill_value, dtype=dtype or self.dtype, **options)

    def new_tensor(self, data: Any, *, dtype: Any = None, **options: Any) -> "Tensor":
        return _ops.creation.tensor(data, dtype=dtype or self.dtype, **options)

    new_empty = new_zeros
