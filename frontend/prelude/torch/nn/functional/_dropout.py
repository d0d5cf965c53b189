"""Dropout, which gives its input back unless it is training."""

from collections.abc import Callable

from _braze import Sizes, sizes_of

import torch
from torch import Tensor

# Where SELU saturates, negated.
_ALPHA = 1.7580993408473766


def _is_active(p: float, training: bool) -> bool:
    if (p < 0) | (p > 1):
        raise ValueError(f"dropout: the probability must be between 0 and 1, but is {p}")
    return training and p > 0


def _mask_sizes(input: Tensor, spatial: int) -> Sizes:
    """One draw serves all of the last `spatial` dimensions."""
    return sizes_of(input)[: input.dim() - spatial] + (1,) * spatial


def _dropped(input: Tensor, p: float, spatial: int, inplace: bool) -> Tensor:
    is_kept = torch.rand(_mask_sizes(input, spatial)) >= p
    factors = is_kept.to(input.dtype) * (0.0 if p == 1 else 1 / (1 - p))
    return input.mul_(factors) if inplace else input * factors


def _saturated(input: Tensor, p: float, spatial: int, inplace: bool) -> Tensor:
    """Drops to SELU's lower limit, and restores the mean and the variance."""
    is_kept = torch.rand(_mask_sizes(input, spatial)) >= p
    scale = 0.0 if p == 1 else ((1 - p) * (1 + p * _ALPHA * _ALPHA)) ** -0.5
    result = (torch.where(is_kept, input, -_ALPHA) + p * _ALPHA) * scale
    return input.copy_(result) if inplace else result


def dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    return _dropped(input, p, 0, inplace) if _is_active(p, training) else input


def _channel_dropout(spatial_of: Callable[[int], int]) -> Callable[..., Tensor]:
    def drop(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
        if not _is_active(p, training):
            return input
        return _dropped(input, p, max(spatial_of(input.dim()), 0), inplace)

    return drop


dropout1d = _channel_dropout(lambda rank: 1)
dropout2d = _channel_dropout(lambda rank: rank - 2)
dropout3d = _channel_dropout(lambda rank: rank - 2 if rank == 5 else rank - 1)


def alpha_dropout(
    input: Tensor, p: float = 0.5, training: bool = False, inplace: bool = False
) -> Tensor:
    return _saturated(input, p, 0, inplace) if _is_active(p, training) else input


def feature_alpha_dropout(
    input: Tensor, p: float = 0.5, training: bool = False, inplace: bool = False
) -> Tensor:
    if not _is_active(p, training):
        return input
    return _saturated(input, p, max(input.dim() - 2, 0), inplace)
