"""`torch.signal.windows`. Unlike `torch.hann_window` and its kin, they are symmetric by default."""

from collections.abc import Callable, Sequence
from typing import Any

from _braze import int_max, iota

import torch
from torch._ops.creation import _accept_options
from torch._support.common import Tensor, cast, float32, float64, operator, pi


def _window(shape: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """`shape` takes the distances from the centre, and the distance between the two ends."""

    def window(M: int, *, sym: bool = True, dtype: Any = None, **options: Any) -> Tensor:
        if M < 0 or dtype not in (None, float32, float64):
            raise ValueError(f"a window needs M >= 0 and float32 or float64, not {M} and {dtype}")
        span = M - 1 + int(not sym and M > 1)
        return cast(shape(cast(iota(M), float64) - span / 2, span, **options), dtype or float32)

    return operator(window)


def _require_positive(name: str, value: float, options: dict[str, Any]) -> None:
    _accept_options("window", options)
    if value <= 0:
        raise ValueError(f"{name} must be positive, but is {value}")


@_window
def general_cosine(n: Tensor, span: int, a: Sequence[float], **options: Any) -> Tensor:
    _require_positive("the number of coefficients", len(a), options)
    angle = n * (2 * pi / int_max(span, 1))
    return (
        torch.ones_like(n) if span == 0 else sum([c * (k * angle).cos() for k, c in enumerate(a)])
    )


def general_hamming(M: int, *, alpha: float = 0.54, **options: Any) -> Tensor:
    return general_cosine(M, a=(alpha, 1 - alpha), **options)


def hann(M: int, **options: Any) -> Tensor:
    return general_hamming(M, alpha=0.5, **options)


def hamming(M: int, **options: Any) -> Tensor:
    return general_hamming(M, **options)


def blackman(M: int, **options: Any) -> Tensor:
    return general_cosine(M, a=(0.42, 0.5, 0.08), **options)


def nuttall(M: int, **options: Any) -> Tensor:
    return general_cosine(M, a=(0.3635819, 0.4891775, 0.1365995, 0.0106411), **options)


@_window
def bartlett(n: Tensor, span: int, **options: Any) -> Tensor:
    _accept_options("bartlett", options)
    return 1 - 2 * n.abs() / int_max(span, 1)


@_window
def cosine(n: Tensor, span: int, **options: Any) -> Tensor:
    _accept_options("cosine", options)
    return (n * (pi / (span + 1)) if span >= 0 else n).cos()


@_window
def gaussian(n: Tensor, span: int, std: float = 1.0, **options: Any) -> Tensor:
    _require_positive("std", std, options)
    return ((n / std).square() / -2).exp()


@_window
def exponential(
    n: Tensor, span: int, center: float | None = None, tau: float = 1.0, **options: Any
) -> Tensor:
    _require_positive("tau", tau, options)
    return ((n if center is None else n + (span / 2 - center)).abs() / -tau).exp()


@_window
def kaiser(n: Tensor, span: int, beta: float = 12.0, **options: Any) -> Tensor:
    return torch.kaiser_window(span + 1, False, beta, dtype=float64, **options)[: n.size(0)]
