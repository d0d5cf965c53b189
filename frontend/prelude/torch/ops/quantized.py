"""`torch.ops.quantized`."""

from collections.abc import Sequence
from typing import Any

from _braze import copy, dtype_of, is_instance, known, matmul, reduce, sizes_of

from torch._ops.quantization import qint8, qint32, quantize_per_tensor
from torch._support.common import (
    Tensor,
    cast,
    float16,
    float32,
    float64,
    int32,
    int64,
    operator,
    product,
    rank_of,
    reshaped,
    same_sizes,
    uint8,
)
from torch._support.quantized import QuantizedTensor, parameters_for, steps_of
from torch.nn.functional._normalization import _affine, _normalized_sizes

# The squares of this many bytes add up to less than 2^31.
_LONGEST_INT32_ROW = 1 << 15
_GREATEST_HALF = 65504.0


@operator
def layer_norm(
    input: Any,
    normalized_shape: Sequence[int],
    weight: Tensor | None,
    bias: Tensor | None,
    eps: float,
    output_scale: float,
    output_zero_point: int,
) -> QuantizedTensor:
    if not is_instance(input, QuantizedTensor):
        raise NotImplementedError(f"layer_norm: expected a quantised tensor, but got {input.dtype}")
    scale, levels = input.q_scale(), input.integers
    sizes = _normalized_sizes("layer_norm", levels, normalized_shape)
    for parameter in weight, bias:
        if parameter is not None and not same_sizes(sizes_of(parameter), sizes):
            raise RuntimeError(f"layer_norm: expected shape {sizes}, not {list(parameter.shape)}")

    # The sums are exact, so one pass gives the variance without cancellation.
    length = product(sizes)
    exact = int32 if known(length <= _LONGEST_INT32_ROW) else int64
    wide = copy(levels, float64 if input.dtype is qint32 else exact)
    kept = [*sizes_of(levels)[: -len(sizes)], *[1] * len(sizes)]
    mean, mean_square = [
        cast(reduce("sum", terms, len(sizes)), float64).view(kept) / length
        for terms in (wide, wide * wide)
    ]
    factor = scale * ((mean_square - mean * mean).relu() * (scale * scale) + eps).rsqrt()
    result = _affine((levels - cast(mean, float32)) * cast(factor, float32), weight, bias)
    return quantize_per_tensor(result, output_scale, output_zero_point, input.dtype)


# Linear layers whose weights are narrow, and whose inputs and results are float32


class LinearPackedParams:
    """The weight is a quantised tensor of qint8, or a tensor of float16."""

    def __init__(self, weight: QuantizedTensor | Tensor, bias: Tensor | None) -> None:
        if weight.dim() != 2 or bias is not None and not same_sizes(bias.shape, weight.shape[:1]):
            raise RuntimeError(
                "linear_prepack: expected a matrix and a bias for each of its rows, but got shapes "
                f"{list(weight.shape)} and {None if bias is None else list(bias.shape)}"
            )
        self._weight, self._bias = weight, bias

    def unpack(self) -> tuple[QuantizedTensor | Tensor, Tensor | None]:
        weight = self._weight
        return weight.float() if is_instance(weight, Tensor) else weight, self._bias

    def bias(self) -> Tensor | None:
        return self._bias


def linear_prepack(W: QuantizedTensor, B: Tensor | None = None) -> LinearPackedParams:
    if W.dtype is not qint8 or W.axis not in (None, 0):
        raise RuntimeError(f"linear_prepack: expected qint8, per tensor or per row, not {W.dtype}")
    return LinearPackedParams(W.contiguous(), B)


def linear_prepack_fp16(W: Tensor, B: Tensor | None = None) -> LinearPackedParams:
    return LinearPackedParams(cast(W.clamp(-_GREATEST_HALF, _GREATEST_HALF), float16), B)


def linear_unpack(W_prepack: LinearPackedParams) -> tuple[Any, Tensor | None]:
    return W_prepack.unpack()


linear_unpack_fp16 = linear_unpack


def _as_rows(x: Tensor, packed: LinearPackedParams) -> Tensor:
    depth = packed._weight.size(1)
    if dtype_of(x) is not float32 or rank_of(x) < 2 or x.size(-1) != depth:
        raise RuntimeError(
            f"linear_dynamic: expected rows of {depth} float32, "
            f"but got {dtype_of(x)} of shape {list(x.shape)}"
        )
    return x.reshape(product(sizes_of(x)[:-1]), depth)


def _with_bias(x: Tensor, rows: Tensor, bias: Tensor | None) -> Tensor:
    return _affine(reshaped(rows, [*sizes_of(x)[:-1], rows.size(1)]), None, bias)


@operator
def linear_dynamic(X: Tensor, W_prepack: Any, reduce_range: bool = False) -> Tensor:
    rows, weight = _as_rows(X, W_prepack), W_prepack._weight
    if rows.numel() == 0:
        return X.new_zeros(*sizes_of(X)[:-1], weight.size(0))
    scale, zero_point = [
        cast(value, float32) for value in parameters_for(rows, 0, 127 if reduce_range else 255)
    ]
    levels = cast(cast((steps_of(rows, scale).round() + zero_point).clamp(0, 255), uint8), int32)
    integers, zero = cast(weight.integers, int32), cast(zero_point, int32)
    # The zero points come off afterwards, which leaves a product of bytes.
    sums = matmul(levels, integers.t()) - zero * reduce("sum", integers, 1)
    row_scale, row_zero = weight.scale, weight.zero_point
    if is_instance(row_scale, Tensor):
        row_scale, row_zero = cast(row_scale, float32), cast(row_zero, int32)
    if is_instance(row_zero, Tensor) or row_zero != 0:
        sums = sums - reduce("sum", levels - zero, 1).unsqueeze(1) * row_zero
    return _with_bias(X, cast(sums, float32) * (scale * row_scale), W_prepack._bias)


@operator
def linear_dynamic_fp16(X: Tensor, W_prepack: Any) -> Tensor:
    rows = matmul(_as_rows(X, W_prepack), W_prepack._weight.float().t())
    return _with_bias(X, rows, W_prepack._bias)


def linear_relu_dynamic(X: Tensor, W_prepack: Any, reduce_range: bool = False) -> Tensor:
    return linear_dynamic(X, W_prepack, reduce_range).relu()


def linear_relu_dynamic_fp16(X: Tensor, W_prepack: Any) -> Tensor:
    return linear_dynamic_fp16(X, W_prepack).relu()
