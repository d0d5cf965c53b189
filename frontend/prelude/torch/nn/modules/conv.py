"""Convolutions and their transposes, over one to three dimensions."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn import init
from torch.nn.modules.module import Module
from torch.nn.modules.utils import _new_parameter, _ntuple, _settings

type Sizes = int | Sequence[int]


class _ConvNd(Module):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: tuple[int, ...],
        stride: tuple[int, ...],
        padding: str | tuple[int, ...],
        dilation: tuple[int, ...],
        transposed: bool,
        output_padding: tuple[int, ...],
        groups: int,
        bias: bool,
        padding_mode: str,
        device: Any = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__()
        if groups <= 0 or in_channels % groups != 0 or out_channels % groups != 0:
            raise ValueError(
                f"{in_channels} and {out_channels} channels do not divide into {groups} groups"
            )
        if padding_mode not in ("zeros", "reflect", "replicate", "circular"):
            raise ValueError(f"unknown padding_mode '{padding_mode}'")
        self.in_channels = in_channels
        self.out_channels = out_channels
        self.kernel_size = kernel_size
        self.stride = stride
        self.padding = padding
        self.dilation = dilation
        self.transposed = transposed
        self.output_padding = output_padding
        self.groups = groups
        self.padding_mode = padding_mode
        self._reversed_padding_repeated_twice = self._padding_for_pad()
        first, second = (in_channels, out_channels) if transposed else (out_channels, in_channels)
        self.weight = _new_parameter((first, second // groups, *kernel_size), dtype)
        self.register_parameter("bias", _new_parameter((out_channels,), dtype, bias))
        self.reset_parameters()

    def _padding_for_pad(self) -> list[int]:
        if self.padding == "valid":
            totals = [0] * len(self.kernel_size)
        elif self.padding == "same":
            if any(step != 1 for step in self.stride):
                raise ValueError(f"padding='same' needs a stride of 1, not {self.stride}")
            totals = [(size - 1) * gap for size, gap in zip(self.kernel_size, self.dilation)]
        elif isinstance(self.padding, str):
            raise ValueError(f"padding must be 'valid', 'same' or sizes, not '{self.padding}'")
        else:
            totals = [2 * side for side in self.padding]
        return [side for total in reversed(totals) for side in (total // 2, total - total // 2)]

    def reset_parameters(self) -> None:
        fan_in, _ = init._calculate_fan_in_and_fan_out(self.weight)
        init._uniform_by_fan(fan_in, self.weight, self.bias)

    def extra_repr(self) -> str:
        rank = len(self.kernel_size)
        defaults = {
            "padding": (0,) * rank,
            "dilation": (1,) * rank,
            "output_padding": (0,) * rank,
            "groups": 1,
        }
        changed = [name for name, value in defaults.items() if getattr(self, name) != value]
        text = _settings(self, ["kernel_size", "stride", *changed])
        if self.bias is None:
            text += ", bias=False"
        if self.padding_mode != "zeros":
            text += f", padding_mode={self.padding_mode}"
        return f"{self.in_channels}, {self.out_channels}, {text}"


class _Conv(_ConvNd):
    _rank: int

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: str | Sizes = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        bias: bool = True,
        padding_mode: str = "zeros",
        device: Any = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        each = _ntuple(self._rank)
        super().__init__(
            in_channels,
            out_channels,
            each(kernel_size),
            each(stride),
            padding if isinstance(padding, str) else each(padding),
            each(dilation),
            False,
            each(0),
            groups,
            bias,
            padding_mode,
            dtype=dtype,
        )

    def _conv_forward(self, input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        padding = self.padding
        if self.padding_mode != "zeros":
            input = F.pad(input, self._reversed_padding_repeated_twice, self.padding_mode)
            padding = 0
        convolve = getattr(F, f"conv{self._rank}d")
        return convolve(input, weight, bias, self.stride, padding, self.dilation, self.groups)

    def forward(self, input: Tensor) -> Tensor:
        return self._conv_forward(input, self.weight, self.bias)


class Conv1d(_Conv):
    _rank = 1


class Conv2d(_Conv):
    _rank = 2


class Conv3d(_Conv):
    _rank = 3


class _ConvTransposeNd(_ConvNd):
    _rank: int

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Sizes = 0,
        output_padding: Sizes = 0,
        groups: int = 1,
        bias: bool = True,
        dilation: Sizes = 1,
        padding_mode: str = "zeros",
        device: Any = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        if padding_mode != "zeros":
            raise ValueError(f"a transposed convolution pads with zeros, not '{padding_mode}'")
        each = _ntuple(self._rank)
        super().__init__(
            in_channels,
            out_channels,
            each(kernel_size),
            each(stride),
            each(padding),
            each(dilation),
            True,
            each(output_padding),
            groups,
            bias,
            padding_mode,
            dtype=dtype,
        )

    def _output_padding(
        self,
        input: Tensor,
        output_size: Sequence[int] | None,
        stride: Sequence[int],
        padding: Sequence[int],
        kernel_size: Sequence[int],
        num_spatial_dims: int,
        dilation: Sequence[int] | None = None,
    ) -> Sequence[int]:
        if output_size is None:
            return self.output_padding
        if len(output_size) not in (num_spatial_dims, input.dim()):
            raise ValueError(f"output_size must hold {num_spatial_dims} or {input.dim()} sizes")
        extras = []
        for dim in range(-num_spatial_dims, 0):
            reach = (kernel_size[dim] - 1) * (1 if dilation is None else dilation[dim])
            least = (input.size(dim) - 1) * stride[dim] - 2 * padding[dim] + reach + 1
            extra = output_size[dim] - least
            if (extra < 0) | (extra >= stride[dim]):
                raise ValueError(
                    f"an output size of {output_size[dim]} is not between {least} "
                    f"and {least + stride[dim] - 1}"
                )
            extras.append(extra)
        return extras

    def forward(self, input: Tensor, output_size: Sequence[int] | None = None) -> Tensor:
        stride, padding, dilation = self.stride, self.padding, self.dilation
        extra = self._output_padding(
            input, output_size, stride, padding, self.kernel_size, self._rank, dilation
        )
        convolve = getattr(F, f"conv_transpose{self._rank}d")
        return convolve(
            input, self.weight, self.bias, stride, padding, extra, self.groups, dilation
        )


class ConvTranspose1d(_ConvTransposeNd):
    _rank = 1


class ConvTranspose2d(_ConvTransposeNd):
    _rank = 2


class ConvTranspose3d(_ConvTransposeNd):
    _rank = 3
