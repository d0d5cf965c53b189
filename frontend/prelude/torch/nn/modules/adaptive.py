"""A softmax over many classes, of which the rare ones share narrower projections."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.modules.container import ModuleList, Sequential
from torch.nn.modules.linear import Linear
from torch.nn.modules.module import Module


class _ASMoutput(NamedTuple):
    output: Tensor
    loss: Tensor


class AdaptiveLogSoftmaxWithLoss(Module):
    def __init__(
        self,
        in_features: int,
        n_classes: int,
        cutoffs: Sequence[int],
        div_value: float = 4.0,
        head_bias: bool = False,
        device: Any = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__()
        self.in_features, self.n_classes = in_features, n_classes
        self.cutoffs, self.div_value, self.head_bias = [*cutoffs, n_classes], div_value, head_bias
        counts = [end - start for start, end in zip([0, *cutoffs], self.cutoffs)]
        if not cutoffs or min(counts) <= 0:
            raise ValueError(f"the cutoffs {list(cutoffs)} must rise from 1 to below {n_classes}")
        self.shortlist_size, self.n_clusters = counts[0], len(cutoffs)
        self.head_size = self.shortlist_size + self.n_clusters
        self.head = Linear(in_features, self.head_size, head_bias, dtype=dtype)
        self.tail = ModuleList()
        for level, count in enumerate(counts[1:], 1):
            width = int(in_features // div_value**level)
            shapes = (in_features, width), (width, count)
            self.tail.append(Sequential(*[Linear(*shape, False, dtype=dtype) for shape in shapes]))

    def log_prob(self, input: Tensor) -> Tensor:
        head = self.head(input).log_softmax(-1)
        parts = [head[..., : self.shortlist_size]]
        for column, cluster in enumerate(self.tail, self.shortlist_size):
            parts.append(cluster(input).log_softmax(-1) + head[..., column, None])
        return torch.cat(parts, -1)

    def predict(self, input: Tensor) -> Tensor:
        return self.log_prob(input).argmax(-1)

    def forward(self, input_: Tensor, target_: Tensor) -> _ASMoutput:
        output = self.log_prob(input_).gather(-1, target_.unsqueeze(-1)).squeeze(-1)
        return _ASMoutput(output, -output.mean())
