"""What all distributions share."""

from collections.abc import Sequence
from typing import Any

from _braze import unsupported

import torch
from torch import Size, Tensor


def _broadcast(*values: Tensor | float) -> tuple[Tensor, ...]:
    """Numbers take the dtype of the first tensor."""
    kind = [*[x.dtype for x in values if isinstance(x, Tensor)], torch.float32][0]
    tensors = [x if isinstance(x, Tensor) else torch.tensor(x, dtype=kind) for x in values]
    return torch.broadcast_tensors(*tensors)


def _require_valid(name: str, what: str, is_valid: Tensor, validate_args: bool | None) -> None:
    if validate_args or validate_args is None and Distribution._validate_args:
        if not is_valid.all():
            raise ValueError(f"{name}: expected {what}")


class Distribution:
    has_rsample = False
    _validate_args = True

    def __init__(
        self,
        batch_shape: Sequence[int] = (),
        event_shape: Sequence[int] = (),
        validate_args: Any = None,
    ) -> None:
        self._batch_shape, self._event_shape = Size(batch_shape), Size(event_shape)

    def __getattr__(self, name: str) -> Any:
        unsupported(f"{type(self).__name__}.{name}", "AttributeError")

    @staticmethod
    def set_default_validate_args(value: bool) -> None:
        Distribution._validate_args = value

    batch_shape = property(lambda self: self._batch_shape)
    event_shape = property(lambda self: self._event_shape)
    stddev = property(lambda self: self.variance.sqrt())

    def _extended_shape(self, sample_shape: Sequence[int] = ()) -> Size:
        return Size((*sample_shape, *self._batch_shape, *self._event_shape))

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self.rsample(sample_shape)

    def perplexity(self) -> Tensor:
        return self.entropy().exp()
