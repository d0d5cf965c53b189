"""Decides whether Braze's results are PyTorch's.

What is exact must be equal. Where a rounded element is not, PyTorch runs the program again with
noise in each rounding (watch.py), until that has moved the element about as far. So no tolerance
is fixed: each element gets the one that its own conditioning calls for.
"""

import collections

import torch
from watch import HALVES, Watch, magnitudes

MOST_NOISY_RUNS = 24
MARGIN = 3  # Times the farthest that noise has moved an element.


def distance(a, b):
    """Zero between equal infinities and between NaNs, and else infinite if either is one."""
    wide = torch.promote_types(a.dtype, torch.float64)
    apart = (a.to(wide) - b.to(wide)).abs().nan_to_num(torch.inf, torch.inf)
    return apart.masked_fill((a == b) | (a.isnan() & b.isnan()), 0)


def flattened(outcomes):
    return [value for outcome in outcomes for value in outcome]


def kind_of(value):
    return f"{value.dtype}{list(value.shape)}" if torch.is_tensor(value) else int(value)


class Judge:
    def __init__(self, program):
        """Raises one of `INVALID` for a program that cannot be judged."""
        self.program = program
        self.watch = Watch()
        self.expected = flattened(program.run(self.watch))
        self.reaches = collections.defaultdict(lambda: torch.zeros((), dtype=torch.float64))
        self.noisy_runs = 0

    def difference(self, outcomes, counts):
        """The first one, in words, or None. Adds the elements that it judged to `counts`."""
        values = flattened(outcomes)
        for i, (got, expected) in enumerate(zip(values, self.expected, strict=True)):
            call, position = divmod(i, len(values) // len(outcomes))
            place = f"call {call}, {self.label(position, len(outcomes[0]))}"
            if kind_of(got) != kind_of(expected):
                return f"{place} is {kind_of(got)}, not {kind_of(expected)}"
            if not torch.is_tensor(expected):
                continue
            wrong = self.wrong_elements(i, got, counts)
            if wrong.any():
                at = tuple(wrong.nonzero()[0].tolist())
                return (
                    f"{place}: {wrong.sum()} of {wrong.numel()} elements are wrong;"
                    f" {list(at)} is {got[at].item()}, not {expected[at].item()}"
                )
        return None

    def label(self, position, count):
        arguments = list(self.program.calls[0])
        results = count - len(arguments)
        return f"result {position}" if position < results else arguments[position - results]

    def wrong_elements(self, i, got, counts):
        expected = self.expected[i]
        if not self.watch.is_rounded(expected):
            counts["exact"] += expected.numel()
            return (got != expected) & ~(got.isnan() & expected.isnan())
        apart = distance(got, expected)
        while (wrong := apart > MARGIN * self.reaches[i]).any():
            if self.noisy_runs == MOST_NOISY_RUNS:
                return wrong
            self.run_with_noise()
        sizes = magnitudes(expected).double()
        gross = (0.1 if expected.dtype in HALVES else 1e-3) * (sizes + sizes.mean() + 1)
        skipped = int((apart > gross).sum())
        counts["skipped"] += skipped
        counts["rounded"] += expected.numel() - skipped
        return wrong

    def run_with_noise(self):
        self.noisy_runs += 1
        noise = torch.Generator().manual_seed(self.noisy_runs)
        for i, moved in enumerate(flattened(self.program.run(Watch(noise)))):
            if torch.is_tensor(moved) and self.watch.is_rounded(self.expected[i]):
                self.reaches[i] = self.reaches[i].maximum(distance(moved, self.expected[i]))
