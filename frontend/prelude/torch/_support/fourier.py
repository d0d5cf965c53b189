"""Fourier transforms along one dimension. A complex tensor is given as its pairs."""

from _braze import dtype_of, iota, is_static, known, routine, sizes_of

import torch
from torch._support.common import Tensor, along, float32, moved, pi, product, rank_of

# For 100 rows, a product takes a seventh of the routine's time or less up to 64 points, and as
# long at 400. Its rounding errors grow with the length, and it does not cancel to exact zeros.
_LONGEST_PRODUCT = 64
_FEWEST_ROWS = 16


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
    is_short = is_static(length) and length <= _LONGEST_PRODUCT and dtype_of(x) is float32
    if is_short and not known(product(sizes[:last]) < _FEWEST_ROWS):
        return moved(_by_product(form, *arguments).view(sizes), last, dim)
    return moved(routine("fourier." + form, dtype_of(x), sizes, *arguments), last, dim)


def _by_product(
    form: str, rows: Tensor, length: int, outputs: int, inverse: bool, scale: float
) -> Tensor:
    """As the routine, by a product with a constant matrix."""
    parts_in, parts_out = [2 if side == "complex" else 1 for side in form.split("_to_")]
    rows = rows if parts_in == 2 else rows.unsqueeze(-1)
    count = min(rows.size(-2), length if parts_out == 2 else length // 2 + 1)
    j, a, k, b = [along(iota(n), d, 4) for d, n in enumerate((count, parts_in, outputs, parts_out))]
    # In 4 * length steps to the turn. An imaginary part lies a quarter turn from the real one.
    phase = (j * k * (4 if inverse else -4) + (a - b) * length) % (4 * length)
    matrix = (phase.double() * (pi / (2 * length))).cos() * scale * (phase % (2 * length) != length)
    if parts_out == 1:  # A frequency also stands for its negative, unless that is itself.
        matrix = matrix * (1 + (2 * j % length != 0).int())
    return rows.narrow(-2, 0, count).flatten(-2) @ matrix.float().flatten(2).flatten(0, 1)
