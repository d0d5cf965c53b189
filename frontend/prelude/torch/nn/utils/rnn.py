"""Batches of sequences of different lengths."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F


def pad_sequence(
    sequences: Sequence[Tensor],
    batch_first: bool = False,
    padding_value: float = 0.0,
    padding_side: str = "right",
) -> Tensor:
    if padding_side not in ("left", "right"):
        raise ValueError(f"padding_side must be 'left' or 'right', not '{padding_side}'")
    longest = max(sequence.size(0) for sequence in sequences)
    rows = []
    for sequence in sequences:
        lack = longest - sequence.size(0)
        counts = [0, 0] * (sequence.dim() - 1) + (
            [0, lack] if padding_side == "right" else [lack, 0]
        )
        rows.append(F.pad(sequence, counts, value=padding_value))
    return torch.stack(rows, 0 if batch_first else 1)


def unpad_sequence(
    padded_sequences: Tensor, lengths: Tensor, batch_first: bool = False
) -> list[Tensor]:
    rows = padded_sequences.unbind(0 if batch_first else 1)
    return [row[: int(length)] for row, length in zip(rows, lengths)]
