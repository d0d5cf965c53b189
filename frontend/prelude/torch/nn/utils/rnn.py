"""Batches of sequences of different lengths."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F


class PackedSequence(NamedTuple):
    """Step by step, the items of the sequences that have not ended, with the longest first."""

    data: Tensor
    batch_sizes: Tensor
    sorted_indices: Tensor | None = None
    unsorted_indices: Tensor | None = None

    def to(self, *args: Any, **kwargs: Any) -> "PackedSequence":
        return PackedSequence(self.data.to(*args, **kwargs), *self[1:])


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
        counts = [0, lack] if padding_side == "right" else [lack, 0]
        rows.append(F.pad(sequence, [0, 0] * (sequence.dim() - 1) + counts, value=padding_value))
    return torch.stack(rows, 0 if batch_first else 1).contiguous().to(sequences[0].dtype)


def unpad_sequence(
    padded_sequences: Tensor, lengths: Tensor, batch_first: bool = False
) -> list[Tensor]:
    rows = padded_sequences.unbind(0 if batch_first else 1)
    return [row[: int(length)] for row, length in zip(rows, lengths)]


def pack_padded_sequence(
    input: Tensor,
    lengths: Tensor | Sequence[int],
    batch_first: bool = False,
    enforce_sorted: bool = True,
) -> PackedSequence:
    x = input.transpose(0, 1) if batch_first else input
    lengths = torch.as_tensor(lengths, dtype=torch.int64)
    if lengths.dim() != 1 or lengths.size(0) != x.size(1):
        raise RuntimeError(f"expected {x.size(1)} lengths, but got shape {list(lengths.shape)}")
    if ((lengths < 1) | (lengths > x.size(0))).any():
        raise RuntimeError(f"each length must be between 1 and {x.size(0)}")
    order = None
    if not enforce_sorted:
        lengths, order = lengths.sort(stable=True, descending=True)
        x = x[:, order]
    elif (lengths[1:] > lengths[:-1]).any():
        raise RuntimeError("the lengths must not increase, unless enforce_sorted is False")
    longest = lengths[0].item()
    is_present = torch.arange(longest).unsqueeze(1) < lengths
    inverse = None if order is None else order.argsort()
    return PackedSequence(x[:longest][is_present], is_present.sum(1), order, inverse)


def _unpacked(sequence: PackedSequence, padding_value: float = 0.0) -> tuple[Tensor, Tensor]:
    """[steps, batch, ...] in the packed order, and which of [steps, batch] are not padding."""
    data, batch_sizes = sequence.data, sequence.batch_sizes
    is_present = torch.arange(batch_sizes[0].item()) < batch_sizes.unsqueeze(1)
    padded = data.new_full((*is_present.shape, *data.shape[1:]), padding_value)
    padded[is_present] = data
    return padded, is_present


def pad_packed_sequence(
    sequence: PackedSequence,
    batch_first: bool = False,
    padding_value: float = 0.0,
    total_length: int | None = None,
) -> tuple[Tensor, Tensor]:
    padded, is_present = _unpacked(sequence, padding_value)
    lengths = is_present.sum(0)
    if total_length is not None:
        lack = total_length - padded.size(0)
        if lack < 0:
            raise ValueError(f"total_length {total_length} is below the longest, {padded.size(0)}")
        padded = F.pad(padded, [0, 0] * (padded.dim() - 1) + [0, lack], value=padding_value)
    padded, order = padded.transpose(0, 1) if batch_first else padded, sequence.unsorted_indices
    if order is None:
        return padded, lengths
    return padded.index_select(0 if batch_first else 1, order), lengths[order]


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = True) -> PackedSequence:
    lengths = [sequence.size(0) for sequence in sequences]
    return pack_padded_sequence(pad_sequence(sequences), lengths, enforce_sorted=enforce_sorted)


def unpack_sequence(packed_sequences: PackedSequence) -> list[Tensor]:
    return unpad_sequence(*pad_packed_sequence(packed_sequences))
