"""The relatives of the gamma function. They work in float64, and round once."""

import math

from _braze import dtype_of, iota, is_instance, static

from torch._ops.comparison import where
from torch._support.common import Tensor, boolean, cast, float64, float_type, inf, nan, operator, pi
from torch._support.layouts import like_elementwise
from torch._support.series import EULER as _EULER
from torch._support.series import in_double, pair_in_double, polynomial, total, vector

# B(2), B(4), ...
_BERNOULLI = [1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6, -3617 / 510, 43867 / 798]
# The asymptotic series start this far from their argument.
_SHIFT = 10


@in_double
def digamma(x: Tensor) -> Tensor:
    z = where(x < 0, 1 - x, x)
    result = where(x < 0, -pi / (pi * x.frac()).tan(), 0.0) - 1 / z
    for step in range(1, _SHIFT):
        result = result - 1 / (z + step)
    z = z + _SHIFT
    series = polynomial(1 / (z * z), [0, *[b / (2 * k) for k, b in enumerate(_BERNOULLI, 1)]])
    return where((x < 0) & (x == x.floor()), nan, result + z.log() - 0.5 / z - series)


def _sum_of_powers(s: Tensor, q: Tensor) -> Tensor:
    """Of (q + k) ** -s over all k >= 0, for a positive q, by Euler and Maclaurin's formula."""
    head = total((q.unsqueeze(-1) + iota(_SHIFT)) ** -s.unsqueeze(-1))
    z = q + _SHIFT
    tail, term = 1 / (s - 1) + 0.5 / z, s / (2 * z * z)
    for k, bernoulli in enumerate(_BERNOULLI, 1):
        tail = tail + bernoulli * term
        term = term * (s + 2 * k - 1) * (s + 2 * k) / (z * z * ((2 * k + 1) * (2 * k + 2)))
    power = z ** (1 - s)
    return head + where(power == 0, 0.0, power * tail)


def _hurwitz_zeta(s: Tensor, q: Tensor) -> Tensor:
    # The terms with a negative base are the difference of two sums with a positive one.
    first = where(q > 0, q, q - q.floor())
    negatives = (_sum_of_powers(s, 1 - first) - _sum_of_powers(s, 1 - q)) * (-1) ** s
    result = _sum_of_powers(s, first) + where(q > 0, 0.0, negatives)
    return where(s < 1, nan, where((s == 1) | (first == 0), inf, result))


@operator
def polygamma(n: int | Tensor, input: Tensor | int) -> Tensor:
    if is_instance(n, Tensor):  # As a method.
        n, input = input, n
    if static(n) < 0:
        raise RuntimeError(f"polygamma: n must not be negative, but is {n}")
    if n == 0:
        return digamma(input)
    x = cast(input, float64)
    factor = (1 if n % 2 else -1) * x.new_full((), n + 1).lgamma().exp()
    result = _hurwitz_zeta(x.new_full(x.shape, n + 1), x) * factor
    return like_elementwise(cast(result, float_type(input)), input)


@operator
def mvlgamma(input: Tensor, p: int) -> Tensor:
    if p < 1 or dtype_of(input) is boolean:
        raise RuntimeError(f"mvlgamma: expected numbers and p >= 1, but got {input.dtype} and {p}")
    terms = (cast(input, float64).unsqueeze(-1) - iota(p) / 2).lgamma()
    return cast(total(terms) + p * (p - 1) / 4 * math.log(pi), float_type(input))


# The incomplete gamma function, as its shares below and above x


def _shares_by_series(a: Tensor, x: Tensor) -> tuple[Tensor, Tensor]:
    """For x < 2."""
    # The second term makes up for what the sum loses of a small a.
    log_factorial = (a + 1).lgamma() - _EULER * (a - (a + 1 - 1))
    exponent, series = a * x.log() - log_factorial, 0.0
    for k in range(24, 0, -1):
        series = (series + a / (a + k)) * x * (-1 / k)
    return exponent.exp() * (1 + series), -exponent.expm1() - exponent.exp() * series


def _log_density(a: Tensor, x: Tensor) -> Tensor:
    """log(x^a exp(-x) / gamma(a)). For a large a, Stirling's series keeps it from cancelling."""
    excess = (x - a) / a
    stirling = [b / (2 * k * (2 * k - 1)) for k, b in enumerate(_BERNOULLI, 1)]
    large = a * (where(excess < -0.5, (x / a).log(), excess.log1p()) - excess)
    large = large + (a / (2 * pi)).log() / 2 - polynomial(1 / (a * a), stirling) / a
    return where(a < _SHIFT, a * x.log() - x - a.lgamma(), large)


# The trapezoid rule over v = exp(s - exp(-s)) converges fast for what decays from v = 0.
_STEPS = [k / 10 for k in range(-36, 40)]
_NODES = [math.exp(s - math.exp(-s)) for s in _STEPS]
_WEIGHTS = [v * (1 + math.exp(-s)) / 10 for s, v in zip(_STEPS, _NODES)]


def _shares_by_quadrature(a: Tensor, x: Tensor) -> tuple[Tensor, Tensor]:
    """For x >= 2. Integrates over log(t / x), away from the peak of t^a exp(-t)."""
    width = 1 / ((x - a).abs() + x.sqrt())
    v = where(x < a, -width, width).unsqueeze(-1) * vector(_NODES)
    heights = ((a - x).unsqueeze(-1) * v - x.unsqueeze(-1) * (v.expm1() - v)).exp()
    share = total(heights * vector(_WEIGHTS)) * width * _log_density(a, x).exp()
    return where(x < a, share, 1 - share), where(x < a, 1 - share, share)


def _share(a: Tensor, x: Tensor, is_upper: bool) -> Tensor:
    share = where(x < 2, _shares_by_series(a, x)[is_upper], _shares_by_quadrature(a, x)[is_upper])
    is_none, is_all = (x == 0) | (a == inf), (a == 0) | (x == inf)
    share = where(is_none, float(is_upper), where(is_all, float(not is_upper), share))
    return where((a >= 0) & (x >= 0) & ~(is_none & is_all), share, nan)


igamma = pair_in_double(lambda a, x: _share(a, x, False))
igammac = pair_in_double(lambda a, x: _share(a, x, True))
