"""Random tensors. Each is a pure function of one fresh key and of its elements' positions."""

import math
from typing import Any

from _braze import (
    Sizes,
    broadcast,
    copy,
    dtype_of,
    iota,
    is_instance,
    pointwise,
    random_key,
    select,
    sizes_of,
    store,
)

from torch._ops.creation import _accept_options, _laid_out_like, _sizes_given
from torch._support.common import (
    Tensor,
    boolean,
    cast,
    computed_in,
    float32,
    float64,
    inf,
    int64,
    is_complex,
    is_float,
    is_sequence,
    operator,
    part_type,
    pi,
    product,
    rank_of,
    require_float,
    require_sizes,
    reshaped,
)
from torch._types import dtype as DType
from torch._types import iinfo

_SIGNIFICANT_BITS = {"float16": 11, "bfloat16": 8, "float32": 24, "float64": 53}


def _random_bits(sizes: Sizes, generator: Any) -> Tensor:
    key = random_key() if generator is None else generator._key()
    return pointwise("random_bits", key, reshaped(iota(product(sizes)), sizes))


def _fraction(bits: Tensor, count: int, kind: DType) -> Tensor:
    """The lowest `count` bits as a float in [0, 1)."""
    return copy(pointwise("and", bits, (1 << count) - 1), kind) * 2.0**-count


def _uniform(sizes: Sizes, kind: DType, generator: Any) -> Tensor:
    """In [0, 1), in the dtype that `kind` is computed in. Rounding it to `kind` is exact."""
    if is_complex(kind):
        return _uniform((*sizes, 2), part_type(kind), generator).view_as_complex()
    if not is_float(kind):
        raise RuntimeError(f"random floats need a floating-point dtype, but got {kind}")
    return _fraction(
        _random_bits(sizes, generator), _SIGNIFICANT_BITS[kind._name], computed_in(kind)
    )


def _gaussian(sizes: Sizes, kind: DType, generator: Any) -> Tensor:
    """Box and Muller's transform of the two halves of each draw."""
    if is_complex(kind):
        return (_gaussian((*sizes, 2), part_type(kind), generator) * 0.5**0.5).view_as_complex()
    if not is_float(kind):
        raise RuntimeError(f"random floats need a floating-point dtype, but got {kind}")
    bits, count = _random_bits(sizes, generator), 32 if kind is float64 else 24
    u = _fraction(bits, count, computed_in(kind))
    v = _fraction(pointwise("shift_right", bits, 32), count, computed_in(kind))
    return pointwise("sqrt", pointwise("log", 1 - u) * -2.0) * pointwise("cos", v * (2 * pi))


def _shifted(draws: Tensor, shift: float) -> Tensor:
    """Both parts of a complex draw move."""
    return draws + (complex(shift, shift) if is_complex(dtype_of(draws)) else shift)


def _integers(low: int, high: int, sizes: Sizes, generator: Any) -> Tensor:
    if low >= high:
        raise RuntimeError(f"random integers need low < high, but got {low} and {high}")
    # A range of more than 63 bits wraps. It takes its two halves with equal chances.
    bits, is_wide = _random_bits(sizes, generator), high - low < 0
    count = select(is_wide, (high >> 1) - (low >> 1) - 1, high - low)
    return pointwise("rem", bits & ~(-1 << 63), count) + low + (bits < 0) * (count * is_wide)


# New tensors


@operator
def rand(
    *sizes: Any,
    size: Sizes | None = None,
    generator: Any = None,
    dtype: DType | None = None,
    **options: Any,
) -> Tensor:
    _accept_options("rand", options)
    return cast(_uniform(_sizes_given("rand", sizes, size), dtype or float32, generator), dtype)


@operator
def randn(
    *sizes: Any,
    size: Sizes | None = None,
    generator: Any = None,
    dtype: DType | None = None,
    **options: Any,
) -> Tensor:
    _accept_options("randn", options)
    return cast(_gaussian(_sizes_given("randn", sizes, size), dtype or float32, generator), dtype)


@operator
def randint(
    low: Any = 0,
    high: Any = None,
    size: Sizes | None = None,
    *,
    generator: Any = None,
    dtype: DType | None = None,
    **options: Any,
) -> Tensor:
    _accept_options("randint", options)
    if is_sequence(high):
        high, size = None, high
    if high is None:
        low, high = 0, low
    return cast(_integers(low, high, _sizes_given("randint", (), size), generator), dtype)


@operator
def randperm(n: int, *, generator: Any = None, dtype: DType = int64, **options: Any) -> Tensor:
    _accept_options("randperm", options)
    require_sizes("randperm", (n,))
    return cast(_random_bits((n,), generator).argsort(), dtype)


def _like(function: Any) -> Any:
    def function_like(
        input: Tensor, *args: Any, dtype: Any = None, memory_format: Any = None, **options: Any
    ) -> Tensor:
        result = function(*args, size=sizes_of(input), dtype=dtype or dtype_of(input), **options)
        return _laid_out_like(input, result, memory_format)

    return operator(function_like)


rand_like = _like(rand)
randn_like = _like(randn)
randint_like = _like(randint)


@operator
def normal(mean: Any = 0.0, std: Any = 1.0, size: Sizes | None = None, **options: Any) -> Tensor:
    if (std < 0).any() if is_instance(std, Tensor) else std < 0:
        raise RuntimeError("normal: std must not be negative")
    if size is not None:
        return _shifted(randn(size, **options) * std, mean)
    model = broadcast(*[x for x in (mean, std) if is_instance(x, Tensor)])[0]
    return randn(sizes_of(model), dtype=dtype_of(model), **options) * std + mean


@operator
def bernoulli(input: Tensor, p: Any = None, *, generator: Any = None) -> Tensor:
    if p is None:
        require_float("bernoulli", input)
        p = input
    is_valid = (p >= 0) & (p <= 1)
    if not (is_valid.all() if is_instance(p, Tensor) else is_valid):
        raise RuntimeError("bernoulli: each probability must be in [0, 1]")
    return copy(_uniform(sizes_of(input), float32, generator) < p, dtype_of(input))


@operator
def multinomial(
    input: Tensor, num_samples: int, replacement: bool = False, *, generator: Any = None
) -> Tensor:
    require_float("multinomial", input)
    if rank_of(input) not in (1, 2):
        raise RuntimeError(f"multinomial: expected 1 or 2 dimensions, but got {rank_of(input)}")
    if (num_samples <= 0) | (not replacement) & (num_samples > input.size(-1)):
        raise RuntimeError(f"multinomial: cannot draw {num_samples} of {input.size(-1)}")
    if not ((input >= 0) & (input < inf)).all() & (input.sum(-1) > 0).all():
        raise RuntimeError("multinomial: weights must be finite, not negative, and not all zero")
    if replacement:
        bounds = copy(input, float64).cumsum(-1)
        draws = _uniform([*input.shape[:-1], num_samples], float64, generator) * bounds[..., -1:]
        return bounds.searchsorted(draws, right=True)
    # A race: each entry arrives after an exponential time, at a rate of its weight.
    times = -(1 - _uniform(sizes_of(input), float64, generator)).log()
    return (input / times.clamp(min=1e-300)).topk(num_samples).indices


# Overwriting


def _drawn_into(target: Tensor, values: Tensor) -> Tensor:
    store(target, values)
    return target


@operator
def uniform_(input: Tensor, a: float = 0.0, b: float = 1.0, *, generator: Any = None) -> Tensor:
    if a > b:
        raise RuntimeError(f"uniform_: expected from <= to, but got {a} and {b}")
    draws = _uniform(sizes_of(input), dtype_of(input), generator)
    return _drawn_into(input, _shifted(draws * (b - a), a))


@operator
def normal_(input: Tensor, mean: float = 0.0, std: float = 1.0, *, generator: Any = None) -> Tensor:
    if std < 0:
        raise RuntimeError(f"normal_: std must not be negative, but got {std}")
    draws = _gaussian(sizes_of(input), dtype_of(input), generator)
    return _drawn_into(input, _shifted(draws * std, mean))


@operator
def exponential_(input: Tensor, lambd: float = 1.0, *, generator: Any = None) -> Tensor:
    require_float("exponential_", input)
    if lambd <= 0:
        raise RuntimeError(f"exponential_: the rate must be positive, but got {lambd}")
    draws = _uniform(sizes_of(input), float64, generator)
    return _drawn_into(input, pointwise("log1p", -draws) / -lambd)


@operator
def bernoulli_(input: Tensor, p: Any = 0.5, *, generator: Any = None) -> Tensor:
    return _drawn_into(input, bernoulli(input, p, generator=generator))


@operator
def cauchy_(input: Tensor, median: float = 0, sigma: float = 1, *, generator: Any = None) -> Tensor:
    require_float("cauchy_", input)
    if sigma <= 0:
        raise RuntimeError(f"cauchy_: sigma must be positive, but got {sigma}")
    angles = (_uniform(sizes_of(input), float64, generator) - 0.5) * pi
    return _drawn_into(input, angles.tan() * sigma + median)


@operator
def log_normal_(input: Tensor, mean: float = 1, std: float = 2, *, generator: Any = None) -> Tensor:
    if std <= 0:
        raise RuntimeError(f"log_normal_: std must be positive, but got {std}")
    draws = _gaussian(sizes_of(input), dtype_of(input), generator)
    return _drawn_into(input, (draws * std + mean).exp())


@operator
def geometric_(input: Tensor, p: float, *, generator: Any = None) -> Tensor:
    if (p <= 0) | (p >= 1):
        raise RuntimeError(f"geometric_: p must be in (0, 1), but got {p}")
    draws = _uniform(sizes_of(input), float64, generator)
    return _drawn_into(input, ((-draws).log1p() / math.log1p(-p)).floor() + 1)


@operator
def random_(input: Tensor, *bounds: int | None, to: Any = None, generator: Any = None) -> Tensor:
    bounds = bounds if to is None else (*bounds, to)
    low, high = bounds if len(bounds) > 1 else (0, bounds[0] if bounds else None)
    if high is None:
        high = _past_whole_numbers(dtype_of(input))
    return _drawn_into(input, _integers(low, high, sizes_of(input), generator))


def _past_whole_numbers(kind: DType) -> int:
    """The end of the run of them that the dtype holds exactly, if an int can say it."""
    if is_float(kind):
        return (1 << _SIGNIFICANT_BITS[kind._name]) + 1
    return 2 if kind is boolean else iinfo(kind).max + (kind is not int64)
