"""What `torch` has too, and its near relatives."""

import torch
from torch._ops.elementary import _times_logarithm
from torch._support.common import Tensor, floating, inf, operator
from torch._support.series import Operand

erf, erfc, exp2, expm1, log1p = torch.erf, torch.erfc, torch.exp2, torch.expm1, torch.log1p
logit, round, sinc, xlogy = torch.logit, torch.round, torch.sinc, torch.xlogy
log_softmax, logsumexp, softmax = torch.log_softmax, torch.logsumexp, torch.softmax
gammaln, expit = torch.lgamma, torch.sigmoid


@operator
def xlog1py(input: Operand, other: Operand) -> Tensor:
    return _times_logarithm(input, other, log1p)


@operator(compute="float")
def entr(input: Tensor) -> Tensor:
    x = floating(input)
    return torch.where(x < 0, -inf, -xlogy(x, x))
