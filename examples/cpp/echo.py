"""A streaming model for streams.cpp: an echo that carries over from one chunk to the next."""

import torch
from torch import Tensor, nn


class Echo(nn.Module):
    def __init__(self, delay: int) -> None:
        super().__init__()
        self.feedback = 0.5
        self.register_buffer("line", torch.zeros(delay))

    def forward(self, chunk: Tensor) -> Tensor:
        """The chunk is no longer than the delay."""
        length = chunk.size(0)
        mixed = chunk + self.feedback * self.line[:length]
        self.line = torch.cat([self.line[length:], mixed])
        return mixed


model = Echo(delay=256)
