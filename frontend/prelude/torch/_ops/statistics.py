"""Spreads, norms, distances and counts."""

from typing import Any

from _braze import (
    Number,
    copy,
    dtype_of,
    from_parts,
    full,
    import_module,
    int_max,
    is_for_gpu,
    is_instance,
    known,
    pointwise,
    scatter,
    select,
    sizes_of,
    static,
)

from torch._ops.reductions import _count_of, _extreme, _reduced, _reduced_dims
from torch._support.common import (
    Dims,
    Tensor,
    boolean,
    canonical_dims,
    cast,
    compact,
    conjugate,
    float32,
    float64,
    floating,
    inf,
    int64,
    is_complex,
    is_float,
    is_inexact,
    numel_of,
    operator,
    part_type,
    rank_of,
    require_float,
    require_inexact,
    require_same_dtype,
    reshaped,
    sliced,
    widened,
)
from torch._types import dtype as DType


def _squared_length(x: Tensor) -> Tensor:
    return x.real * x.real + x.imag * x.imag if is_complex(dtype_of(x)) else x * x


# Spreads


def _outgrows_the_cache(x: Tensor, dims: list[int], count: int) -> bool:
    """Whether a second pass over what each result is reduced from would have to read memory."""
    if dtype_of(x) is not float32 or is_for_gpu or not known(numel_of(x) >= 1 << 19):
        return False
    return known(count > (1 << 17 if rank_of(x) - 1 in dims else 1 << 10))


def _squares_in_one_pass(x: Tensor, dims: list[int], count: int, keepdim: bool) -> Tensor:
    """The sum of squared deviations. As it is taken about one of the elements, it is at most
    `count` times the result, which leaves a float64 enough digits after the subtraction."""
    pivot = x
    for dim in dims:
        pivot = sliced(pivot, dim, 0, 1)
    shifted = cast(x - pivot, float64)
    total = _reduced("sum", shifted, dims, keepdim)
    squares = _reduced("sum", shifted * shifted, dims, keepdim)
    return pointwise("max", squares - total * total / count, 0.0)


@operator(compute="float")
def var_mean(
    input: Tensor,
    dim: Dims | bool = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: Number | None = None,
) -> tuple[Tensor, Tensor]:
    require_inexact("var", input)
    if is_instance(dim, bool):
        dim, unbiased = None, dim
    if correction is None:
        correction = 1 if unbiased is None else int(unbiased)
    dims = _reduced_dims(input, dim)
    count = _count_of(input, dims)
    mean = _reduced("sum", input, dims, True) / count
    if _outgrows_the_cache(input, dims, count):
        squares = _squares_in_one_pass(input, dims, count, keepdim)
    else:
        squares = _reduced("sum", _squared_length(input - mean), dims, keepdim)
    freedom = float(count - correction)
    variance = cast(squares / select(freedom < 0, 0.0, freedom), part_type(dtype_of(input)))
    return variance, reshaped(mean, sizes_of(variance))


@operator(compute="float")
def std_mean(input: Tensor, *args: Any, **kwargs: Any) -> tuple[Tensor, Tensor]:
    variance, mean = var_mean(input, *args, **kwargs)
    return pointwise("sqrt", variance), mean


@operator
def var(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    return var_mean(input, *args, **kwargs)[0]


@operator
def std(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    return std_mean(input, *args, **kwargs)[0]


@operator
def cov(
    input: Tensor,
    *,
    correction: int = 1,
    fweights: Tensor | None = None,
    aweights: Tensor | None = None,
) -> Tensor:
    if rank_of(input) > 2 or dtype_of(input) is boolean:
        raise RuntimeError(f"cov: expected numbers in at most 2 dimensions, not {rank_of(input)}")
    rows = floating(input if rank_of(input) == 2 else input.reshape(1, -1))
    weights = _observation_weights(rows.size(1), fweights, aweights)
    if weights is None:
        centred = weighted = rows - rows.mean(1, True)
        freedom = int_max(rows.size(1) - correction, 0)
    else:
        total = weights.sum()
        centred = rows - (rows * weights).sum(1, True) / total
        weighted = centred * weights
        lost = 1 if aweights is None else (weights * aweights).sum() / total
        freedom = (total - correction * lost).clamp(min=0)
    return (centred @ conjugate(weighted).t() / freedom).squeeze()


def _observation_weights(count: int, *factors: Tensor | None) -> Tensor | None:
    """The product of the frequencies, which are integers, and of the floating-point weights."""
    result = None
    for factor, is_floating in zip(factors, (False, True)):
        if factor is None:
            continue
        kind = dtype_of(factor)
        if is_float(kind) != is_floating or kind is boolean or is_complex(kind):
            raise RuntimeError(f"cov: fweights are integers and aweights floats, but got {kind}")
        if rank_of(factor) > 1 or numel_of(factor) != count:
            raise RuntimeError(f"cov: expected {count} weights, but got {list(factor.shape)}")
        if (factor < 0).any():
            raise RuntimeError("cov: weights must not be negative")
        result = factor if result is None else result * factor
    if result is not None and count > 0 and result.sum() == 0:
        raise RuntimeError("cov: the weights sum to zero")
    return result


@operator
def corrcoef(input: Tensor) -> Tensor:
    covariance = cov(input)
    if rank_of(covariance) == 0:
        return covariance / covariance
    spread = covariance.diagonal().sqrt()
    result = covariance / spread.unsqueeze(1) / spread
    if is_complex(dtype_of(result)):
        return from_parts(result.real.clamp(-1, 1), result.imag.clamp(-1, 1))
    return result.clamp(-1, 1)


# Norms


@operator
def _vector_norm(
    x: Tensor,
    ord: float = 2,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: DType | None = None,
) -> Tensor:
    require_inexact("norm", x)
    if dtype is not None and is_complex(dtype) != is_complex(dtype_of(x)):
        raise RuntimeError(f"norm: cannot compute the norm of {dtype_of(x)} as {dtype}")
    x = cast(x, dtype)
    require_inexact("norm", x)
    length = _length(widened(x), static(ord), _reduced_dims(x, dim), keepdim)
    return cast(length, part_type(dtype_of(x)))


def _length(x: Tensor, order: float, dims: list[int], keepdim: bool) -> Tensor:
    if order == 2:
        return pointwise("sqrt", _reduced("sum", _squared_length(x), dims, keepdim))
    if order == 0:
        return _reduced("sum", copy(x != 0, part_type(dtype_of(x))), dims, keepdim)
    if abs(order) == inf:
        return _extreme("max" if order > 0 else "min", x.abs(), dims, keepdim)
    if order == 1:
        return _reduced("sum", x.abs(), dims, keepdim)
    if order < 0:
        if _count_of(x, dims) == 0:
            raise RuntimeError(f"norm: the order {order} is not defined for an empty dimension")
    return _reduced("sum", x.abs() ** order, dims, keepdim) ** (1 / order)


@operator
def norm(
    input: Tensor,
    p: float | str | None = "fro",
    dim: Dims = None,
    keepdim: bool = False,
    dtype: DType | None = None,
) -> Tensor:
    if not is_instance(p, str):
        return _vector_norm(input, 2 if p is None else p, dim, keepdim, dtype=dtype)
    if p == "nuc":
        dims = canonical_dims(dim, rank_of(input))
        return import_module("torch.linalg").matrix_norm(input, p, dims, keepdim, dtype=dtype)
    if p != "fro":
        raise RuntimeError(f"norm: expected a number, 'fro' or 'nuc', but got '{p}'")
    return _vector_norm(input, 2, dim, keepdim, dtype=dtype)


@operator
def dist(input: Tensor, other: Tensor, p: float = 2) -> Tensor:
    return _vector_norm(input - other, p)


@operator
def cdist(x1: Tensor, x2: Tensor, p: float = 2.0, compute_mode: str | None = None) -> Tensor:
    if rank_of(x1) < 2 or rank_of(x2) < 2:
        raise RuntimeError(f"cdist: expected matrices, but got {list(x1.shape)}, {list(x2.shape)}")
    if x1.size(-1) != x2.size(-1):
        raise RuntimeError(f"cdist: points of {x1.size(-1)} and {x2.size(-1)} coordinates")
    if p < 0:
        raise RuntimeError(f"cdist: p must not be negative, but got {p}")
    require_same_dtype("cdist", x1, x2)
    require_float("cdist", x1)
    offsets = x1.unsqueeze(-2) - x2.unsqueeze(-3)
    if static(p == inf):  # Points without coordinates are at distance 0.
        return _reduced("max", offsets.abs(), [rank_of(offsets) - 1], False).relu()
    return _vector_norm(offsets, p, -1)


@operator(compute="float")
def renorm(input: Tensor, p: float, dim: int, maxnorm: float) -> Tensor:
    if rank_of(input) < 2:
        raise RuntimeError(f"renorm: expected at least 2 dimensions, but got {rank_of(input)}")
    if (p <= 0) | (maxnorm < 0):
        raise RuntimeError(f"renorm: expected p > 0 and maxnorm >= 0, but got {p} and {maxnorm}")
    kept = _reduced_dims(input, dim)
    norms = _vector_norm(input, p, [d for d in range(rank_of(input)) if d not in kept], True)
    return compact(input * pointwise("where", norms > maxnorm, maxnorm / (norms + 1e-7), 1.0))


# Counts


@operator
def bincount(input: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    if rank_of(input) != 1 or is_inexact(dtype_of(input)) or dtype_of(input) is boolean:
        raise RuntimeError(
            f"bincount: expected a vector of ints, not {input.dtype} of shape {list(input.shape)}"
        )
    if minlength < 0:
        raise RuntimeError(f"bincount: minlength must not be negative, but got {minlength}")
    if weights is not None and weights.shape != input.shape:
        raise RuntimeError(f"bincount: {list(weights.shape)} weights for {input.size(0)} elements")
    bins = cast(input, int64)
    if (bins < 0).any():
        raise RuntimeError("bincount: the input must not be negative")
    size = int_max(int(_reduced("max", bins, [0], False).clamp(min=-1)) + 1, minlength)
    if weights is None:
        weights = full(int64, (), 1)
    elif dtype_of(weights) is not float32:
        weights = cast(weights, float64)
    counts = full(dtype_of(weights), (size,), 0)
    scatter(counts, (bins,), weights, False, True)
    return counts


@operator
def histc(input: Tensor, bins: int = 100, min: float = 0, max: float = 0) -> Tensor:
    require_float("histc", input)
    if bins <= 0:
        raise RuntimeError(f"histc: bins must be positive, but got {bins}")
    x, low, high = widened(input).flatten(), float(min), float(max)
    if (low == high) & (numel_of(x) > 0):
        low, high = float(x.min()), float(x.max())
    if low == high:
        low, high = low - 1, high + 1
    if not (-inf < low) & (low < high) & (high < inf):
        raise RuntimeError(f"histc: the range [{low}, {high}] is not finite and ascending")
    places = ((x - low) * bins / (high - low)).long().clamp(0, bins - 1)
    counts = full(int64, (bins,), 0)
    scatter(counts, (places,), (x >= low) & (x <= high), False, True)
    return copy(counts, dtype_of(input))
