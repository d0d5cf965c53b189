"""Random draws that may take several tries: gamma variates, and the counts that come from them."""

from typing import Any

from _braze import broadcast, dtype_of, full, sizes_of

import torch
from torch._ops.comparison import where
from torch._ops.random import _gaussian, _uniform
from torch._support.common import Tensor, cast, dense, float64, inf, nan, operator, require_float


def _gamma(shape: Tensor, generator: Any) -> Tensor:
    """By Marsaglia and Tsang's rejection, for finite float64 shapes of 1 or more."""
    sizes, centre = sizes_of(shape), shape - 1 / 3
    result = full(float64, sizes, -1)
    while (result < 0).any():
        x = _gaussian(sizes, float64, generator)
        cube = (1 + x * (9 * centre).rsqrt()) ** 3
        bound = x * x / 2 + centre * (1 - cube + cube.log())
        is_accepted = _uniform(sizes, float64, generator).log() < bound
        result = dense(where((result < 0) & is_accepted, centre * cube, result))
    return result


@operator
def _standard_gamma(input: Tensor, generator: Any = None) -> Tensor:
    require_float("gamma", input)
    shape = cast(input, float64)
    is_valid = (shape >= 0) & (shape < inf)
    shrink = (1 - _uniform(sizes_of(shape), float64, generator)) ** (1 / shape)
    result = where(is_valid, _gamma(where(is_valid, shape + 1, 1.0), generator) * shrink, nan)
    return cast(result, dtype_of(input)).clamp(min=torch.finfo(dtype_of(input)).tiny)


def _successes(trials: Tensor, chance: Tensor, generator: Any) -> Tensor:
    """How many of `trials` uniform draws lie below `chance`. Each round draws their median."""
    trials, chance = map(dense, broadcast(trials, chance))
    count = full(float64, sizes_of(trials), 0)
    while (trials > 0).any():
        rank = ((trials + 1) / 2).floor()
        below, above = _gamma(torch.stack([rank, trials + 1 - rank]).clamp(min=1), generator)
        median = below / (below + above)
        is_below = median < chance
        count = dense(count + rank * is_below)
        trials = dense(where(is_below, trials - rank, rank - 1).relu())
        chance = dense(where(is_below, (chance - median) / (1 - median), chance / median))
    return count


@operator
def binomial(count: Tensor, prob: Tensor, generator: Any = None) -> Tensor:
    require_float("binomial", count)
    trials = cast(count, float64).floor()
    result = _successes(where(trials < inf, trials, 0.0), cast(prob, float64), generator)
    return cast(where((trials < inf) & ~prob.isnan(), result, nan), dtype_of(count))


@operator
def poisson(input: Tensor, generator: Any = None) -> Tensor:
    require_float("poisson", input)
    if not ((input >= 0) & (input < inf)).all():
        raise RuntimeError("poisson: the rates must be finite and not negative")
    # Arrival number `many` is all but certain to be late. Those before it are spread evenly.
    rate = cast(input, float64)
    many = (rate + 10 * rate.sqrt() + 20).ceil()
    return cast(_successes(many - 1, rate / _gamma(many, generator), generator), dtype_of(input))
