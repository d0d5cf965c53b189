"""Operators that take functions."""

from collections.abc import Callable, Sequence
from typing import Any

from _braze import is_instance, unsupported

import torch
from torch._support.common import Tensor, is_sequence


def cond(
    pred: Any, true_fn: Callable[..., Any], false_fn: Callable[..., Any], operands: Any = ()
) -> Any:
    return true_fn(*operands) if pred else false_fn(*operands)


def while_loop(
    cond_fn: Callable[..., Any], body_fn: Callable[..., Any], carried_inputs: Sequence[Any]
) -> tuple[Any, ...]:
    values = tuple(carried_inputs)
    while cond_fn(*values):
        values = tuple(body_fn(*values))
    return values


def _leaves(tree: Any, dims: Any) -> list[tuple[Any, int | None]]:
    """The leaves of nested tuples, lists and dicts. One dimension may stand for a whole subtree."""
    if not is_sequence(tree) and not is_instance(tree, dict):
        return [(tree, dims)]
    keys = list(tree) if is_instance(tree, dict) else range(len(tree))
    is_shared = dims is None or is_instance(dims, int)
    return [leaf for key in keys for leaf in _leaves(tree[key], dims if is_shared else dims[key])]


def _with_leaves(tree: Any, leaves: list[Any]) -> Any:
    """Takes the leaves out of the list."""
    if is_instance(tree, dict):
        return {key: _with_leaves(item, leaves) for key, item in tree.items()}
    if not is_sequence(tree):
        return leaves.pop(0)
    items = [_with_leaves(item, leaves) for item in tree]
    return items if is_instance(tree, list) else tuple(items)


def vmap(
    func: Callable[..., Any],
    in_dims: Any = 0,
    out_dims: Any = 0,
    randomness: str = "error",
    *,
    chunk_size: int | None = None,
) -> Callable[..., Any]:
    """A loop over the batch."""
    if randomness == "same":
        unsupported("vmap with the same random numbers for each item")

    def mapped(*args: Any, **kwargs: Any) -> Any:
        inputs = _leaves(args, in_dims)
        sizes = [x.size(dim) for x, dim in inputs if dim is not None]
        if not sizes or min(sizes) != max(sizes):
            raise ValueError(f"vmap: expected batches of one size, but got {sizes}")
        if sizes[0] == 0:
            unsupported("vmap over an empty batch")

        def result_at(i: int) -> Any:
            items = [x if dim is None else x.select(dim, i) for x, dim in inputs]
            return func(*_with_leaves(args, items), **kwargs)

        first = result_at(0)
        outputs = _leaves(first, out_dims)
        columns: list[list[Tensor]] = [[x] for x, _ in outputs]
        for i in range(1, sizes[0]):
            for column, (x, _) in zip(columns, _leaves(result_at(i), out_dims)):
                column.append(x)
        pairs = zip(columns, outputs)
        return _with_leaves(first, [x if d is None else torch.stack(c, d) for c, (x, d) in pairs])

    return mapped


def fork(func: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    return torch.jit.fork(func, *args, **kwargs)


def wait(future: Any) -> Any:
    return torch.jit.wait(future)
