"""Fourier transforms along one dimension."""

from _braze import dtype_of, iota, is_static, known, routine, sizes_of

import torch
from torch._support.common import (
    Tensor,
    along,
    cast,
    complex_type,
    float32,
    moved,
    part_type,
    pi,
    product,
    rank_of,
)

# For 100 rows, a product takes a seventh of the routine's time or less up to 64 points, and as
# long at 400. Its rounding errors grow with the length, and it does not cancel to exact zeros.
_LONGEST_PRODUCT = 64
_FEWEST_ROWS = 16


def _scale(norm: str | None, length: int, inverse: bool) -> float:
    if norm == "ortho":
        return length**-0.5
    if norm not in (None, "backward", "forward"):
        raise RuntimeError(f'Invalid normalization mode: "{norm}"')
    return 1.0 if inverse == (norm == "forward") else 1 / length


def transformed(
    x: Tensor,
    dim: int,
    length: int,
    inverse: bool,
    norm: str | None,
    *,
    to_half: bool = False,
    from_half: bool = False,
) -> Tensor:
    """For a signal cut or padded to `length`. `dim` ends up innermost.

    Half a real signal's spectrum determines it: `to_half` gives that, and `from_half` takes it.
    """
    if length < 1:
        raise RuntimeError(f"Invalid number of data points ({length}) specified")
    kind, last = dtype_of(x), rank_of(x) - 1
    rows = moved(cast(x, complex_type(kind)) if from_half else x, dim, last)
    batch, outputs = sizes_of(rows)[:-1], length // 2 + 1 if to_half else length
    arguments = rows, length, outputs, from_half, inverse, _scale(norm, length, inverse)
    is_short = is_static(length) and length <= _LONGEST_PRODUCT and part_type(kind) is float32
    if is_short and not known(product(batch) < _FEWEST_ROWS):
        return moved(_by_product(*arguments), last, dim)
    kind = part_type(kind) if from_half else complex_type(kind)
    return moved(routine("fourier.transform", kind, [*batch, outputs], *arguments), last, dim)


def _by_product(
    rows: Tensor, length: int, outputs: int, to_real: bool, inverse: bool, scale: float
) -> Tensor:
    """As the routine, by a product with a constant real matrix."""
    count = min(rows.size(-1), length // 2 + 1 if to_real else length)
    rows = rows.narrow(-1, 0, count)
    parts = torch.view_as_real(rows.resolve_conj()) if rows.is_complex() else rows.unsqueeze(-1)
    sizes = count, parts.size(-1), outputs, 1 if to_real else 2
    j, a, k, b = [along(iota(size), dim, 4) for dim, size in enumerate(sizes)]
    # In 4 * length steps to the turn. An imaginary part lies a quarter turn from the real one.
    phase = (j * k * (4 if inverse else -4) + (a - b) * length) % (4 * length)
    matrix = (phase.double() * (pi / (2 * length))).cos() * scale * (phase % (2 * length) != length)
    if to_real:  # A frequency also stands for its negative, unless that is itself.
        matrix = matrix * (1 + (2 * j % length != 0).int())
    result = parts.flatten(-2) @ matrix.float().flatten(2).flatten(0, 1)
    return result if to_real else torch.view_as_complex(result.unflatten(-1, (outputs, 2)))
