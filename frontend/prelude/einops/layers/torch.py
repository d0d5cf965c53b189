"""The operations of `einops` as modules."""

from typing import Any

from torch import Tensor, nn

from einops import reduce


class Reduce(nn.Module):
    def __init__(self, pattern: str, reduction: Any, **axes_lengths: int) -> None:
        super().__init__()
        self.pattern = pattern
        self.reduction = reduction
        self.axes_lengths = axes_lengths

    def forward(self, input: Any) -> Tensor:
        return reduce(input, self.pattern, self.reduction, **self.axes_lengths)


class Rearrange(Reduce):
    reduction = "rearrange"

    def __init__(self, pattern: str, **axes_lengths: int) -> None:
        super().__init__(pattern, self.reduction, **axes_lengths)
