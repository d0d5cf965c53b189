"""Patterns such as "b (h d) ... -> b h ... d", and the change of shape that one describes."""

from collections.abc import Callable
from typing import Any

import torch
from _braze import as_operator, static
from torch import Tensor

type Groups = list[list[str]]  # For each dimension, the names of the axes that make it up.

_REDUCTIONS = {
    "sum": "sum",
    "mean": "mean",
    "max": "amax",
    "min": "amin",
    "any": "any",
    "all": "all",
}


class EinopsError(RuntimeError): ...


def parse(side: str, rank: int | None, ellipsis: list[str], tag: str) -> Groups:
    """With a rank, fills `ellipsis` with names for what "..." covers. `tag` keeps numbers apart."""
    groups, is_open = [], False
    for i, word in enumerate(side.replace("(", " ( ").replace(")", " ) ").split()):
        if word in ("(", ")"):
            if is_open == (word == "("):
                raise EinopsError(f"brackets are nested or unbalanced in {side!r}")
            is_open = not is_open
            groups += [[]] if is_open else []
            continue
        if not (word == "..." or word.isdecimal() or word.isidentifier()):
            raise EinopsError(f"{word!r} is no name for an axis")
        names = [] if word == "1" else [f"{word}#{tag}{i}" if word.isdecimal() else word]
        if is_open:
            groups[-1] += names
        else:
            groups.append(names if word != "..." else word)
    if is_open:
        raise EinopsError(f"brackets are unbalanced in {side!r}")
    if rank is not None and "..." in side:
        ellipsis += [f"...{i}" for i in range(rank - len(groups) + 1)]
    groups = [part for group in groups for part in _spell_out(group, ellipsis)]
    if rank is not None and len(groups) != rank:
        raise EinopsError(f"{side.strip()!r} does not describe a tensor of {rank} dimensions")
    return groups


def _spell_out(group: list[str] | str, ellipsis: list[str]) -> Groups:
    if group == "...":
        return [[name] for name in ellipsis]
    return [[name for word in group for name in (ellipsis if word == "..." else [word])]]


def product(sizes: Any) -> int:
    total = 1
    for size in sizes:
        total *= size
    return total


def _infer(lengths: dict[str, int], group: list[str], size: int) -> None:
    unknown = [name for name in group if name not in lengths]
    given = product([lengths[name] for name in group if name in lengths])
    if len(unknown) > 1:
        raise EinopsError(f"cannot infer the lengths of {unknown}")
    if size % given != 0 if unknown else size != given:
        raise EinopsError(f"a dimension of size {size} does not fit the axes {group} of {given}")
    for name in unknown:
        lengths[name] = size // given


def _reduced(x: Tensor, dims: list[int], reduction: str | Callable[..., Tensor]) -> Tensor:
    if callable(reduction):
        return reduction(x, tuple(dims))
    if reduction != "prod":
        return getattr(x, _REDUCTIONS[reduction])(dims)
    for dim in reversed(dims):
        x = x.prod(dim)
    return x


def _check_axes(pattern: str, before: list[str], after: list[str], operation: Any) -> None:
    if not callable(operation) and operation not in ("rearrange", "repeat", "prod", *_REDUCTIONS):
        raise EinopsError(f"unknown reduction {operation!r}")
    for name in before + after:
        if before.count(name) > 1 or after.count(name) > 1:
            raise EinopsError(f"the axis {name!r} is repeated in {pattern!r}")
        is_added = name not in before and operation != "repeat"
        if is_added or (name not in after and operation in ("rearrange", "repeat")):
            raise EinopsError(f"the axis {name.partition('#')[0]!r} is on one side of {pattern!r}")


@as_operator
def transform(x: Any, pattern: str, operation: Any, given: dict[str, int]) -> Tensor:
    """Splits x into axes, drops, reorders and adds some, and merges them again."""
    x = torch.stack(x) if isinstance(x, list) else x
    left, arrow, right = static(pattern).partition("->")
    if not arrow or ("..." in right and "..." not in left):
        raise EinopsError(f"{pattern!r} lacks '->', or has '...' on the right alone")
    ellipsis = []
    sources = parse(left, x.dim(), ellipsis, "left")
    targets = parse(right, None, ellipsis, "right")
    before = [name for group in sources for name in group]
    after = [name for group in targets for name in group]
    _check_axes(pattern, before, after, operation)
    for name in given:
        if name not in before + after:
            raise EinopsError(f"the axis {name!r} is not in {pattern!r}")

    lengths = {name: int(name.partition("#")[0]) for name in before + after if "#" in name} | given
    for group, size in zip(sources, x.shape):
        _infer(lengths, group, size)
    for name in after:
        if name not in lengths:
            raise EinopsError(f"the new axis {name!r} needs a length")

    kept = [before.index(name) for name in after if name in before]
    dropped = [i for i, name in enumerate(before) if name not in after]
    x = x.reshape([lengths[name] for name in before]).permute(kept + dropped)
    if operation == "repeat":
        x = x.reshape([lengths[name] if name in before else 1 for name in after])
        x = x.expand([lengths[name] for name in after])
    elif dropped:
        x = _reduced(x, list(range(len(kept), len(before))), operation)
    return x.reshape([product([lengths[name] for name in group]) for group in targets])
