"""The interface of `einops`, which many models use for their changes of shape."""

from collections.abc import Sequence
from string import ascii_letters
from typing import Any

import torch
from torch import Tensor

from ._patterns import EinopsError, parse, product, transform


def rearrange(tensor: Any, pattern: str, **axes_lengths: int) -> Tensor:
    return transform(tensor, pattern, "rearrange", axes_lengths)


def repeat(tensor: Any, pattern: str, **axes_lengths: int) -> Tensor:
    return transform(tensor, pattern, "repeat", axes_lengths)


def reduce(tensor: Any, pattern: str, reduction: Any, **axes_lengths: int) -> Tensor:
    return transform(tensor, pattern, reduction, axes_lengths)


def parse_shape(x: Tensor, pattern: str) -> dict[str, int]:
    lengths = {}
    for group, size in zip(parse(pattern, x.dim(), [], ""), x.shape):
        if len(group) > 1:
            raise EinopsError(f"parse_shape cannot split the axes {group}")
        if group and group[0].isidentifier():
            lengths[group[0]] = size
        elif not (group and "..." in group[0]):
            if size != (int(group[0].partition("#")[0]) if group else 1):
                raise EinopsError(f"{pattern!r} does not describe the shape {list(x.shape)}")
    lengths.pop("_", None)
    return lengths


def einsum(*tensors_and_pattern: Any) -> Tensor:
    *tensors, pattern = tensors_and_pattern
    if "->" not in pattern:
        raise ValueError(f"the pattern {pattern!r} lacks '->'")
    letters, equation = {}, ""
    for word in pattern.replace(",", " , ").replace("->", " -> ").split():
        if word.isidentifier():
            word = letters.setdefault(word, ascii_letters[len(letters)])
        equation += word
    return torch.einsum(equation, *tensors)


def _around_star(pattern: str) -> tuple[int, int]:
    axes = pattern.split()
    if axes.count("*") != 1:
        raise EinopsError(f"the pattern {pattern!r} needs exactly one '*'")
    return axes.index("*"), len(axes) - axes.index("*") - 1


def pack(tensors: Sequence[Tensor], pattern: str) -> tuple[Tensor, list[Any]]:
    before, after = _around_star(pattern)
    parts, shapes = [], []
    for x in tensors:
        end = x.dim() - after
        if end < before:
            raise EinopsError(f"{pattern!r} does not describe the shape {list(x.shape)}")
        shapes.append(x.shape[before:end])
        parts.append(x.reshape(*x.shape[:before], product(shapes[-1]), *x.shape[end:]))
    return torch.cat(parts, before), shapes


def unpack(tensor: Tensor, packed_shapes: Sequence[Sequence[int]], pattern: str) -> list[Tensor]:
    before, after = _around_star(pattern)
    if tensor.dim() != before + 1 + after:
        raise EinopsError(f"{pattern!r} does not describe the shape {list(tensor.shape)}")
    rest = tensor.size(before) - sum([product(shape) for shape in packed_shapes if -1 not in shape])
    lengths = [rest if -1 in shape else product(shape) for shape in packed_shapes]
    return [
        part.reshape([*tensor.shape[:before], *shape, *tensor.shape[before + 1 :]])
        for part, shape in zip(tensor.split(lengths, before), packed_shapes)
    ]
