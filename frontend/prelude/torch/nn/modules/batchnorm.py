"""Normalisation of each channel over a batch."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.modules.module import Module
from torch.nn.modules.utils import _new_parameter, _reset_affine, _settings


class _NormBase(Module):
    _ranks: tuple[int, ...]

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        device: Any = None,
        dtype: torch.dtype | None = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__()
        self.num_features = num_features
        self.eps = eps
        self.momentum = momentum
        self.affine = affine
        self.track_running_stats = track_running_stats
        self.register_parameter("weight", _new_parameter((num_features,), dtype, affine))
        self.register_parameter("bias", _new_parameter((num_features,), dtype, affine and bias))
        for name, sizes, kind in (
            ("running_mean", (num_features,), dtype),
            ("running_var", (num_features,), dtype),
            ("num_batches_tracked", (), torch.int64),
        ):
            self.register_buffer(
                name, torch.empty(sizes, dtype=kind) if track_running_stats else None
            )
        self.reset_parameters()

    def reset_running_stats(self) -> None:
        if self.track_running_stats:
            self.running_mean.fill_(0)
            self.running_var.fill_(1)
            self.num_batches_tracked.fill_(0)

    def reset_parameters(self) -> None:
        self.reset_running_stats()
        _reset_affine(self.weight, self.bias)

    def _check_input_dim(self, input: Tensor) -> None:
        if input.dim() not in self._ranks:
            ranks = " or ".join(str(rank) for rank in self._ranks)
            raise ValueError(
                f"{self._get_name()}: expected {ranks} dimensions, but got {list(input.shape)}"
            )

    def extra_repr(self) -> str:
        return (
            f"{self.num_features}, {_settings(self, ('eps', 'momentum', 'affine'))}, "
            f"bias={self.bias is not None}, track_running_stats={self.track_running_stats}"
        )


class _BatchNorm(_NormBase):
    def forward(self, input: Tensor) -> Tensor:
        self._check_input_dim(input)
        mean, variance, momentum = self.running_mean, self.running_var, 0.0
        if self.training and self.track_running_stats:
            count = self.num_batches_tracked.add_(1)
            momentum = 1 / count.item() if self.momentum is None else self.momentum
        elif self.training:
            mean = variance = None
        from_batch = self.training or mean is None
        return F.batch_norm(
            input, mean, variance, self.weight, self.bias, from_batch, momentum, self.eps
        )


class BatchNorm1d(_BatchNorm):
    _ranks = (2, 3)


class BatchNorm2d(_BatchNorm):
    _ranks = (4,)


class BatchNorm3d(_BatchNorm):
    _ranks = (5,)


class SyncBatchNorm(_BatchNorm):
    """There is one process, so there is nothing to synchronise."""

    _ranks = (2, 3, 4, 5)

    def __init__(self, *args: Any, process_group: Any = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.process_group = process_group

    @classmethod
    def convert_sync_batchnorm(cls, module: Module, process_group: Any = None) -> Module:
        return module
