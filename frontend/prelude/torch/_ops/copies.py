"""Each view as a fresh, contiguous tensor: `torch.permute_copy` and its kin."""

from collections.abc import Callable
from typing import Any

from _braze import is_instance

import torch
from torch._support.common import Tensor, dense, operator


def _copying(view: Callable[..., Any] | str) -> Callable[..., Any]:
    def function(input: Tensor, *args: Any, **kwargs: Any) -> Any:
        result = (getattr(torch, view) if is_instance(view, str) else view)(input, *args, **kwargs)
        return dense(result) if is_instance(result, Tensor) else tuple(map(dense, result))

    return operator(function)


def _slice(
    x: Tensor, dim: int = 0, start: int | None = None, end: int | None = None, step: int = 1
) -> Tensor:
    return x.movedim(dim, 0)[start:end:step].movedim(0, dim)


alias_copy = detach_copy = _copying("detach")
as_strided_copy = _copying("as_strided")
diagonal_copy = _copying("diagonal")
expand_copy = _copying("expand")
narrow_copy = _copying("narrow")
permute_copy = _copying("permute")
select_copy = _copying("select")
slice_copy = _copying(_slice)
split_copy = _copying("split")
split_with_sizes_copy = _copying("split_with_sizes")
squeeze_copy = _copying("squeeze")
t_copy = _copying("t")
transpose_copy = _copying("transpose")
unbind_copy = _copying("unbind")
unfold_copy = _copying("unfold")
unsqueeze_copy = _copying("unsqueeze")
view_as_complex_copy = _copying("view_as_complex")
view_as_real_copy = _copying("view_as_real")
view_copy = _copying(lambda x, *args, **kwargs: x.contiguous().view(*args, **kwargs))
