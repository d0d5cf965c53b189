"""Fourier transforms along one dimension. A complex tensor is given as its pairs."""

from _braze import dtype_of, routine, sizes_of

import torch
from torch._support.common import Tensor, moved, rank_of


def pairs_of(x: Tensor) -> Tensor:
    return torch.view_as_real(x.resolve_conj().resolve_neg())


def scale_for(norm: str | None, length: int, inverse: bool) -> float:
    if norm == "ortho":
        return length**-0.5
    if norm not in (None, "backward", "forward"):
        raise RuntimeError(f'Invalid normalization mode: "{norm}"')
    return 1.0 if inverse == (norm == "forward") else 1 / length


def transformed(
    form: str,
    x: Tensor,
    dim: int,
    length: int,
    inverse: bool,
    norm: str | None,
    onesided: bool = False,
) -> Tensor:
    """By the routine `form`, for a signal cut or padded to `length`. `dim` ends up innermost."""
    if length < 1:
        raise RuntimeError(f"Invalid number of data points ({length}) specified")
    last = rank_of(x) - (1 if form == "real_to_complex" else 2)
    rows, outputs = moved(x, dim, last), length // 2 + 1 if onesided else length
    sizes = [*sizes_of(rows)[:last], outputs, *([] if form == "complex_to_real" else [2])]
    arguments = rows.resolve_neg(), length, outputs, inverse, scale_for(norm, length, inverse)
    return moved(routine("fourier." + form, dtype_of(x), sizes, *arguments), last, dim)
