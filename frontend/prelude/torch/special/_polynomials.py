"""Orthogonal polynomials, by their recurrences. Each element may have a degree of its own."""

from collections.abc import Callable

from _braze import broadcast, dtype_of, full

from torch._ops.comparison import where
from torch._support.common import (
    Tensor,
    cast,
    computed_in,
    dense,
    float64,
    float_type,
    int64,
    nan,
    operator,
    tensor_of,
)
from torch._support.layouts import like_elementwise
from torch._support.series import Operand

# Gives the polynomial of degree k + 1 from x, k, and those of the degrees k and k - 1.
type Step = Callable[[Tensor, int, Tensor, Tensor], Tensor]

# Past this degree, a Chebyshev polynomial inside (-1, 1) is computed from its angle.
_LONGEST_CHEBYSHEV_RECURRENCE = 8


def _family(formula: Callable[[Tensor, Tensor], Tensor]) -> Callable[[Operand, Operand], Tensor]:
    def function(x: Operand, n: Operand) -> Tensor:
        kind = float_type(x, n)
        x, n = broadcast(tensor_of(x, computed_in(kind)), tensor_of(n, int64))
        return like_elementwise(cast(where(n < 0, 0.0, formula(x, n)), kind), x, n)

    return operator(function)


def _recurrence(x: Tensor, n: Tensor, linear: Tensor, step: Step) -> Tensor:
    k, last, before = 1, dense(where(n == 0, 1.0, linear)), full(dtype_of(x), x.shape, 1)
    while ((k < n) & ~last.isnan()).any():
        k, last, before = k + 1, dense(where(k < n, step(x, k, last, before), last)), last
    return last


def _chebyshev(slope: int, offset: int, wave: str, extra: float) -> tuple[Callable, Callable]:
    """The family that starts with 1 and `slope x + offset`, and its shift to [0, 1]."""

    def formula(x: Tensor, n: Tensor) -> Tensor:
        is_wave = (x.abs() < 1) & (n > _LONGEST_CHEBYSHEV_RECURRENCE)
        angle = cast(x, float64).acos()
        ratio = getattr(angle * n + angle * extra, wave)() / getattr(angle * extra, wave)()
        low = _recurrence(x, where(is_wave, 0, n), slope * x + offset, _chebyshev_step)
        return where(is_wave, ratio, low)

    return _family(formula), _family(lambda x, n: formula(2 * x - 1, n))


def _chebyshev_step(x: Tensor, k: int, last: Tensor, before: Tensor) -> Tensor:
    return 2 * x * last - before


chebyshev_polynomial_t, shifted_chebyshev_polynomial_t = _chebyshev(1, 0, "cos", 0)
chebyshev_polynomial_u, shifted_chebyshev_polynomial_u = _chebyshev(2, 0, "sin", 1)
chebyshev_polynomial_v, shifted_chebyshev_polynomial_v = _chebyshev(2, -1, "cos", 0.5)
chebyshev_polynomial_w, shifted_chebyshev_polynomial_w = _chebyshev(2, 1, "sin", 0.5)


def _hermite(x: Tensor, n: Tensor, scale: int) -> Tensor:
    # PyTorch gives up at these degrees, where nearly all values overflow.
    is_too_high = n > (512 if dtype_of(x) is float64 else 128)
    n = where(is_too_high, 0, n)
    result = _recurrence(x, n, scale * x, lambda x, k, p, q: scale * x * p - scale * k * q)
    return where(is_too_high, nan, result)


hermite_polynomial_h = _family(lambda x, n: _hermite(x, n, 2))
hermite_polynomial_he = _family(lambda x, n: _hermite(x, n, 1))


@_family
def laguerre_polynomial_l(x: Tensor, n: Tensor) -> Tensor:
    return _recurrence(x, n, 1 - x, lambda x, k, p, q: ((2 * k + (1 - x)) * p - k * q) / (k + 1))


@_family
def legendre_polynomial_p(x: Tensor, n: Tensor) -> Tensor:
    return _recurrence(x, n, x, lambda x, k, p, q: ((2 * k + 1) * x * p - k * q) / (k + 1))
