"""Padding layers. `_rank` counts the dimensions that a layer pads."""

from collections.abc import Sequence

from torch import Tensor
from torch.nn import functional as F
from torch.nn.modules.module import Module
from torch.nn.modules.utils import _ntuple, _settings


class _PadNd(Module):
    _rank: int
    _mode = "constant"
    value = 0.0

    def __init__(self, padding: int | Sequence[int]) -> None:
        super().__init__()
        self.padding = _ntuple(2 * self._rank)(padding)

    def forward(self, input: Tensor) -> Tensor:
        return F.pad(input, self.padding, self._mode, self.value)

    def extra_repr(self) -> str:
        return str(self.padding)


class _ConstantPadNd(_PadNd):
    def __init__(self, padding: int | Sequence[int], value: float) -> None:
        super().__init__(padding)
        self.value = value

    def extra_repr(self) -> str:
        return _settings(self, ("padding", "value"))


class ConstantPad1d(_ConstantPadNd):
    _rank = 1


class ConstantPad2d(_ConstantPadNd):
    _rank = 2


class ConstantPad3d(_ConstantPadNd):
    _rank = 3


class ZeroPad1d(_PadNd):
    _rank = 1


class ZeroPad2d(_PadNd):
    _rank = 2


class ZeroPad3d(_PadNd):
    _rank = 3


class ReflectionPad1d(_PadNd):
    _rank, _mode = 1, "reflect"


class ReflectionPad2d(_PadNd):
    _rank, _mode = 2, "reflect"


class ReflectionPad3d(_PadNd):
    _rank, _mode = 3, "reflect"


class ReplicationPad1d(_PadNd):
    _rank, _mode = 1, "replicate"


class ReplicationPad2d(_PadNd):
    _rank, _mode = 2, "replicate"


class ReplicationPad3d(_PadNd):
    _rank, _mode = 3, "replicate"


class CircularPad1d(_PadNd):
    _rank, _mode = 1, "circular"


class CircularPad2d(_PadNd):
    _rank, _mode = 2, "circular"


class CircularPad3d(_PadNd):
    _rank, _mode = 3, "circular"
