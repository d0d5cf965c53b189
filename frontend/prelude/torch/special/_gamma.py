"""The relatives of the gamma function."""

from torch._ops import gamma
from torch._support.series import pair_in_double

psi = digamma = gamma.digamma
polygamma, multigammaln = gamma.polygamma, gamma.mvlgamma
gammainc, gammaincc = gamma.igamma, gamma.igammac
zeta = pair_in_double(gamma._hurwitz_zeta)
