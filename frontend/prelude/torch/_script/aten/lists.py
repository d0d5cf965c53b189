"""The operators that give a list where Python's function gives a tuple, or take one for several."""

from collections.abc import Callable, Sequence
from typing import Any

from _braze import is_instance

import torch
from torch import Tensor


def _giving_list(name: str) -> Callable[..., list[Any]]:
    return lambda *args, **keywords: list(getattr(torch, name)(*args, **keywords))


def _taking_list(name: str) -> Callable[..., Any]:
    return lambda tensors, **keywords: getattr(torch, name)(*tensors, **keywords)


def _at_least(name: str) -> Callable[..., Any]:
    function = getattr(torch, name)
    return lambda x: function(x) if is_instance(x, Tensor) else [function(item) for item in x]


chunk = unsafe_chunk = _giving_list("chunk")
split = unsafe_split = split_with_sizes = unsafe_split_with_sizes = _giving_list("split")
unbind, tensor_split, gradient = map(_giving_list, ("unbind", "tensor_split", "gradient"))
hsplit, vsplit, dsplit = map(_giving_list, ("hsplit", "vsplit", "dsplit"))
meshgrid, broadcast_shapes = map(_giving_list, ("meshgrid", "broadcast_shapes"))
block_diag, cartesian_prod = map(_taking_list, ("block_diag", "cartesian_prod"))
atleast_1d, atleast_2d, atleast_3d = map(_at_least, ("atleast_1d", "atleast_2d", "atleast_3d"))


def broadcast_tensors(tensors: Sequence[Tensor]) -> list[Tensor]:
    return list(torch.broadcast_tensors(*tensors))


def nonzero_numpy(x: Tensor) -> list[Tensor]:
    return list(torch.nonzero(x, as_tuple=True))


def where(condition: Tensor, *values: Any, **keywords: Any) -> Any:
    return torch.where(condition, *values, **keywords) if values else nonzero_numpy(condition)


def einsum(
    equation: str, tensors: Sequence[Tensor], *, path: Sequence[int] | None = None
) -> Tensor:
    return torch.einsum(equation, *tensors)
