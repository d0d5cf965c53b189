"""The two models that host.c links."""

import torch
import torch.nn.functional as F
from torch import nn


class Tally(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.zeros(4))
        self.register_buffer("unused_room", torch.zeros(1 << 14))
        self.history = [0]

    def forward(self, x):
        self.total += x
        self.history.append(len(self.history))
        return self.total * self.history[-1]

    def halve(self):
        self.total /= 2


class Mixed(nn.Module):
    """A kernel of each kind, and a routine."""

    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(10, 24)
        self.convolution = nn.Conv1d(24, 20, 3, padding=1)
        self.linear = nn.Linear(20, 37)

    def forward(self, tokens):
        x = self.convolution(self.embedding(tokens).T.unsqueeze(0))[0].T
        x = F.gelu(F.layer_norm(self.linear(x), [37]))
        rounded = x.half().float() + x.bfloat16().float()
        waves = x.double().sin().sum(1, keepdim=True).float()
        steps = (tokens.to(torch.int8) - 5).float().unsqueeze(1) % 3
        return (x.softmax(1) + x.cumsum(1) + waves + steps + rounded / 1000).sort(1).values
