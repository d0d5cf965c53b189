"""What the layers' constructors share."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch
from torch.nn.parameter import Parameter


def _ntuple(n: int, name: str = "parse") -> Callable[[Any], tuple[Any, ...]]:
    def parse(x: Any) -> tuple[Any, ...]:
        return tuple(x) if isinstance(x, (tuple, list, range)) else (x,) * n

    return parse


_single, _pair, _triple, _quadruple = _ntuple(1), _ntuple(2), _ntuple(3), _ntuple(4)


def _reverse_repeat_tuple(t: Sequence[int], n: int) -> tuple[int, ...]:
    return tuple(x for x in reversed(t) for _ in range(n))


def _new_parameter(
    sizes: Sequence[int], dtype: torch.dtype | None, wanted: bool = True
) -> Parameter | None:
    """Its values are left to `reset_parameters`."""
    return Parameter(torch.empty(sizes, dtype=dtype)) if wanted else None


def _settings(layer: Any, names: Iterable[str]) -> str:
    """The attributes as `extra_repr` shows them."""
    return ", ".join(f"{name}={getattr(layer, name)}" for name in names)


def _reset_affine(weight: Parameter | None, bias: Parameter | None) -> None:
    """Makes a normalisation's scale and shift change nothing."""
    if weight is not None:
        weight.fill_(1)
    if bias is not None:
        bias.fill_(0)
