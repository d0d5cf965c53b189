"""An equilibrium layer: one block, applied until its output stops changing.

braze run examples/demo.py 'f32[8,128]'
"""

import torch
import torch.nn.functional as F
from torch import nn


class Equilibrium(nn.Module):
    def __init__(self, width, classes):
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.expand = nn.Linear(width, 4 * width)
        self.project = nn.Linear(4 * width, width)
        self.head = nn.Linear(width, classes)

    def forward(self, x, tolerance=1e-4):
        state = torch.zeros_like(x)
        # The data decides when this loop ends, so tracing could not capture it.
        for step in range(100):
            previous = state
            state = x + self.project(F.gelu(self.expand(self.norm(state))))
            if (state - previous).abs().max() < tolerance:
                print(f"settled after {step + 1} steps")
                break
        return self.head(state).argmax(dim=-1)


model = Equilibrium(width=128, classes=10)
