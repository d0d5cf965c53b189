"""Connectionist temporal classification: the likelihood of a text under all of its alignments."""

from collections.abc import Sequence

from _braze import iota, static

import torch
from torch import Tensor
from torch._support.common import inf, int64, operator, rank_of, require_float
from torch.nn.functional._loss import _reduced
from torch.nn.functional._padding import pad


def _lengths(what: str, lengths: Tensor | Sequence[int], batch: int, most: int) -> Tensor:
    lengths = torch.as_tensor(lengths).to(int64).reshape(batch)
    if ((lengths < 0) | (lengths > most)).any():
        raise RuntimeError(f"ctc_loss: each of {what} must be between 0 and {most}")
    return lengths


def _states(targets: Tensor, lengths: Tensor, blank: int) -> Tensor:
    """[batch, 2 * longest + 1]: each text with blanks before, between and after its labels."""
    batch, width = lengths.size(0), targets.size(-1)
    starts = iota(batch) * width if rank_of(targets) == 2 else lengths.cumsum(0) - lengths
    states = iota(2 * width + 1)
    is_label = (states % 2 == 1) & (states < 2 * lengths.unsqueeze(1))
    labels = pad(targets.to(int64).flatten(), [0, 1], value=blank)
    return labels[torch.where(is_label, starts.unsqueeze(1) + states // 2, -1)]


def _shifted(x: Tensor, count: int, value: float) -> Tensor:
    return pad(x, [count, 0], value=value)[:, :-count]


@operator
def ctc_loss(
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: Tensor | Sequence[int],
    target_lengths: Tensor | Sequence[int],
    blank: int = 0,
    reduction: str = "mean",
    zero_infinity: bool = False,
) -> Tensor:
    require_float("ctc_loss", log_probs)
    if rank_of(log_probs) not in (2, 3) or rank_of(targets) not in (1, 2):
        raise RuntimeError("ctc_loss: expected [time, batch, class], and [batch, label] or [label]")
    logs = log_probs if rank_of(log_probs) == 3 else log_probs.unsqueeze(1)
    steps, batch, _ = logs.shape
    durations = _lengths("input_lengths", input_lengths, batch, steps).unsqueeze(1)
    lengths = _lengths("target_lengths", target_lengths, batch, targets.size(-1))
    states = _states(targets, lengths, blank)
    # A path may leave out the blank between two labels that differ.
    may_skip = states != _shifted(states, 2, blank)
    paths = pad(logs.new_zeros((batch, 1)), [0, states.size(1) - 1], value=-inf)
    for t in range(steps):
        skips = torch.where(may_skip, _shifted(paths, 2, -inf), -inf)
        arrivals = torch.stack([paths, _shifted(paths, 1, -inf), skips]).logsumexp(0)
        paths = torch.where(durations > t, arrivals + logs[t].gather(1, states), paths)
    ends = pad(paths, [1, 0], value=-inf).gather(1, 2 * lengths.unsqueeze(1) + iota(2))
    losses = -ends.logsumexp(1)
    if static(zero_infinity):
        losses = losses.masked_fill(losses == inf, 0)
    if static(reduction) == "mean":
        losses = losses / lengths.clamp_min(1)
    return _reduced(losses.view(log_probs.shape[1:-1]), reduction)
