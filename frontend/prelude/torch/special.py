"""`torch.special`."""

from _braze import Number

from torch._ops.common import Tensor, floating, inf, operator
from torch._ops.comparison import where
from torch._ops.elementary import (
    erf,
    erfc,
    exp2,
    expm1,
    log1p,
    logit,
    round,
    sinc,
    times_logarithm,
    xlogy,
)
from torch._ops.elementary import lgamma as gammaln
from torch._ops.elementary import sigmoid as expit
from torch._ops.reductions import log_softmax, logsumexp, softmax
from torch._ops.special import digamma, erfinv, i0, in_double, inverse_erf, scaled_bessel_i0

SQRT_2 = 2**0.5

psi = digamma
i0e = in_double(scaled_bessel_i0)


@operator
def xlog1py(input: Tensor | Number, other: Tensor | Number) -> Tensor:
    return times_logarithm(input, other, log1p)


@operator(compute="float")
def entr(input: Tensor) -> Tensor:
    x = floating(input)
    return where(x < 0, -inf, -xlogy(x, x))


@in_double
def ndtr(x: Tensor) -> Tensor:
    return erfc(x / -SQRT_2) / 2


@in_double
def ndtri(p: Tensor) -> Tensor:
    centred = 2 * p - 1
    return (inverse_erf(centred.abs(), 2 * p.minimum(1 - p)) * SQRT_2).copysign(centred)
