"""Arithmetic, reductions and transforms, some with the meanings that older archives rely on."""

from collections.abc import Callable, Sequence
from typing import Any

from _braze import Number, is_instance, result_type

import torch
from torch import Tensor, _script
from torch._script.codes import dtype_of_code
from torch._support.common import operator

type Operand = Tensor | Number


def _with_alpha(name: str) -> Callable[..., Tensor]:
    """Where the other operand is a number, `alpha` is positional."""

    def function(x: Tensor, other: Operand, alpha: Number = 1, **keywords: Any) -> Tensor:
        return getattr(torch, name)(x, other, alpha=alpha, **keywords)

    return function


add_, sub_, rsub, subtract = map(_with_alpha, ("add_", "sub_", "rsub", "subtract"))


def _with_dtype(name: str) -> Callable[..., Tensor]:
    def function(x: Tensor, dim: int, code: int | None = None, **keywords: Any) -> Tensor:
        return getattr(torch, name)(x, dim, keywords.get("dtype") or dtype_of_code(code))

    return function


softmax, log_softmax = map(_with_dtype, ("softmax", "log_softmax"))


def internal_softmax(x: Tensor, dim: int, half_to_float: bool) -> Tensor:
    return torch.softmax(x, dim, torch.float32 if half_to_float else None)


def internal_log_softmax(x: Tensor, dim: int, half_to_float: bool) -> Tensor:
    return torch.log_softmax(x, dim, torch.float32 if half_to_float else None)


def norm(
    x: Tensor, p: Number | None = 2, dim: Sequence[int] = (), keepdim: bool = False, **keywords: Any
) -> Tensor:
    return torch.norm(
        x, 2 if p is None else p, None if dim in ((), []) else dim, keepdim, **keywords
    )


def frobenius_norm(x: Tensor, dim: Sequence[int] = (), keepdim: bool = False) -> Tensor:
    return norm(x, 2, dim, keepdim)


def cdist(a: Tensor, b: Tensor, p: float = 2.0, compute_mode: int | None = None) -> Tensor:
    return torch.cdist(a, b, p)


def tensordot(a: Tensor, b: Tensor, dims_a: Sequence[int], dims_b: Sequence[int]) -> Tensor:
    return torch.tensordot(a, b, (dims_a, dims_b))


def internal_lu_with_info(x: Tensor, pivot: bool = True, check: bool = True) -> tuple[Tensor, ...]:
    return torch.lu(x, pivot, True)


def segment_reduce(x: Tensor, reduce: str, indices: None = None, **keywords: Any) -> Tensor:
    if indices is not None:
        raise RuntimeError("segment_reduce(): indices based reduction is not supported yet")
    return torch.segment_reduce(x, reduce, **keywords)


# These give all their results, and leave empty those that were not asked for.


def _asked(results: Sequence[Tensor], *wanted: bool) -> tuple[Tensor, ...]:
    rest = [x if is_wanted else x.new_zeros(0) for x, is_wanted in zip(results[1:], wanted)]
    return results[0], *rest


def internal_unique(x: Tensor, sorted: bool = True, inverse: bool = False) -> tuple[Tensor, ...]:
    return _asked(torch.unique(x, sorted, True), inverse)


def internal_unique2(
    x: Tensor, sorted: bool = True, inverse: bool = False, counts: bool = False
) -> tuple[Tensor, ...]:
    return _asked(torch.unique(x, sorted, True, True), inverse or counts, counts)


def unique_dim(
    x: Tensor, dim: int, sorted: bool = True, inverse: bool = False, counts: bool = False
) -> tuple[Tensor, ...]:
    return torch.unique(x, sorted, True, True, dim)


def unique_consecutive(
    x: Tensor, inverse: bool = False, counts: bool = False, dim: int | None = None
) -> tuple[Tensor, ...]:
    results = torch.unique_consecutive(x, True, True, dim)
    return _asked(results, inverse, counts) if dim is None else results


# Meanings that have changed


@operator
def div(a: Operand, b: Operand, **keywords: Any) -> Tensor:
    if _script.version < 4 and "rounding_mode" not in keywords:
        kind = result_type(a, b)
        keywords["rounding_mode"] = None if kind.is_floating_point or kind.is_complex else "trunc"
    return torch.div(a, b, **keywords)


def full(size: Sequence[int], value: Number, **keywords: Any) -> Tensor:
    is_float = _script.version < 5 and keywords.get("dtype") is None and "out" not in keywords
    return torch.full(size, float(value) if is_float else value, **keywords)


def linspace(start: Operand, end: Operand, steps: int | None = None, **keywords: Any) -> Tensor:
    return torch.linspace(start, end, 100 if steps is None else steps, **keywords)


def logspace(
    start: Operand, end: Operand, steps: int | None = None, base: float = 10.0, **keywords: Any
) -> Tensor:
    return torch.logspace(start, end, 100 if steps is None else steps, base, **keywords)


def stft(
    x: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    *options: Any,
) -> Tensor:
    """Without a `pad_mode` it does not centre. Files of 2021 leave out `return_complex`."""
    if len(options) < 2 or not is_instance(options[1], str):
        options = False, "reflect", *options
    is_real = not x.is_complex() and (window is None or not window.is_complex())
    if options[4:5] in ((), (None,)) and is_real:
        options = *options[:4], *(False, None)[len(options) - 2 :], False
    return torch.stft(x, n_fft, hop_length, win_length, window, *options)
