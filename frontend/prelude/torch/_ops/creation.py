"""Tensors made from sizes, ranges and Python's numbers."""

from collections.abc import Sequence
from typing import Any

import _braze
from _braze import (
    Number,
    Sizes,
    class_of,
    constant,
    copy,
    dtype_named,
    dtype_of,
    int_max,
    iota,
    is_instance,
    is_static,
    known,
    routine,
    sizes_of,
)

from torch._ops.comparison import where
from torch._support.common import (
    Tensor,
    along,
    boolean,
    cast,
    complex128,
    converted,
    float32,
    float64,
    float_type,
    int64,
    int_list,
    is_complex,
    is_float,
    is_inexact,
    is_sequence,
    number_of,
    operator,
    pi,
    refuse_complex,
    require_sizes,
)
from torch._support.layouts import like_elementwise
from torch._types import Size
from torch._types import dtype as DType

type Operand = Tensor | Number

# With one device, one layout and no gradients, these change nothing.
_IDLE_OPTIONS = ("device", "layout", "requires_grad", "pin_memory")


def _accept_options(name: str, options: dict[str, Any]) -> None:
    for option in options:
        if option not in _IDLE_OPTIONS:
            raise TypeError(f"{name}() got an unexpected keyword argument '{option}'")


def _sizes_given(name: str, sizes: Sequence[Any], size: Sizes | None) -> list[int]:
    """The sizes of a call spelled `f(2, 3)`, `f((2, 3))` or `f(size=(2, 3))`."""
    if size is None and not sizes:
        raise TypeError(f"{name}() needs a size")
    result = int_list(sizes if size is None else size)
    require_sizes(name, result)
    return result


# One value


@operator
def full(size: Sizes, fill_value: Number, *, dtype: DType | None = None, **options: Any) -> Tensor:
    _accept_options("full", options)
    value = number_of(fill_value)
    return _braze.full(dtype or _braze.result_type(value), _sizes_given("full", (), size), value)


@operator
def zeros(
    *sizes: Any, size: Sizes | None = None, dtype: DType | None = None, **options: Any
) -> Tensor:
    _accept_options("zeros", options)
    return _braze.full(dtype or float32, _sizes_given("zeros", sizes, size), 0)


@operator
def ones(
    *sizes: Any, size: Sizes | None = None, dtype: DType | None = None, **options: Any
) -> Tensor:
    _accept_options("ones", options)
    return _braze.full(dtype or float32, _sizes_given("ones", sizes, size), 1)


@operator
def empty(*sizes: Any, memory_format: Any = None, **options: Any) -> Tensor:
    result = zeros(*sizes, **options)
    return result if memory_format is None else result.contiguous(memory_format)


@operator
def scalar_tensor(s: Number, *, dtype: DType | None = None, **options: Any) -> Tensor:
    return full((), s, dtype=dtype or float32, **options)


def _laid_out_like(input: Tensor, result: Tensor, memory_format: Any) -> Tensor:
    """A fresh contiguous result, in that format or else in the order of the input's dimensions."""
    if memory_format is not None and memory_format.name != "preserve_format":
        return result.contiguous(memory_format)
    return like_elementwise(result, input)


@operator
def full_like(
    input: Tensor,
    fill_value: Number,
    *,
    dtype: DType | None = None,
    memory_format: Any = None,
    **options: Any,
) -> Tensor:
    result = full(sizes_of(input), fill_value, dtype=dtype or dtype_of(input), **options)
    return _laid_out_like(input, result, memory_format)


@operator
def zeros_like(input: Tensor, **options: Any) -> Tensor:
    return full_like(input, 0, **options)


@operator
def ones_like(input: Tensor, **options: Any) -> Tensor:
    return full_like(input, 1, **options)


empty_like = zeros_like

# Ranges


@operator
def arange(
    start: Number = 0,
    end: Number | None = None,
    step: Number = 1,
    *,
    dtype: DType | None = None,
    **options: Any,
) -> Tensor:
    _accept_options("arange", options)
    if end is None:
        start, end = 0, start
    start, end, step = number_of(start), number_of(end), number_of(step)
    refuse_complex("arange", start, end, step)
    if dtype is boolean or is_complex(dtype):
        raise RuntimeError(f"arange: not defined for {dtype}")
    if step == 0:
        raise RuntimeError("arange: step must be nonzero")
    if (step > 0) & (end < start) | (step < 0) & (end > start):
        raise RuntimeError(f"arange: a step of {step} does not lead from {start} to {end}")
    if is_float(_braze.result_type(start, end, step)):
        count, dtype = int(-((start - end) / step // 1)), dtype or float32
    else:
        count = -((start - end) // step)
    steps = iota(count)
    if is_float(dtype or int64) and is_float(_braze.result_type(start, step)):
        return cast(copy(steps, float64) * step + start, dtype)
    steps = steps if known(step == 1) else steps * int(step)
    return cast(steps if known(start == 0) else steps + int(start), dtype)


def _range_ends(name: str, start: Operand, end: Operand, kind: DType | None) -> tuple[Any, ...]:
    """The ends as numbers, and the dtype of the result."""
    if any([is_instance(x, Tensor) and x.dim() > 0 for x in (start, end)]):
        raise RuntimeError(f"{name}: start and end must be numbers or 0-d tensors")
    start, end = number_of(start), number_of(end)
    usual = float_type(start, end)
    kind = kind or usual
    if is_complex(usual) and not is_complex(kind):
        raise RuntimeError(f"{name}: complex ends do not fit the dtype {kind}")
    return (start, end, kind) if is_inexact(kind) else (int(start), int(end), kind)


@operator
def linspace(
    start: Operand, end: Operand, steps: int, *, dtype: DType | None = None, **options: Any
) -> Tensor:
    _accept_options("linspace", options)
    require_sizes("linspace", (steps,))
    start, end, kind = _range_ends("linspace", start, end, dtype)
    step, at = (end - start) / int_max(steps - 1, 1), copy(iota(steps), float64)
    # Stepping from the nearer end makes both ends exact.
    is_early = at < int_max(steps // 2, 1)
    return cast(where(is_early, start + at * step, end - (steps - 1 - at) * step), kind)


@operator
def logspace(
    start: Operand,
    end: Operand,
    steps: int,
    base: float = 10.0,
    *,
    dtype: DType | None = None,
    **options: Any,
) -> Tensor:
    start, end, kind = _range_ends("logspace", start, end, dtype)
    wide = complex128 if is_complex(kind) else float64
    return cast(base ** linspace(start, end, steps, dtype=wide, **options), kind)


@operator
def eye(n: int, m: int | None = None, *, dtype: DType | None = None, **options: Any) -> Tensor:
    _accept_options("eye", options)
    m = n if m is None else m
    require_sizes("eye", (n, m))
    return cast(along(iota(n), 0, 2) == iota(m), dtype or float32)


@operator
def tril_indices(
    row: int, col: int, offset: int = 0, *, dtype: DType = int64, **options: Any
) -> Tensor:
    return (
        ones(row, col, dtype=boolean, **options).tril(offset).nonzero().t().contiguous().to(dtype)
    )


@operator
def triu_indices(
    row: int, col: int, offset: int = 0, *, dtype: DType = int64, **options: Any
) -> Tensor:
    return (
        ones(row, col, dtype=boolean, **options).triu(offset).nonzero().t().contiguous().to(dtype)
    )


# Windows


def _window(name: str, shape: Any, length: int, periodic: bool, options: dict[str, Any]) -> Tensor:
    """`shape` is a function of the angle, which makes one turn over the window."""
    kind = options.pop("dtype", None) or float32
    _accept_options(name, options)
    require_sizes(name, (length,))
    if not is_float(kind):
        raise RuntimeError(f"{name}: expected a floating-point dtype, but got {kind}")
    angle = copy(iota(length), float64) * (2 * pi / int_max(length - 1 + int(periodic), 1))
    return cast(where(_braze.full(boolean, (), length == 1), 1.0, shape(angle)), kind)


@operator
def hamming_window(
    window_length: int,
    periodic: bool = True,
    alpha: float = 0.54,
    beta: float = 0.46,
    **options: Any,
) -> Tensor:
    def shape(angle: Tensor) -> Tensor:
        return alpha - beta * angle.cos()

    return _window("hamming_window", shape, window_length, periodic, options)


@operator
def hann_window(window_length: int, periodic: bool = True, **options: Any) -> Tensor:
    return hamming_window(window_length, periodic, 0.5, 0.5, **options)


@operator
def blackman_window(window_length: int, periodic: bool = True, **options: Any) -> Tensor:
    def shape(angle: Tensor) -> Tensor:
        return 0.42 - 0.5 * angle.cos() + 0.08 * (2 * angle).cos()

    return _window("blackman_window", shape, window_length, periodic, options)


@operator
def bartlett_window(window_length: int, periodic: bool = True, **options: Any) -> Tensor:
    def shape(angle: Tensor) -> Tensor:
        return 1 - (angle / pi - 1).abs()

    return _window("bartlett_window", shape, window_length, periodic, options)


# Python's numbers and lists


@operator
def result_type(tensor1: Tensor | Number, tensor2: Tensor | Number) -> DType:
    return _braze.result_type(tensor1, tensor2)


@operator
def promote_types(type1: DType, type2: DType) -> DType:
    if type1 is type2:
        return type1
    return _braze.result_type(_braze.full(type1, (), 0), _braze.full(type2, (), 0))


def _is_nested(data: Any) -> bool:
    return is_sequence(data) or class_of(data) is range


def _has_static_structure(data: Any) -> bool:
    if class_of(data) is range:
        return is_static(len(data))
    if is_instance(data, list) and not is_static(data):
        return False
    return not is_sequence(data) or all([_has_static_structure(item) for item in data])


def _dtype_for(elements: list[Any]) -> DType:
    if len(elements) == 0:
        return float32
    kind = boolean
    for element in elements:
        kind = promote_types(kind, _braze.result_type(element))
    return kind


def _sizes_for(data: Any) -> list[int]:
    if not _is_nested(data):
        return []
    return [len(data), *_sizes_for(data[0])] if len(data) > 0 else [0]


def _elements_of(data: Any, sizes: list[int]) -> list[Any]:
    level = [data]
    for dim, size in enumerate(sizes):
        for row in level:
            if not _is_nested(row):
                raise TypeError("not a sequence")
            if len(row) != size:
                raise ValueError(
                    f"expected sequence of length {size} at dim {dim} (got {len(row)})"
                )
        level = [item for row in level for item in row]
    for item in level:
        if _is_nested(item):
            raise TypeError(f"expected a number at dim {len(sizes)}, but got a sequence")
    return level


@operator
def _from_static_data(data: Any, kind: DType | None) -> Tensor:
    if is_instance(data, Tensor):
        return copy(converted(data, kind), kind or dtype_of(data))
    sizes = _sizes_for(data)
    elements = _elements_of(data, sizes)
    return constant(kind or _dtype_for(elements), sizes, [number_of(item) for item in elements])


@operator
def _from_run_time_list(data: list[Any], kind: DType, rank: int) -> Tensor:
    return routine("tensor.from_list", kind, [None] * _braze.static(rank), data, kind)


def tensor(data: Any, *, dtype: DType | None = None, **options: Any) -> Tensor:
    _accept_options("tensor", options)
    if _is_array(data):
        return from_numpy(data).to(dtype=dtype, copy=True)
    if _has_static_structure(data):
        if is_sequence(data) and len(data) > 0 and _is_array(data[0]):
            return tensor(_braze.import_module("numpy").array(data), dtype=dtype)
        return _from_static_data(data, dtype)
    if class_of(data) is range:
        return arange(data.start, data.start + len(data) * data.step, data.step, dtype=dtype)
    level, rank = data, 1
    while len(level) > 0 and _is_nested(level[0]):
        level, rank = [item for row in level for item in row], rank + 1
    return _from_run_time_list(data, dtype or _dtype_for(level), rank)


def _is_array(data: Any) -> bool:
    """Asked by name, so that NumPy need not load."""
    return class_of(data).__name__ == "ndarray"


def from_numpy(array: Any, /) -> Tensor:
    if not _is_array(array):
        raise TypeError(f"from_numpy: expected an array, but got '{class_of(array).__name__}'")
    return array._tensor.detach()


def as_tensor(data: Any, dtype: DType | None = None, device: Any = None) -> Tensor:
    data = from_numpy(data) if _is_array(data) else data
    return data.to(dtype=dtype) if is_instance(data, Tensor) else tensor(data, dtype=dtype)


def _legacy_tensor(kind: DType, *args: Any) -> Tensor:
    """`torch.Tensor(...)` and its kin, which take sizes, data or another tensor."""
    if len(args) == 1 and is_instance(args[0], Tensor):
        return args[0].detach()
    if len(args) == 1 and _is_array(args[0]):
        return as_tensor(args[0], kind)
    if len(args) == 1 and _is_nested(args[0]) and not is_instance(args[0], Size):
        return tensor(args[0], dtype=kind)
    return zeros(*(args or (0,)), dtype=kind)


def _legacy_type(name: str) -> type:
    class TypedTensor:
        dtype = dtype_named(name)

        def __new__(cls, *args: Any, device: Any = None) -> Tensor:
            return _legacy_tensor(cls.dtype, *args)

        @classmethod
        def __class_instancecheck__(cls, value: Any) -> bool:
            return is_instance(value, Tensor) and dtype_of(value) is cls.dtype

    return TypedTensor


BoolTensor = _legacy_type("bool")
ByteTensor = _legacy_type("uint8")
CharTensor = _legacy_type("int8")
ShortTensor = _legacy_type("int16")
IntTensor = _legacy_type("int32")
LongTensor = _legacy_type("int64")
HalfTensor = _legacy_type("float16")
BFloat16Tensor = _legacy_type("bfloat16")
FloatTensor = _legacy_type("float32")
DoubleTensor = _legacy_type("float64")
