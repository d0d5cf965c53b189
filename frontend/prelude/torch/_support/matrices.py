"""The way to the routines of runtime/linalg/routines.h.

Their results are *wide*: float64 or complex128. Formulas go on in that dtype, and round once.
"""

from collections.abc import Sequence

from _braze import Sizes, dtype_of, known, routine, sizes_of, static, strided, strides_of

import torch
from torch._support.common import (
    Tensor,
    broadcast_into,
    broadcast_sizes,
    cast,
    complex128,
    dense,
    float32,
    float64,
    int32,
    is_half,
    part_type,
    product,
    rank_of,
    require_same_dtype,
    same_sizes,
)
from torch.linalg import LinAlgError


def computed(name: str, shapes: Sequence[Sizes], option: int, *matrices: Tensor) -> list[Tensor]:
    """The results of a routine, with these shapes after those of the broadcast batch."""
    batch, size = [], sum(product(shape) for shape in shapes)
    for x in matrices:
        batch = broadcast_sizes(batch, sizes_of(x)[:-2])
    kind = complex128 if any(x.is_complex() for x in matrices) else float64
    matrices = [broadcast_into(name, x, [*batch, *sizes_of(x)[-2:]]) for x in matrices]
    packed = routine("linalg." + name, kind, [*batch, size], len(batch), size, option, *matrices)
    results, start = [], 0
    for shape in shapes:
        strides = [*strides_of(packed)[:-1], *[product(shape[:dim]) for dim in range(len(shape))]]
        results.append(strided(packed, [*batch, *shape], strides, start))
        start += product(shape)
    return results


def wide(x: Tensor) -> Tensor:
    return cast(x, complex128 if x.is_complex() else float64)


def by_columns(x: Tensor, like: Tensor) -> Tensor:
    """Wide matrices in the dtype of `like`, laid out as PyTorch gets them from LAPACK."""
    return dense(x.mT, dtype_of(like)).mT


def reals(x: Tensor, like: Tensor) -> Tensor:
    """Wide numbers that are real, in the precision of `like`."""
    return dense(x.real, part_type(dtype_of(like)))


def integers(x: Tensor) -> Tensor:
    return dense(x.real, int32)


def identity(rows: int, columns: int) -> Tensor:
    return torch.eye(rows, columns, dtype=float64)


def largest(x: Tensor) -> Tensor:
    """Along the last dimension, which stays, of numbers that are not negative. 0 if it is empty."""
    if not known(x.size(-1) > 0):
        x = torch.cat([x, x.new_zeros(*sizes_of(x)[:-1], 1)], -1)
    return x.amax(-1, True)


def holds_vectors(A: Tensor, B: Tensor) -> bool:
    """Whether the right-hand sides are vectors, by NumPy's rule."""
    return rank_of(B) == 1 or static(same_sizes(sizes_of(B), sizes_of(A)[:-1]))


# Checks


def matrix_sizes(name: str, A: Tensor) -> tuple[int, int]:
    if rank_of(A) < 2:
        raise RuntimeError(f"{name}: expected at least 2 dimensions, but got {list(A.shape)}")
    return sizes_of(A)[-2:]


def square_size(name: str, A: Tensor) -> int:
    rows, columns = matrix_sizes(name, A)
    if rows != columns:
        raise RuntimeError(f"{name}: expected square matrices, but got shape {list(A.shape)}")
    return rows


def require_precise(name: str, A: Tensor) -> None:
    kind = dtype_of(A)
    if not (kind is float32 or kind is float64 or A.is_complex()):
        error = NotImplementedError if is_half(kind) else RuntimeError
        raise error(f"{name}: expected float32, float64 or complex numbers, but got {kind}")


def factor_sizes(name: str, A: Tensor) -> tuple[int, int]:
    """The rows and columns of matrices that can be factorised."""
    require_precise(name, A)
    return matrix_sizes(name, A)


def factor_size(name: str, A: Tensor) -> int:
    require_precise(name, A)
    return square_size(name, A)


def require_system(name: str, A: Tensor, B: Tensor, left: bool = True) -> None:
    """AX = B, or XA = B, for a square A."""
    size = factor_size(name, A)
    require_same_dtype(name, A, B)
    if matrix_sizes(name, B)[0 if left else 1] != size:
        raise RuntimeError(
            f"{name}: shapes {list(A.shape)} of A and {list(B.shape)} of B do not fit "
            f"the equation {'AX = B' if left else 'XA = B'}"
        )


def require_pivots(name: str, pivots: Tensor, A: Tensor) -> None:
    expected = [*sizes_of(A)[:-2], min(sizes_of(A)[-2:])]
    if not same_sizes(sizes_of(pivots), expected):
        raise RuntimeError(
            f"{name}: expected pivots of shape {expected}, but got {list(pivots.shape)}"
        )
    if pivots.is_floating_point() or pivots.is_complex():
        raise RuntimeError(f"{name}: expected integer pivots, but got {dtype_of(pivots)}")


def require_success(name: str, info: Tensor, problem: str, error: type = LinAlgError) -> None:
    """Raises for the first code that is not 0, which takes the place of `#` in `problem`."""
    codes = info.real
    if rank_of(codes) == 0:
        if codes.item() != 0:
            raise error(f"{name}: {problem.replace('#', str(codes.long().item()))}")
    elif (codes != 0).any():
        first = (codes != 0).byte().argmax().item()
        code = codes.flatten()[first].long().item()
        raise error(f"{name}: (Batch element {first}): {problem.replace('#', str(code))}")
