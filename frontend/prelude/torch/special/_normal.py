"""The normal distribution and the error function, far into their tails."""

from torch._ops import special
from torch._ops.comparison import where
from torch._support.common import Tensor, pi
from torch._support.series import in_double, polynomial, running_products

_SQRT_2 = 2**0.5

erfinv = special.erfinv


@in_double
def erfcx(x: Tensor) -> Tensor:
    far = polynomial(1 / (x * x), running_products(14, lambda k: 0.5 - k)) / x / pi**0.5
    return where(x < 10, (x * x).exp() * x.erfc(), far)


@in_double
def ndtr(x: Tensor) -> Tensor:
    return (x / -_SQRT_2).erfc() / 2


@in_double
def log_ndtr(x: Tensor) -> Tensor:
    return where(x < -1, (erfcx(x / -_SQRT_2) / 2).log() - x / 2 * x, (-ndtr(-x)).log1p())


@in_double
def ndtri(p: Tensor) -> Tensor:
    centred = 2 * p - 1
    return (special._inverse_erf(centred.abs(), 2 * p.minimum(1 - p)) * _SQRT_2).copysign(centred)
