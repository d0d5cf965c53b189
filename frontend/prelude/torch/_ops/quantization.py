"""Making quantised tensors, reading them, and imitating their rounding on floats."""

from collections.abc import Callable
from typing import Any

from _braze import dtype_of, is_instance, sizes_of

from torch._support import quantized as _quantized
from torch._support.common import (
    Tensor,
    along,
    canonical_dim,
    cast,
    float16,
    float32,
    float64,
    int64,
    is_float,
    is_sequence,
    operator,
    rank_of,
    require_float,
    same_sizes,
    widened,
)
from torch._support.quantized import QuantizedDType, QuantizedTensor, saturated, steps_of

qint8, quint8, qint32 = _quantized.DTYPES.values()
per_tensor_affine = _quantized.PER_TENSOR
per_channel_affine = _quantized.PER_CHANNEL
per_channel_affine_float_qparams = _quantized.PER_CHANNEL_FLOAT
per_tensor_symmetric = _quantized.QScheme("per_tensor_symmetric")
per_channel_symmetric = _quantized.QScheme("per_channel_symmetric")


def _require_quantizable(name: str, x: Tensor, kind: Any) -> None:
    if dtype_of(x) is not float32 or not is_instance(kind, QuantizedDType):
        raise RuntimeError(
            f"{name}: expected float32 and a quantised dtype, but got {dtype_of(x)} and {kind}"
        )


def _require_level(name: str, zero_point: int, least: int, most: int) -> None:
    if (zero_point < least) | (zero_point > most):
        raise RuntimeError(f"{name}: the zero point {zero_point} is not in [{least}, {most}]")


def _channel_dim(name: str, x: Tensor, scales: Tensor, zero_points: Tensor, axis: int) -> int:
    axis = canonical_dim(axis, rank_of(x))
    for vector in scales, zero_points:
        if not same_sizes(sizes_of(vector), (x.size(axis),)):
            raise RuntimeError(
                f"{name}: dimension {axis} of shape {list(x.shape)} needs a scale and a zero "
                f"point for each channel, but got shape {list(vector.shape)}"
            )
    return axis


def _require_integers(x: Tensor) -> None:
    if dtype_of(x)._name not in _quantized.DTYPES:
        raise RuntimeError(f"a quantised tensor holds int8, uint8 or int32, not {dtype_of(x)}")


# Quantising


@operator
def _make_per_tensor_quantized_tensor(input: Tensor, scale: float, zero_point: int) -> Any:
    _require_integers(input)
    return QuantizedTensor(input.clone(), float(scale), zero_point, None)


@operator
def _make_per_channel_quantized_tensor(
    input: Tensor, scale: Tensor, zero_point: Tensor, axis: int
) -> Any:
    _require_integers(input)
    axis = _channel_dim("quantize_per_channel", input, scale, zero_point, axis)
    kinds = (float32, float32) if is_float(dtype_of(zero_point)) else (float64, int64)
    return QuantizedTensor(input.clone(), cast(scale, kinds[0]), cast(zero_point, kinds[1]), axis)


@operator
def quantize_per_tensor(input: Tensor, scale: float, zero_point: int, dtype: Any) -> Any:
    _require_quantizable("quantize_per_tensor", input, dtype)
    _require_level("quantize_per_tensor", zero_point, dtype.least, dtype.most)
    steps = cast(steps_of(input, scale).round(), float64 if dtype is qint32 else float32)
    return QuantizedTensor(saturated(steps + zero_point, dtype), float(scale), zero_point, None)


@operator
def quantize_per_channel(
    input: Tensor, scales: Tensor, zero_points: Tensor, axis: int, dtype: Any
) -> Any:
    _require_quantizable("quantize_per_channel", input, dtype)
    axis = _channel_dim("quantize_per_channel", input, scales, zero_points, axis)
    if ((zero_points < dtype.least) | (zero_points > dtype.most)).any():
        raise RuntimeError(f"quantize_per_channel: a zero point is out of range for {dtype}")
    scale, zero_point = [along(vector, axis, rank_of(input)) for vector in (scales, zero_points)]
    steps = cast(steps_of(input, scale), float64 if dtype is qint32 else float32)
    is_whole = not is_float(dtype_of(zero_points))
    levels = steps.round() + zero_point if is_whole else (steps + zero_point).round()
    return _make_per_channel_quantized_tensor(saturated(levels, dtype), scales, zero_points, axis)


@operator
def quantize_per_tensor_dynamic(input: Tensor, dtype: Any, reduce_range: bool) -> Any:
    if dtype is float16:
        return cast(input, float16)
    _require_quantizable("quantize_per_tensor_dynamic", input, dtype)
    shift = 1 if reduce_range else 0
    scale, zero_point = _quantized.parameters_for(input, dtype.least >> shift, dtype.most >> shift)
    return quantize_per_tensor(input, scale.item(), int(zero_point), dtype)


# Reading


def dequantize(input: Any) -> Any:
    if is_sequence(input):
        return tuple([dequantize(item) for item in input])
    return input.dequantize() if is_instance(input, QuantizedTensor) else cast(input, float32)


def _reader(name: str) -> Callable[[Any], Any]:
    def read(input: Any) -> Any:
        if not is_instance(input, QuantizedTensor):
            raise NotImplementedError(f"{name}: expected a quantised tensor, but got {input.dtype}")
        return getattr(input, name)()

    return read


int_repr = _reader("int_repr")
qscheme = _reader("qscheme")
q_scale = _reader("q_scale")
q_zero_point = _reader("q_zero_point")
q_per_channel_scales = _reader("q_per_channel_scales")
q_per_channel_zero_points = _reader("q_per_channel_zero_points")
q_per_channel_axis = _reader("q_per_channel_axis")


# Imitating


def _rounded_to_levels(x: Tensor, scale: Any, zero_point: Any, least: int, most: int) -> Tensor:
    require_float("fake_quantize", x)
    if least > most:
        raise RuntimeError(f"fake_quantize: quant_min {least} is above quant_max {most}")
    levels = (steps_of(widened(x), scale).round() + zero_point).nan_to_num(least)
    return cast((levels.clamp(least, most) - zero_point) * scale, dtype_of(x))


@operator
def fake_quantize_per_tensor_affine(
    input: Tensor, scale: float, zero_point: int, quant_min: int, quant_max: int
) -> Tensor:
    _require_level("fake_quantize", zero_point, quant_min, quant_max)
    return _rounded_to_levels(input, scale, zero_point, quant_min, quant_max)


@operator
def fake_quantize_per_channel_affine(
    input: Tensor, scale: Tensor, zero_point: Tensor, axis: int, quant_min: int, quant_max: int
) -> Tensor:
    axis = _channel_dim("fake_quantize_per_channel_affine", input, scale, zero_point, axis)
    scale, zero_point = [along(vector, axis, rank_of(input)) for vector in (scale, zero_point)]
    return _rounded_to_levels(input, scale, zero_point, quant_min, quant_max)
