"""NumPy's arrays, as far as models build tables with them. An array is a tensor in a wrapper."""

import operator

import _braze
import torch
from torch import Tensor

bool_, int32, int64, float32, float64 = (
    torch.bool,
    torch.int32,
    torch.int64,
    torch.float32,
    torch.float64,
)


def _dtype(kind: Any) -> torch.dtype | None:
    if isinstance(kind, type):
        kind = {"bool": "bool", "int": "int64", "float": "float64"}[kind.__name__]
    return getattr(torch, kind) if isinstance(kind, str) else kind


def _tensor(value: Any) -> Tensor:
    if isinstance(value, (ndarray, Tensor)):
        return _unwrapped(value)
    if isinstance(value, (int, float)):
        return torch.tensor(value, dtype=_dtype(type(value)))
    if all([type(item) is int for item in value]) or all([type(item) is float for item in value]):
        return torch.tensor(list(value), dtype=_dtype(type(value[0])) if value else float64)
    return torch.stack(_promoted(value))


def _unwrapped(value: Any) -> Any:
    return value._tensor if isinstance(value, ndarray) else value


def _key(key: Any) -> tuple[Any, ...]:
    """For PyTorch, which takes some lists for tuples, and applies ints before it picks."""
    parts = key if type(key) is tuple else (key,)
    if any([type(part) is slice and part.step is not None and part.step < 0 for part in parts]):
        _braze.unsupported("a negative step in an array of NumPy")
    parts = [
        _tensor(part) if isinstance(part, list) and part else _unwrapped(part) for part in parts
    ]
    if any([isinstance(part, (Tensor, list)) for part in parts]):
        parts = [torch.tensor([part]) if type(part) is int else part for part in parts]
    return tuple(parts)


def _wrapped(x: Tensor) -> Any:
    """What NumPy gives as a scalar is one of Python's numbers here."""
    return ndarray(x) if x.dim() > 0 else x.item()


def _promoted(values: Iterable[Any]) -> list[Tensor]:
    """Unlike PyTorch, NumPy widens floats to hold the integers that they meet."""
    tensors = [_tensor(value) for value in values]
    kind = tensors[0].dtype
    for x in tensors:
        kind = torch.promote_types(kind, x.dtype)
    if kind.is_floating_point and any([x.dtype in (int32, int64) for x in tensors]):
        kind = float64
    return [x.to(kind) for x in tensors]


def _floating(x: Any) -> Any:
    return x.double() if isinstance(x, Tensor) and not x.is_floating_point() else x


def elementwise(operation: Callable[..., Tensor], operands: Any, on_floats: bool = False) -> Any:
    """Python's numbers take the dtype of the arrays, unless a float meets integers."""
    arrays = _promoted([x for x in operands if not isinstance(x, (int, float))])
    if on_floats or any([isinstance(x, float) for x in operands]):
        arrays = [_floating(x) for x in arrays]
    return _wrapped(
        operation(*[x if isinstance(x, (int, float)) else arrays.pop(0) for x in operands])
    )


def _binary(operation: Callable[[Any, Any], Tensor]) -> tuple[Any, Any, Any]:
    """The plain, reflected and augmented methods of one of Python's operators."""

    def plain(self: Any, other: Any) -> Any:
        return elementwise(operation, (self, other), operation is operator.truediv)

    def augmented(self: ndarray, other: Any) -> ndarray:
        result = plain(self, other)
        if result.dtype.is_floating_point and not self.dtype.is_floating_point:
            raise TypeError(f"cannot write floats to an array of {self.dtype}")
        self[...] = result
        return self

    return plain, lambda self, other: plain(other, self), augmented


def _reduction(name: str) -> Callable[..., Any]:
    def method(self: ndarray, axis: Any = None, *, keepdims: bool = False) -> Any:
        x = _floating(self._tensor) if name == "mean" else self._tensor
        return _wrapped(getattr(x, name)(tuple(range(x.dim())) if axis is None else axis, keepdims))

    return method


def _as_on_tensors(name: str) -> Callable[..., Any]:
    return lambda self, *args: ndarray(getattr(self._tensor, name)(*args))


class ndarray:
    def __init__(self, tensor: Tensor) -> None:
        self._tensor = tensor

    def __getattr__(self, name: str) -> NoReturn:
        _braze.unsupported(f"numpy.ndarray.{name}", "AttributeError")

    def __repr__(self) -> NoReturn:
        _braze.unsupported("showing an array of NumPy")

    def __bool__(self) -> bool:
        return bool(self._tensor)

    def __len__(self) -> int:
        return len(self._tensor)

    def __getitem__(self, key: Any) -> Any:
        return _wrapped(self._tensor[_key(key)])

    def __setitem__(self, key: Any, value: Any) -> None:
        self._tensor[_key(key)] = _tensor(value).to(self.dtype)

    shape = property(lambda self: tuple(self._tensor.shape))
    ndim = property(lambda self: self._tensor.dim())
    size = property(lambda self: self._tensor.numel())
    dtype = property(lambda self: self._tensor.dtype)
    T = property(lambda self: self.transpose())

    __add__, __radd__, __iadd__ = _binary(operator.add)
    __sub__, __rsub__, __isub__ = _binary(operator.sub)
    __mul__, __rmul__, __imul__ = _binary(operator.mul)
    __truediv__, __rtruediv__, __itruediv__ = _binary(operator.truediv)
    __floordiv__, __rfloordiv__, __ifloordiv__ = _binary(operator.floordiv)
    __mod__, __rmod__, __imod__ = _binary(operator.mod)
    __pow__, __rpow__, __ipow__ = _binary(operator.pow)
    __lt__, __gt__, _ = _binary(operator.lt)
    __le__, __ge__, _ = _binary(operator.le)
    __eq__, _, _ = _binary(operator.eq)
    __ne__, _, _ = _binary(operator.ne)

    __neg__ = _as_on_tensors("neg")
    __abs__ = _as_on_tensors("abs")
    ravel = _as_on_tensors("ravel")
    reshape = _as_on_tensors("reshape")
    squeeze = _as_on_tensors("squeeze")

    max = _reduction("amax")
    mean = _reduction("mean")
    min = _reduction("amin")
    sum = _reduction("sum")

    def astype(self, dtype: Any) -> ndarray:
        return ndarray(self._tensor.to(_dtype(dtype), copy=True))

    def copy(self) -> ndarray:
        return ndarray(self._tensor.clone(memory_format=torch.contiguous_format))

    def flatten(self) -> ndarray:
        return self.ravel().copy()

    def tolist(self) -> Any:
        return self._tensor.tolist()

    def transpose(self, *axes: Any) -> ndarray:
        return ndarray(self._tensor.permute(*(axes or [list(range(self.ndim))[::-1]])))


def asarray(a: Any, dtype: Any = None) -> ndarray:
    return ndarray(_tensor(a).to(dtype=_dtype(dtype)))


def array(object: Any, dtype: Any = None) -> ndarray:
    return ndarray(_tensor(object).to(dtype=_dtype(dtype), copy=True))


def zeros(shape: Any, dtype: Any = float) -> ndarray:
    return ndarray(torch.zeros(shape, dtype=_dtype(dtype)))


def ones(shape: Any, dtype: Any = float) -> ndarray:
    return ndarray(torch.ones(shape, dtype=_dtype(dtype)))


def arange(*bounds: float, dtype: Any = None) -> ndarray:
    return asarray(torch.arange(*bounds, dtype=_tensor(bounds).dtype), dtype)


def linspace(
    start: float, stop: float, num: int = 50, endpoint: bool = True, *, dtype: Any = None
) -> ndarray:
    points = arange(num) * ((stop - start) / max(num - endpoint, 1)) + start
    if endpoint and num > 1:
        points[-1] = stop
    kind = _dtype(dtype) or float64
    return asarray(points if kind.is_floating_point else points // 1, kind)


def meshgrid(*axes: Any, indexing: str = "xy") -> tuple[ndarray, ...]:
    grids = torch.meshgrid([_tensor(axis) for axis in axes], indexing=indexing)
    return tuple([array(grid.contiguous()) for grid in grids])


def stack(arrays: Iterable[Any], axis: int = 0) -> ndarray:
    return ndarray(torch.stack(_promoted(arrays), axis))


def concatenate(arrays: Iterable[Any], axis: int = 0) -> ndarray:
    return ndarray(torch.cat(_promoted(arrays), axis))


def expand_dims(a: Any, axis: int) -> ndarray:
    return ndarray(_tensor(a).unsqueeze(axis))


def cumsum(a: Any, axis: int | None = None) -> ndarray:
    return ndarray(_tensor(a).flatten().cumsum(0) if axis is None else _tensor(a).cumsum(axis))


def cumprod(a: Any, axis: int | None = None) -> ndarray:
    return ndarray(_tensor(a).flatten().cumprod(0) if axis is None else _tensor(a).cumprod(axis))


def outer(a: Any, b: Any) -> ndarray:
    return asarray(a).reshape(-1, 1) * asarray(b).reshape(1, -1)


def einsum(subscripts: str, *operands: Any) -> Any:
    return _wrapped(torch.einsum(subscripts, *_promoted(operands)))


def apply(name: str, operands: tuple[Any, ...]) -> Any:
    """The function of NumPy that has this name in PyTorch."""
    if name == "pow":
        return elementwise(operator.pow, operands)
    if name in ("maximum", "minimum"):
        pick = getattr(torch, name)
        return elementwise(lambda a, b: pick(*_alike(a, b)), operands)
    keeps_dtype = name in ("abs", "ceil", "floor", "square", "trunc")
    return elementwise(getattr(torch, name), operands, not keeps_dtype)


def _alike(a: Any, b: Any) -> list[Tensor]:
    return [torch.as_tensor(x, torch.result_type(a, b)) for x in (a, b)]
