"""The acoustic encoder."""

from typing import NamedTuple, Optional

import torch
from torch import Tensor, nn
from torch.nn.utils import weight_norm
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from .config import EncoderConfig


class EncoderOutput(NamedTuple):
    """Frames of shape (batch, time, channels), and how many of them are valid."""

    frames: Tensor
    lengths: Tensor


def make_padding_mask(lengths: Tensor, max_length: Optional[int] = None) -> Tensor:
    if max_length is None:
        max_length = int(lengths.max().item())
    positions = torch.arange(max_length, device=lengths.device, dtype=lengths.dtype)
    return positions.expand(lengths.size(0), max_length) >= lengths.unsqueeze(1)


class ConformerLayer(nn.Module):
    def __init__(self, config: EncoderConfig) -> None:
        super().__init__()
        dim: int = config.model_dim
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(dim),
            nn.Linear(in_features=dim, out_features=2 * dim),
            config.activation.build(),
            nn.Dropout(p=config.dropout),
            nn.Linear(in_features=2 * dim, out_features=dim),
        )
        self.attention = nn.MultiheadAttention(
            dim, config.num_heads, config.dropout, batch_first=True
        )
        self.convolution = nn.Sequential(
            nn.Conv1d(dim, 2 * dim, kernel_size=1),
            nn.GLU(dim=1),
            nn.Conv1d(dim, dim, config.kernel_size, padding=config.kernel_size // 2, groups=dim),
            nn.BatchNorm1d(dim),
            config.activation.build(),
        )
        self.norms = nn.ModuleDict({name: nn.LayerNorm(dim) for name in ("attention", "final")})

    def forward(self, frames: Tensor, padding_mask: Tensor) -> Tensor:
        frames = frames + 0.5 * self.feed_forward(frames)
        query = self.norms["attention"](frames)
        attended, _ = self.attention(
            query=query, key=query, value=query, key_padding_mask=padding_mask, need_weights=False
        )
        frames += attended
        masked = frames.masked_fill(padding_mask.unsqueeze(-1), 0.0)
        return self.norms["final"](frames + self.convolution(masked.mT).mT)


class ConformerEncoder(nn.Module):
    __constants__ = ["stride"]
    stride: int = 2

    def __init__(self, config: EncoderConfig) -> None:
        super().__init__()
        dim: int = config.model_dim
        self.subsample = weight_norm(nn.Conv1d(config.input_dim, dim, 3, self.stride, padding=1))
        self.layers = nn.ModuleList([ConformerLayer(config) for _ in range(config.num_layers)])
        self.recurrence = nn.LSTM(dim, dim // 2, batch_first=True, bidirectional=True)

    def forward(self, features: Tensor, lengths: Tensor) -> EncoderOutput:
        if features.dim() != 3:
            raise ValueError("Expected 3 dimensions, but found {}.".format(features.dim()))
        frames = self.subsample(features.transpose(1, 2)).transpose(1, 2)
        lengths = torch.div(lengths - 1, self.stride, rounding_mode="floor") + 1
        padding_mask = make_padding_mask(lengths)
        for layer in self.layers:
            frames = layer(frames, padding_mask)
        packed = pack_padded_sequence(frames, lengths.cpu(), batch_first=True, enforce_sorted=False)
        self.recurrence.flatten_parameters()
        packed, _ = self.recurrence(packed)
        return EncoderOutput(*pad_packed_sequence(packed, batch_first=True))
