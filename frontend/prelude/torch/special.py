"""`torch.special`."""

from _braze import Number

from torch._ops.comparison import where
from torch._ops.elementary import (
    _times_logarithm,
    erf,
    erfc,
    exp2,
    expm1,
    log1p,
    logit,
    round,
    sinc,
    xlogy,
)
from torch._ops.elementary import lgamma as gammaln
from torch._ops.elementary import sigmoid as expit
from torch._ops.reductions import log_softmax, logsumexp, softmax
from torch._ops.special import _in_double, _inverse_erf, _scaled_bessel_i0, digamma, erfinv, i0
from torch._support.common import Tensor, floating, inf, operator

SQRT_2 = 2**0.5

psi = digamma
i0e = _in_double(_scaled_bessel_i0)


@operator
def xlog1py(input: Tensor | Number, other: Tensor | Number) -> Tensor:
    return _times_logarithm(input, other, log1p)


@operator(compute="float")
def entr(input: Tensor) -> Tensor:
    x = floating(input)
    return where(x < 0, -inf, -xlogy(x, x))


@_in_double
def ndtr(x: Tensor) -> Tensor:
    return erfc(x / -SQRT_2) / 2


@_in_double
def ndtri(p: Tensor) -> Tensor:
    centred = 2 * p - 1
    return (_inverse_erf(centred.abs(), 2 * p.minimum(1 - p)) * SQRT_2).copysign(centred)
