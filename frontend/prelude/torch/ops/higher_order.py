"""`torch.ops.higher_order`: operators on subgraphs, each of which returns a flat tuple."""

from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from _braze import unsupported

import torch
from torch import Tensor

type Subgraph = Callable[..., Any]

cond = torch.cond


def __getattr__(name: str) -> NoReturn:
    unsupported(f"the higher-order operator {name}", "AttributeError")


def while_loop(
    test: Subgraph, body: Subgraph, carried: Sequence[Any], others: Sequence[Any], **notes: Any
) -> tuple[Any, ...]:
    values = tuple(carried)
    while test(*values, *others):
        values = tuple(body(*values, *others))
    return values


def scan(
    step: Subgraph, start: Sequence[Any], xs: Sequence[Tensor], others: Sequence[Any], **notes: Any
) -> tuple[Any, ...]:
    """Along the first dimension. A step gives what it carries on, then its rows of the results."""
    if len(xs) == 0 or len(xs[0]) == 0:
        unsupported("a scan or a map over nothing")
    count = len(start)
    results = tuple(step(*start, *[x[0] for x in xs], *others))
    stacks = [row.new_empty(len(xs[0]), *row.shape).copy_(row) for row in results[count:]]
    for i in range(1, len(xs[0])):
        results = tuple(step(*results[:count], *[x[i] for x in xs], *others))
        for stack, row in zip(stacks, results[count:]):
            stack[i] = row
    return *results[:count], *stacks


def map_impl(body: Subgraph, xs: Sequence[Tensor], others: Sequence[Any], **notes: Any) -> Any:
    return scan(body, (), xs, others)


# These only tell PyTorch's own compiler, or its backward pass, something about their subgraph.


def wrap(body: Subgraph, *args: Any, **notes: Any) -> Any:
    return body(*args)


tag_activation_checkpoint = wrap_activation_checkpoint = wrap


def invoke_subgraph(body: Subgraph, identifier: str | None, *args: Any) -> Any:
    return body(*args)


def wrap_with_set_grad_enabled(enabled: bool, body: Subgraph, *args: Any) -> Any:
    return body(*args)


def wrap_with_autocast(
    device_type: str, dtype: Any, enabled: bool, cache_enabled: Any, body: Subgraph, *args: Any
) -> Any:
    with torch.autocast(device_type, dtype, enabled):
        return body(*args)


def autograd_function_apply(forward: Subgraph, backward: Subgraph, *args: Any, **notes: Any) -> Any:
    return forward(*args)[0]
