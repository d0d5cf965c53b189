"""The model of calls_test.c. Each method takes two vectors."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import nn


class Pair(NamedTuple):
    total: torch.Tensor
    count: int


@dataclass
class Box:
    content: torch.Tensor


class Calls(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = torch.zeros(4)
        self.second = torch.zeros(4)

    def forward(self, x, y):
        return x - y

    def shapes(self, x, y):
        return Pair(x + y, 4), [None, True, 0.5, 1j, "é"], {"k": x.dtype}, Box(x.view(2, 2).t())

    def write(self, x, y):
        x += y
        return x

    def swap(self, x, y):
        return y, x

    def keep(self, x, y):
        self.first, self.second = x, y
        if x[0] < 0:
            raise ValueError("negative")
        return x * 2

    def recall(self, x, y):
        self.first += 1
        return self.second * 1

    def speak(self, x, y):
        print("sum", int(x.sum()))


model = Calls()
