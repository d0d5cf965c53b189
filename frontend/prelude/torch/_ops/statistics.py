"""Spreads, norms, distances and counts."""

from typing import Any

from _braze import (
    Number,
    copy,
    dtype_of,
    full,
    import_module,
    int_max,
    is_instance,
    pointwise,
    scatter,
    select,
    sizes_of,
    static,
    unsupported,
)

from torch._ops.reductions import _count_of, _extreme, _reduced, _reduced_dims
from torch._support.common import (
    Dims,
    Tensor,
    boolean,
    canonical_dims,
    cast,
    float32,
    float64,
    floating,
    inf,
    int64,
    is_float,
    numel_of,
    operator,
    rank_of,
    require_float,
    require_same_dtype,
    reshaped,
    widened,
)
from torch._types import dtype as DType

# Spreads


@operator(compute="float")
def var_mean(
    input: Tensor,
    dim: Dims | bool = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: Number | None = None,
) -> tuple[Tensor, Tensor]:
    require_float("var", input)
    if is_instance(dim, bool):
        dim, unbiased = None, dim
    if correction is None:
        correction = 1 if unbiased is None else int(unbiased)
    dims = _reduced_dims(input, dim)
    count = _count_of(input, dims)
    mean = _reduced("sum", input, dims, True) / count
    centred = input - mean
    freedom = float(count - correction)
    variance = _reduced("sum", centred * centred, dims, keepdim) / select(freedom < 0, 0.0, freedom)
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
    if fweights is not None or aweights is not None:
        unsupported("cov with weights")
    if rank_of(input) > 2 or dtype_of(input) is boolean:
        raise RuntimeError(f"cov: expected numbers in at most 2 dimensions, not {rank_of(input)}")
    rows = floating(input if rank_of(input) == 2 else input.reshape(1, -1))
    centred = rows - rows.mean(1, True)
    return (centred @ centred.t() / int_max(rows.size(1) - correction, 0)).squeeze()


@operator
def corrcoef(input: Tensor) -> Tensor:
    covariance = cov(input)
    if rank_of(covariance) == 0:
        return covariance / covariance
    spread = covariance.diagonal().sqrt()
    return (covariance / spread.unsqueeze(1) / spread).clamp(-1, 1)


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
    require_float("norm", x)
    x = cast(x, dtype)
    require_float("norm", x)
    return cast(_length(widened(x), static(ord), _reduced_dims(x, dim), keepdim), dtype_of(x))


def _length(x: Tensor, order: float, dims: list[int], keepdim: bool) -> Tensor:
    if order == 2:
        return pointwise("sqrt", _reduced("sum", x * x, dims, keepdim))
    if order == 0:
        return _reduced("sum", copy(x != 0, dtype_of(x)), dims, keepdim)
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
    return input * pointwise("where", norms > maxnorm, maxnorm / (norms + 1e-7), 1.0)


# Counts


@operator
def bincount(input: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    if rank_of(input) != 1 or is_float(dtype_of(input)) or dtype_of(input) is boolean:
        raise RuntimeError("bincount: expected a vector of integers")
    if minlength < 0:
        raise RuntimeError(f"bincount: minlength must not be negative, but got {minlength}")
    if weights is not None and weights.shape != input.shape:
        raise RuntimeError("bincount: weights must be a vector of the input's length")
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
