"""Making complex tensors and taking them apart, and the views that conjugate or negate."""

from _braze import copy, dtype_of, from_parts, offset_of, signs_of, sizes_of, strides_of, with_signs

from torch._support.common import (
    Tensor,
    complex_type,
    floating,
    is_complex,
    is_float,
    operator,
    pi,
    require_same_dtype,
)
from torch._support.complex_views import from_pairs, pairs_of, parts_of


def _require_parts(name: str, first: Tensor, *others: Tensor) -> None:
    if not is_float(dtype_of(first)):
        raise RuntimeError(f"{name}: expected floating-point tensors, but got {dtype_of(first)}")
    require_same_dtype(name, first, *others)
    complex_type(dtype_of(first))


@operator
def complex(real: Tensor, imag: Tensor) -> Tensor:
    _require_parts("complex", real, imag)
    return from_parts(real, imag)


@operator
def polar(abs: Tensor, angle: Tensor) -> Tensor:
    _require_parts("polar", abs, angle)
    return from_parts(abs * angle.cos(), abs * angle.sin())


@operator
def view_as_complex(input: Tensor) -> Tensor:
    _require_parts("view_as_complex", input)
    sizes, strides = sizes_of(input), strides_of(input)
    if not sizes or sizes[-1] != 2:
        raise RuntimeError(f"view_as_complex: the last size must be 2, but got {list(sizes)}")
    is_misaligned = (strides[-1] != 1) | (offset_of(input) % 2 != 0)
    for size, stride in zip(sizes[:-1], strides):
        is_misaligned |= (stride % 2 != 0) & (size != 1)
    if is_misaligned:
        raise RuntimeError(
            "view_as_complex: the last stride must be 1, and the others and the offset even, "
            f"but got {list(strides)} and {offset_of(input)}"
        )
    return from_pairs(input)


@operator
def view_as_real(input: Tensor) -> Tensor:
    if not is_complex(dtype_of(input)):
        raise RuntimeError(f"view_as_real: expected a complex tensor, but got {dtype_of(input)}")
    if is_conj(input):
        raise RuntimeError("view_as_real: a conjugate view has none; call resolve_conj() first")
    return pairs_of(input)


@operator
def real(input: Tensor) -> Tensor:
    return parts_of(input)[0] if is_complex(dtype_of(input)) else input


@operator
def imag(input: Tensor) -> Tensor:
    if not is_complex(dtype_of(input)):
        raise RuntimeError(f"imag: expected a complex tensor, but got {dtype_of(input)}")
    return parts_of(input)[1]


@operator
def angle(input: Tensor) -> Tensor:
    if is_complex(dtype_of(input)):
        return imag(input).atan2(real(input))
    x = floating(input)
    return x.where(x.isnan(), copy(x < 0, dtype_of(x)) * pi)


@operator
def sgn(input: Tensor) -> Tensor:
    if not is_complex(dtype_of(input)):
        return input.sign()
    length = input.abs()
    return from_parts(*[(part / length).where(length != 0, 0.0) for part in parts_of(input)])


# Signs that apply when an element is read or written


@operator
def is_conj(input: Tensor) -> bool:
    return signs_of(input)[0]


@operator
def is_neg(input: Tensor) -> bool:
    return signs_of(input)[1]


@operator
def conj(input: Tensor) -> Tensor:
    if not is_complex(dtype_of(input)):
        return input
    return with_signs(input, not is_conj(input), is_neg(input))


@operator
def _neg_view(input: Tensor) -> Tensor:
    return with_signs(input, is_conj(input), not is_neg(input))


@operator
def conj_physical(input: Tensor) -> Tensor:
    return conj(input).clone() if is_complex(dtype_of(input)) else input


@operator
def resolve_conj(input: Tensor) -> Tensor:
    return input.clone() if is_conj(input) else input


@operator
def resolve_neg(input: Tensor) -> Tensor:
    return input.clone() if is_neg(input) else input
