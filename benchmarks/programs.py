"""Small programs for compare.py: chains that fuse, and calls and loops that are mostly overhead."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def gated(x: Tensor, gate: Tensor) -> Tensor:
    return F.gelu(x) * gate.sigmoid()


def normalised_sum(x: Tensor, skip: Tensor) -> Tensor:
    return F.layer_norm(x + skip, x.shape[-1:])


def classification_loss(scores: Tensor, labels: Tensor) -> Tensor:
    return F.nll_loss(F.log_softmax(scores, dim=1), labels)


def small_mlp() -> nn.Module:
    return nn.Sequential(nn.Linear(32, 128), nn.ReLU(), nn.Linear(128, 128), nn.Tanh())


def recurrence(inputs: Tensor, weight: Tensor) -> Tensor:
    state = torch.zeros_like(inputs[0])
    for x in inputs:
        state = torch.tanh(x + state @ weight / 8)
    return state
