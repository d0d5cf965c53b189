"""A complex tensor views real numbers that lie in pairs. These are the ways between the two."""

from _braze import (
    Number,
    dtype_of,
    from_parts,
    offset_of,
    reinterpret,
    signs_of,
    sizes_of,
    strides_of,
    with_signs,
)

from torch._support.common import Tensor, complex_type, part_type


def _reals(z: Tensor, last: tuple[int, ...], start: int, is_negative: bool) -> Tensor:
    sizes, strides = sizes_of(z) + last, [2 * stride for stride in strides_of(z)] + [1] * len(last)
    view = reinterpret(z, part_type(dtype_of(z)), sizes, strides, 2 * offset_of(z) + start)
    return with_signs(view, False, is_negative)


def parts_of(z: Tensor) -> tuple[Tensor, Tensor]:
    """Views of the real and the imaginary part."""
    is_conjugate, is_negative = signs_of(z)
    return _reals(z, (), 0, is_negative), _reals(z, (), 1, is_negative != is_conjugate)


def pairs_of(z: Tensor) -> Tensor:
    """With a last dimension of 2. It is a view, unless z is a conjugate view."""
    if signs_of(z)[0]:
        z = from_parts(*parts_of(z))
    return _reals(z, (2,), 0, signs_of(z)[1])


def from_pairs(pairs: Tensor) -> Tensor:
    """The converse view. The last stride is 1, and the others and the offset are even."""
    kind, strides = complex_type(dtype_of(pairs)), [n // 2 for n in strides_of(pairs)[:-1]]
    view = reinterpret(pairs, kind, sizes_of(pairs)[:-1], strides, offset_of(pairs) // 2)
    return with_signs(view, False, signs_of(pairs)[1])


def real_number(value: Number) -> Number:
    """For a place that has no room for an imaginary part."""
    if value.imag != 0:
        raise RuntimeError(f"the value {value} cannot be converted to a real dtype")
    return value.real
