"""What all operators share: their decorator, dtypes, and the handling of dimensions and sizes."""

from collections.abc import Callable, Sequence
from typing import Any

from _braze import (
    Number,
    Sizes,
    as_operator,
    class_of,
    copy,
    dtype_named,
    dtype_of,
    full,
    is_instance,
    known,
    known_contiguous,
    make_class,
    make_tuple,
    offset_of,
    result_type,
    select,
    sizes_of,
    static,
    strided,
    strides_of,
)

from torch._tensor import Tensor
from torch._types import dtype

type Dims = int | Sequence[int] | None

boolean = dtype_named("bool")
uint8 = dtype_named("uint8")
int32 = dtype_named("int32")
int64 = dtype_named("int64")
float16 = dtype_named("float16")
bfloat16 = dtype_named("bfloat16")
float32 = dtype_named("float32")
float64 = dtype_named("float64")
complex64 = dtype_named("complex64")
complex128 = dtype_named("complex128")

inf = float("inf")
nan = float("nan")
pi = 3.141592653589793


def operator(function: Callable[..., Any] | None = None, *, compute: str | None = None) -> Any:
    """Marks a formula as an operator.

    With `compute="float"`, where the tensor arguments promote to a half, the formula gets them as
    float32, and its floating results are rounded once.
    """
    if function is None:
        return in_full_precision if compute == "float" else as_operator
    return as_operator(function)


def in_full_precision(function: Callable[..., Any]) -> Callable[..., Any]:
    formula = as_operator(function)

    def rounded_once(*args: Any, **kwargs: Any) -> Any:
        tensors = [x for x in (*args, *kwargs.values()) if is_instance(x, Tensor)]
        kind = result_type(*tensors) if tensors else float32
        if not is_half(kind):
            return formula(*args, **kwargs)
        args = [widened(x) for x in args]
        kwargs = {name: widened(x) for name, x in kwargs.items()}
        return rounded(formula(*args, **kwargs), kind)

    return as_operator(rounded_once)


def named_result(name: str, *fields: str) -> Callable[..., Any]:
    """A maker of tuples whose items have names, as in `x.max(0).values`."""
    title = f"torch.return_types.{name}"

    def text(items: tuple[Tensor, ...]) -> str:
        lines = [f"\n{field}={item!r}" for field, item in zip(fields, items)]
        return f"{title}({','.join(lines)})"

    cls = make_class(title, (tuple,), {"_fields": fields, "__repr__": text})
    return lambda *items: make_tuple(cls, items)


# Dtypes


def is_half(kind: dtype) -> bool:
    return kind is float16 or kind is bfloat16


def is_float(kind: dtype) -> bool:
    return kind is float32 or kind is float64 or kind is float16 or kind is bfloat16


def is_complex(kind: dtype) -> bool:
    return kind is complex64 or kind is complex128


def is_inexact(kind: dtype) -> bool:
    """Whether it is floating or complex."""
    return kind is float32 or is_float(kind) or is_complex(kind)


def part_type(kind: dtype) -> dtype:
    """The dtype of the real part."""
    return float32 if kind is complex64 else float64 if kind is complex128 else kind


def complex_type(kind: dtype) -> dtype:
    """The complex dtype of this precision."""
    return complex64 if kind is float32 else complex128 if kind is float64 else kind.to_complex()


def can_cast(from_: dtype, to: dtype) -> bool:
    """Whether a result of one dtype may be written into a tensor of the other."""
    if is_complex(from_) or is_complex(to):
        return is_complex(to)
    return is_float(to) or not (is_float(from_) or (to is boolean and from_ is not boolean))


def cast(x: Tensor, kind: dtype | None) -> Tensor:
    """x itself if it has that dtype, or if none is given."""
    return x if kind is None or dtype_of(x) is kind else copy(x, kind)


def converted(value: Tensor | Number, kind: dtype | None) -> Tensor:
    """As `tensor_of`, where the user has asked for the dtype: an imaginary part may be dropped."""
    if not is_instance(value, Tensor):
        return full(kind, (), value)
    if is_complex(dtype_of(value)) and not (kind is None or kind is boolean or is_complex(kind)):
        return copy(value.real, kind)
    return cast(value, kind)


def conjugate(x: Tensor) -> Tensor:
    """As `torch.conj`, which a program of real numbers then need not load."""
    return x.conj() if is_complex(dtype_of(x)) else x


def tensor_of(value: Tensor | Number, kind: dtype) -> Tensor:
    """A tensor or a number as a tensor of that dtype."""
    return cast(value, kind) if is_instance(value, Tensor) else full(kind, (), value)


def float_type(*operands: Tensor | Number) -> dtype:
    """The dtype of a result that is floating even for integers."""
    kind = result_type(*operands)
    return kind if is_inexact(kind) else float32


def computed_in(kind: dtype) -> dtype:
    return float32 if is_half(kind) else kind


def floating(x: Tensor) -> Tensor:
    """Takes bools and integers to the default float."""
    return x if is_inexact(dtype_of(x)) else copy(x, float32)


def widened(value: Any) -> Any:
    """Takes a tensor of halves to float32, and leaves all else alone."""
    if is_instance(value, Tensor) and is_half(dtype_of(value)):
        return copy(value, float32)
    return value


def rounded(result: Any, kind: dtype) -> Any:
    """A result, or a tuple of them, with its floating tensors as `kind`."""
    if is_instance(result, tuple):
        return make_tuple(class_of(result), [rounded(item, kind) for item in result])
    if is_instance(result, Tensor) and is_float(dtype_of(result)):
        return cast(result, kind)
    return result


def require_float(name: str, x: Tensor) -> None:
    if not is_float(dtype_of(x)):
        raise RuntimeError(f"{name}: expected a floating-point tensor, but got {dtype_of(x)}")


def require_inexact(name: str, x: Tensor) -> None:
    if not is_inexact(dtype_of(x)):
        raise RuntimeError(
            f"{name}: expected a floating-point or complex tensor, but got {dtype_of(x)}"
        )


def refuse_complex(name: str, *operands: Tensor | Number) -> None:
    if is_complex(result_type(*operands)):
        raise RuntimeError(f"{name}: not defined for complex numbers")


def require_same_dtype(name: str, first: Tensor, *others: Tensor) -> None:
    for other in others:
        if dtype_of(other) is not dtype_of(first):
            raise RuntimeError(
                f"{name}: expected tensors of the same dtype, "
                f"but got {dtype_of(first)} and {dtype_of(other)}"
            )


def refuse_bool(name: str, *operands: Tensor | Number) -> None:
    if result_type(*operands) is boolean:
        raise RuntimeError(f"{name}: not defined for bool tensors")


def number_of(value: Tensor | Number) -> Number:
    """A number, which may have been given as a tensor of one element."""
    return value.item() if is_instance(value, Tensor) else value


# Dimensions


def rank_of(x: Tensor) -> int:
    return len(sizes_of(x))


def canonical_dim(dim: int, rank: int) -> int:
    """The dimension as a constant, counted from the front. Rank 0 accepts 0 and -1."""
    dim = static(dim)
    if not is_instance(dim, int):
        raise TypeError(f"a dimension must be an int, not {class_of(dim).__name__}")
    count = rank or 1
    if dim < -count or dim >= count:
        raise IndexError(
            f"Dimension out of range (expected to be in range of [{-count}, {count - 1}], "
            f"but got {dim})"
        )
    return dim + count if dim < 0 else dim


def canonical_dims(dims: Dims, rank: int) -> list[int]:
    """One or several distinct dimensions, in the order given. None stands for all."""
    if dims is None:
        return list(range(rank))
    if not is_sequence(dims):
        return [canonical_dim(dims, rank)]
    result = []
    for dim in dims:
        dim = canonical_dim(dim, rank)
        if dim in result:
            raise RuntimeError(f"dim {dim} appears multiple times in the list of dims")
        result.append(dim)
    return result


def entry_at(entries: Sizes, dim: int) -> int:
    """The size or the stride of one dimension."""
    if not entries:
        raise IndexError(f"Dimension specified as {dim} but tensor has no dimensions")
    return entries[canonical_dim(dim, len(entries))]


def is_sequence(value: Any) -> bool:
    return is_instance(value, tuple) or is_instance(value, list)


def int_list(arguments: Sequence[Any]) -> list[int]:
    """The ints of a call that may be spelled `f(2, 3)` or `f((2, 3))`."""
    if len(arguments) == 1 and is_sequence(arguments[0]):
        arguments = arguments[0]
    return [value if class_of(value) is int else as_int(value) for value in arguments]


def as_int(value: Any) -> int:
    if is_instance(value, Tensor):
        return value.__index__()
    if not is_instance(value, int):
        raise TypeError(f"expected an int, but got {class_of(value).__name__}")
    return int(value)


def wrapped(position: int, size: int) -> int:
    """A position that counts from the end if it is negative."""
    return select(position < 0, position + size, position)


# Sizes and layouts


def product(sizes: Sizes) -> int:
    result = 1
    for size in sizes:
        result *= size
    return result


def numel_of(x: Tensor) -> int:
    return product(sizes_of(x))


def same_sizes(a: Sizes, b: Sizes) -> bool:
    """Compares sizes, which may be symbolic, without a branch."""
    if len(a) != len(b):
        return False
    result = True
    for i in range(len(a)):
        result &= a[i] == b[i]
    return result


def require_sizes(name: str, sizes: Sizes) -> None:
    for size in sizes:
        if size < 0:
            raise RuntimeError(f"{name}: a size must not be negative, but got {list(sizes)}")


def require_countable(name: str, sizes: Sizes) -> None:
    """For sizes that the program chose, whose product may wrap."""
    count = 1.0
    for size in sizes:
        count *= size
    if count >= 2.0**63:
        raise RuntimeError(f"{name}: the number of elements in shape {list(sizes)} overflows")


def replaced[T](items: Sequence[T], position: int, item: T) -> list[T]:
    result = list(items)
    result[position] = item
    return result


def contiguous_strides(sizes: Sizes) -> list[int]:
    strides = [1] * len(sizes)
    for dim in range(len(sizes) - 1, 0, -1):
        strides[dim - 1] = strides[dim] * sizes[dim]
    return strides


def dense(x: Tensor, kind: dtype | None = None) -> Tensor:
    """A fresh contiguous copy."""
    return copy(x, kind or dtype_of(x), list(range(rank_of(x))))


def compact(x: Tensor) -> Tensor:
    """A fresh result, laid out contiguously."""
    return x if known_contiguous(x) else dense(x)


def reshaped(x: Tensor, sizes: Sizes) -> Tensor:
    """A contiguous tensor as a view of other sizes, which are not checked."""
    return strided(x, sizes, contiguous_strides(sizes), offset_of(x))


def sliced(x: Tensor, dim: int, start: int, length: int) -> Tensor:
    """The view of a range of one dimension, which is not checked."""
    strides = strides_of(x)
    sizes = replaced(sizes_of(x), dim, length)
    return strided(x, sizes, strides, offset_of(x) + start * strides[dim])


def permuted(x: Tensor, order: Sequence[int]) -> Tensor:
    """The view of x's dimensions `order`, which are not checked."""
    sizes, strides = sizes_of(x), strides_of(x)
    return strided(x, [sizes[d] for d in order], [strides[d] for d in order], offset_of(x))


def moved(x: Tensor, source: int, destination: int) -> Tensor:
    """The view with one dimension moved. Neither position is checked."""
    if source == destination:
        return x
    order = [d for d in range(rank_of(x)) if d != source]
    order.insert(destination, source)
    return permuted(x, order)


def along(vector: Tensor, dim: int, rank: int) -> Tensor:
    """A vector as a view of that rank, whose other sizes are 1."""
    sizes = replaced([1] * rank, dim, sizes_of(vector)[0])
    return strided(vector, sizes, [strides_of(vector)[0]] * rank, offset_of(vector))


def at_least_1d(x: Tensor) -> Tensor:
    return x if sizes_of(x) else strided(x, (1,), (1,), offset_of(x))


def broadcast_sizes(a: Sizes, b: Sizes) -> list[int]:
    sizes = []
    for m, n in zip([*[1] * (len(b) - len(a)), *a], [*[1] * (len(a) - len(b)), *b]):
        if (m != n) & (m != 1) & (n != 1):
            raise RuntimeError(f"shapes {list(a)} and {list(b)} do not broadcast together")
        sizes.append(m if known(m == n) or known(n == 1) else select(m == 1, n, m))
    return sizes


def broadcast_into(name: str, x: Tensor, sizes: Sizes) -> Tensor:
    """x as a view of exactly these sizes."""
    own, strides = sizes_of(x), strides_of(x)
    extra = len(sizes) - len(own)
    if extra < 0:
        raise RuntimeError(f"{name}: shape {list(own)} does not broadcast to {list(sizes)}")
    result = [0] * extra
    for size, stride, wanted in zip(own, strides, sizes[extra:]):
        if known(size == wanted):
            result.append(stride)
            continue
        if (size != wanted) & (size != 1):
            raise RuntimeError(f"{name}: shape {list(own)} does not broadcast to {list(sizes)}")
        result.append(select(size == 1, 0, stride))
    return strided(x, sizes, result, offset_of(x))
