"""Compares the special functions in float64 with mpmath, which is more exact than PyTorch.

scripts/oracle tests/operators/special_test.py
"""

import json
import sys

import mpmath as mp
import torch
from operators_test import ask_braze, decoded
from table import Variant

BOUND = 1e-11
mp.mp.dps = 30


def spread(low, high, count=40):
    return torch.logspace(low, high, count, dtype=torch.float64)


SEAMS = torch.tensor([2, 3, 4, 7.2, 10, 18], dtype=torch.float64)
POSITIVE = torch.cat([spread(-30, -1, 8), spread(-1, 2.7), SEAMS - 1e-9, SEAMS + 1e-9])
REAL = torch.cat([POSITIVE, -POSITIVE])
HUGE = torch.cat([POSITIVE, spread(3, 30, 6)])
SHAPES, RATIOS = torch.cartesian_prod(spread(-9, 4, 14), spread(-1, 1, 7)).unbind(1)
GAMMA = [SHAPES.repeat(2), torch.cat([RATIOS * 2, SHAPES + RATIOS.log() * SHAPES.sqrt()]).abs()]


def wave(x):
    """Near its zeros, a function's error counts against the height of its oscillation."""
    return 1 / (1 + abs(x)) ** 0.5


# For each function, its arguments, its exact value, and the least size that errors count against.
FUNCTIONS = {
    "bessel_j0": ([HUGE], lambda x: mp.besselj(0, x), wave),
    "bessel_j1": ([REAL], lambda x: mp.besselj(1, x), lambda x: min(abs(x), wave(x))),
    "bessel_y0": ([HUGE], lambda x: mp.bessely(0, x), wave),
    "bessel_y1": ([HUGE], lambda x: mp.bessely(1, x), wave),
    "airy_ai": ([REAL[REAL < 100]], mp.airyai, lambda x: wave(x) ** 0.5 * (x < 0)),
    "i0e": ([HUGE], lambda x: mp.besseli(0, x) * mp.exp(-x), None),
    "i1": ([REAL], lambda x: mp.besseli(1, x), None),
    "modified_bessel_k0": ([POSITIVE], lambda x: mp.besselk(0, x), None),
    "scaled_modified_bessel_k1": ([HUGE], lambda x: mp.besselk(1, x) * mp.exp(x), None),
    "erfcx": ([REAL[REAL > -26]], lambda x: mp.erfc(x) * mp.exp(x * x), None),
    "log_ndtr": ([REAL], lambda x: mp.log(mp.ncdf(x)) if x < 0 else mp.log1p(-mp.ncdf(-x)), None),
    "digamma": ([HUGE], mp.digamma, wave),
    "zeta": (
        torch.cartesian_prod(1 + spread(-6, 1.3, 9), spread(-3, 1.5, 7)).unbind(1),
        lambda s, q: mp.workdps(80)(mp.zeta)(s, q),
        None,
    ),
    "gammainc": (GAMMA, lambda a, x: mp.gammainc(a, 0, x, regularized=True), None),
    "gammaincc": (GAMMA, lambda a, x: mp.gammainc(a, x, regularized=True), None),
}


def worst_error(name, arguments, exact, least):
    named = {f"x{i}": x.clone() for i, x in enumerate(arguments)}
    done = ask_braze([Variant("", [f"torch.special.{name}({', '.join(named)})"], named)], [])
    assert done.returncode == 0, done.stderr
    errors = []
    (results,) = decoded(json.loads(done.stdout))
    for got, *point in zip(results.tolist(), *(x.tolist() for x in arguments), strict=True):
        expected = exact(*map(mp.mpf, point))
        size = max(abs(expected), least(*point) if least else 1e-300)
        errors.append((float(abs(got - expected) / size) if got == got else mp.inf, point))
    return max(errors)


def main():
    errors = {name: worst_error(name, *rest) for name, rest in FUNCTIONS.items()}
    for name, (error, point) in errors.items():
        print(f"{name:28}{float(error):.1e} at {point}")
    return int(max(errors.values())[0] > BOUND)


if __name__ == "__main__":
    sys.exit(main())
