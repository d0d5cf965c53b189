"""Which operators `torch.autocast` casts, and to what. The specialiser sends each call here."""

from collections.abc import Callable
from typing import Any

from _braze import dtype_named, dtype_of, is_instance

import torch
from torch._support.common import Tensor, cast, float32, is_half, is_sequence
from torch._types import dtype

_PRODUCTS = """matmul Tensor.__matmul__ Tensor.__rmatmul__ mm bmm addmm addbmm baddbmm inner
    chain_matmul linalg.matmul linalg.multi_dot linalg.vecdot F.linear F.prelu F.conv_tbc F.conv1d
    F.conv2d F.conv3d F.conv_transpose1d F.conv_transpose2d F.conv_transpose3d
    F.scaled_dot_product_attention F.multi_head_attention_forward"""
_RECURRENCES = " _support.recurrent.run_cell _support.recurrent.run_layers"
_LOSSES = """F.binary_cross_entropy_with_logits F.cosine_embedding_loss F.cross_entropy F.kl_div
    F.hinge_embedding_loss F.huber_loss F.l1_loss F.margin_ranking_loss F.mse_loss F.nll_loss
    F.multi_margin_loss F.multilabel_margin_loss F.poisson_nll_loss F.smooth_l1_loss
    F.soft_margin_loss F.triplet_margin_loss"""

# PyTorch's lists, with the operators that it builds from those on them.
_LISTS = {
    "cpu": {
        "lower": _PRODUCTS + " tensordot",
        "lower if it contracts": "einsum",
        "float32": _LOSSES
        + """ F.binary_cross_entropy F.ctc_loss F.avg_pool3d F.max_pool3d F.adaptive_avg_pool3d
        F.adaptive_max_pool3d F.max_unpool1d F.max_unpool2d F.max_unpool3d F.grid_sample
        F.fractional_max_pool2d_with_indices F.fractional_max_pool3d_with_indices
        cdist prod trace quantile nanquantile polar
        view_as_complex fake_quantize_per_tensor_affine stft fft.fft fft.fft2 fft.fftn fft.ifft
        fft.ifft2 fft.ifftn fft.rfft fft.rfft2 fft.rfftn fft.irfft fft.irfft2 fft.irfftn fft.hfft
        fft.ihfft cholesky_inverse cholesky_solve geqrf inverse lu_solve orgqr ormqr pinverse svd
        triangular_solve linalg.cholesky linalg.cholesky_ex linalg.cond linalg.eig linalg.eigh
        linalg.eigvals linalg.eigvalsh linalg.householder_product linalg.inv linalg.inv_ex
        linalg.lstsq linalg.matrix_rank linalg.qr linalg.solve linalg.svd linalg.svdvals
        linalg.tensorinv linalg.tensorsolve""",
        "float32 if it copies edges": "F.pad",
        "as the state": _RECURRENCES,
        "widest": "index_copy",
    },
    "cuda": {
        "lower": _PRODUCTS + _RECURRENCES + " einsum mv addmv addr",
        "float32": _LOSSES
        + """ acos asin cosh sinh tan erfinv exp expm1 log log2 log10 log1p reciprocal rsqrt pow
        Tensor.__pow__ Tensor.__rpow__ Tensor.__rtruediv__ sum prod cumsum cumprod logsumexp
        softmax log_softmax norm renorm dist cdist linalg.norm linalg.vector_norm
        linalg.matrix_norm F.softmax F.softmin F.log_softmax F.softplus F.layer_norm F.rms_norm
        F.group_norm F.normalize F.cosine_similarity F.pdist F.interpolate
        F._interpolation._resampled""",
        "widest": """addcdiv addcmul atan2 cross dot vdot tensordot index_put scatter_add
        F.bilinear F.grid_sample""",
    },
}


def _operator_at(path: str) -> Any:
    found = torch
    for name in path.replace("F.", "nn.functional.").split("."):
        found = getattr(found, name, None)
    return found


_POLICIES = {
    device: {_operator_at(path): policy for policy, text in lists.items() for path in text.split()}
    for device, lists in _LISTS.items()
}


def _is_eligible(value: Any) -> bool:
    return is_instance(value, Tensor) and (is_half(dtype_of(value)) or dtype_of(value) is float32)


def _converted(value: Any, kind: dtype) -> Any:
    if is_sequence(value):
        return [_converted(x, kind) for x in value] if any(map(_is_eligible, value)) else value
    return cast(value, kind) if _is_eligible(value) else value


def call_as(kind: dtype, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    kwargs = {name: _converted(value, kind) for name, value in kwargs.items()}
    return function(*[_converted(value, kind) for value in args], **kwargs)


def _contracts(equation: str) -> bool:
    """Whether Einstein's notation sums over a letter that two operands share."""
    left, _, output = equation.partition("->")
    terms = left.split(",")
    return any(c.isalpha() and c not in output and sum(c in t for t in terms) > 1 for c in left)


def _dtype_for(policy: str | None, lower: dtype, args: Any, kwargs: Any) -> dtype | None:
    if policy == "widest":
        kinds = [dtype_of(x) for x in (*args, *kwargs.values()) if _is_eligible(x)]
        return float32 if float32 in kinds else lower
    if policy == "as the state":  # Gates mix it into the result, except in oneDNN's LSTM layers.
        is_mixed = args[0] == "gru" or args[0] == "lstm" and args[1].dim() == 2
        return dtype_of(args[2][0]) if is_mixed else lower
    if policy == "lower if it contracts":
        return lower if _contracts(args[0]) else None
    if policy == "float32 if it copies edges":
        mode, pad = args[2] if args[2:] else kwargs.get("mode"), (args[1:] or [kwargs["pad"]])[0]
        return float32 if mode == "replicate" or mode == "reflect" and len(pad) < 6 else None
    return {"lower": lower, "float32": float32}.get(policy)


def call(blocks: str, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    device, _, lower = blocks.rpartition("/")[2].partition(" ")
    policy = _POLICIES[device].get(function) if device and kwargs.get("out") is None else None
    kind = policy and _dtype_for(policy, dtype_named(lower), args, kwargs)
    return function(*args, **kwargs) if kind is None else call_as(kind, function, args, kwargs)
