"""The operators under the layers of torch.nn, where `torch` itself has no such function."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch._script.codes import dtype_of_code
from torch.nn import functional as F
from torch.nn.utils import rnn

type Sizes = Sequence[int]


def internal_convolution(x: Tensor, weight: Tensor, bias: Tensor | None, *settings: Any) -> Tensor:
    """The settings after `groups` are cuDNN's."""
    return torch.convolution(x, weight, bias, *settings[:6])


def internal_convolution_mode(x: Tensor, weight: Tensor, *settings: Any) -> Tensor:
    return getattr(F, f"conv{weight.dim() - 2}d")(x, weight, *settings)


def embedding_renorm_(weight: Tensor, indices: Tensor, max_norm: float, norm_type: float) -> Tensor:
    F.embedding(indices, weight, None, max_norm, norm_type)
    return weight


internal_no_grad_embedding_renorm_ = embedding_renorm_


def internal_grouped_mm(
    a: Tensor,
    b: Tensor,
    offs: Tensor | None = None,
    bias: Tensor | None = None,
    code: int | None = None,
) -> Tensor:
    return F.grouped_mm(a, b, offs=offs, bias=bias, out_dtype=dtype_of_code(code))


def log_sigmoid(x: Tensor) -> Tensor:
    return F.logsigmoid(x)


def elu(x: Tensor, alpha: float = 1, scale: float = 1, input_scale: float = 1) -> Tensor:
    if scale == 1 and input_scale == 1:
        return F.elu(x, alpha)
    return scale * torch.where(x > 0, x, F.elu(x * input_scale, alpha))


def im2col(x: Tensor, *settings: Sizes) -> Tensor:
    return F.unfold(x, *settings)


def col2im(x: Tensor, *settings: Sizes) -> Tensor:
    return F.fold(x, *settings)


# Padding and pooling


def _padding(mode: str) -> Callable[[Tensor, Sizes], Tensor]:
    return lambda x, counts: F.pad(x, counts, mode)


reflection_pad1d = reflection_pad2d = reflection_pad3d = _padding("reflect")
replication_pad1d = replication_pad2d = replication_pad3d = _padding("replicate")
internal_pad_circular = _padding("circular")


def adaptive_max_pool2d(x: Tensor, size: Sizes) -> tuple[Tensor, Tensor]:
    return F.adaptive_max_pool2d(x, size, True)


def adaptive_max_pool3d(x: Tensor, size: Sizes) -> tuple[Tensor, Tensor]:
    return F.adaptive_max_pool3d(x, size, True)


def fractional_max_pool2d(x: Tensor, window: Sizes, size: Sizes, samples: Tensor) -> Any:
    return getattr(F, f"fractional_max_pool{len(size)}d")(x, window, size, None, True, samples)


fractional_max_pool3d = fractional_max_pool2d


def max_unpool2d(x: Tensor, indices: Tensor, size: Sizes, *window: Sizes) -> Tensor:
    return F._pooling._unpooled(x, indices, size)


max_unpool3d = max_unpool2d


# Resampling


def _resampling(mode: str, antialias: bool = False) -> Callable[..., Tensor]:
    def resample(x: Tensor, size: Sizes | None, *rest: Any) -> Tensor:
        """The scales come as one list instead of the size, or one by one beside it."""
        align_corners, scales = (None, rest) if mode.startswith("nearest") else (rest[0], rest[1:])
        if size is None:
            return F.interpolate(x, None, scales[0], mode, align_corners, None, antialias)
        given = [scale if isinstance(scale, float) and scale > 0 else None for scale in scales]
        given += [None] * (len(size) - len(given))
        return F._interpolation._resampled(x, size, given, mode, align_corners, antialias)

    return resample


upsample_nearest1d = upsample_nearest2d = upsample_nearest3d = _resampling("nearest")
internal_upsample_nearest_exact1d = _resampling("nearest-exact")
internal_upsample_nearest_exact2d = internal_upsample_nearest_exact1d
internal_upsample_nearest_exact3d = internal_upsample_nearest_exact1d
upsample_linear1d = _resampling("linear")
upsample_bilinear2d = _resampling("bilinear")
upsample_bicubic2d = _resampling("bicubic")
upsample_trilinear3d = _resampling("trilinear")
internal_upsample_bilinear2d_aa = _resampling("bilinear", antialias=True)
internal_upsample_bicubic2d_aa = _resampling("bicubic", antialias=True)
internal_upsample_lanczos2d_aa = _resampling("lanczos", antialias=True)


# Sequences


pad_sequence = rnn.pad_sequence


def internal_pack_padded_sequence(
    x: Tensor, lengths: Tensor, batch_first: bool
) -> tuple[Tensor, ...]:
    return tuple(rnn.pack_padded_sequence(x, lengths, batch_first))[:2]


def internal_pad_packed_sequence(
    data: Tensor, batch_sizes: Tensor, batch_first: bool, padding: float, total_length: int
) -> tuple[Tensor, Tensor]:
    length = max(total_length, batch_sizes.size(0))
    return rnn.pad_packed_sequence(
        rnn.PackedSequence(data, batch_sizes), batch_first, padding, length
    )
