"""Convolutions and their transposes, over one to three dimensions."""

from collections.abc import Callable

from _braze import Sizes, convolution, pointwise, sizes_of, static

from torch import Tensor
from torch._support.common import (
    along,
    operator,
    permuted,
    product,
    rank_of,
    require_same_dtype,
    same_sizes,
)
from torch._support.layouts import laid_out_like
from torch._support.spatial import PerDim, padded, per_dim, spatial_sizes
from torch.nn.functional._padding import _constant_padded


def _constants(name: str, what: str, value: PerDim, count: int, least: int) -> list[int]:
    return [static(item) for item in per_dim(name, what, value, count, least)]


def _batched(name: str, input: Tensor, weight: Tensor, groups: int, count: int) -> Tensor:
    """The input with a batch dimension, after the checks that both directions need."""
    spatial_sizes(name, input, count)
    if rank_of(weight) != count + 2:
        raise RuntimeError(
            f"{name}: expected a weight of {count + 2} dimensions, but got {list(weight.shape)}"
        )
    if groups < 1 or sizes_of(weight)[0] % groups != 0:
        raise RuntimeError(
            f"{name}: a weight of shape {list(weight.shape)} does not divide into {groups} groups"
        )
    require_same_dtype(name, input, weight)
    return input if rank_of(input) == count + 2 else input.unsqueeze(0)


def _require_channels(name: str, x: Tensor, weight: Tensor, channels: int) -> None:
    if sizes_of(x)[1] != channels:
        raise RuntimeError(
            f"{name}: a weight of shape {list(weight.shape)} needs {channels} input channels, "
            f"but the input has shape {list(x.shape)}"
        )


def _finished(
    name: str, result: Tensor, input: Tensor, weight: Tensor, bias: Tensor | None
) -> Tensor:
    """Adds the bias, and gives the result the input's rank and layout."""
    if bias is not None:
        require_same_dtype(name, result, bias)
        if not same_sizes(sizes_of(bias), sizes_of(result)[1:2]):
            raise RuntimeError(
                f"{name}: expected a bias of shape [{result.size(1)}], but got {list(bias.shape)}"
            )
        result = pointwise("add", result, along(bias, 1, rank_of(result)))
    if rank_of(input) == rank_of(result):
        return laid_out_like(result, input, weight)
    return laid_out_like(result, weight).squeeze(0)


def _padding_named(name: str, padding: str, reach: Sizes, stride: Sizes) -> tuple[Sizes, Sizes]:
    """What goes on both sides, and what more goes after."""
    if padding == "valid":
        return [0] * len(reach), [0] * len(reach)
    if padding != "same":
        raise RuntimeError(f"{name}: padding must be 'valid', 'same' or sizes, not '{padding}'")
    if any(step != 1 for step in stride):
        raise RuntimeError(f"{name}: padding='same' needs a stride of 1, not {stride}")
    return [static(total // 2) for total in reach], [static(total % 2) for total in reach]


def _convolution_over(count: int) -> Callable[..., Tensor]:
    name = f"conv{count}d"

    @operator
    def conv(
        input: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: PerDim = 1,
        padding: str | PerDim = 0,
        dilation: PerDim = 1,
        groups: int = 1,
    ) -> Tensor:
        groups = static(groups)
        x = _batched(name, input, weight, groups, count)
        _require_channels(name, x, weight, sizes_of(weight)[1] * groups)
        stride = _constants(name, "stride", stride, count, 1)
        dilation = _constants(name, "dilation", dilation, count, 1)
        reach = [(size - 1) * gap for size, gap in zip(sizes_of(weight)[2:], dilation)]
        if isinstance(padding, str):
            padding, extra = _padding_named(name, static(padding), reach, stride)
            x = padded(x, [0] * count, extra, 0)
        else:
            padding = _constants(name, "padding", padding, count, 0)
        for size, side, span in zip(sizes_of(x)[2:], padding, reach):
            if (span < 0) | (size + 2 * side <= span):
                raise RuntimeError(
                    f"{name}: a kernel of shape {list(weight.shape[2:])} does not fit into "
                    f"an input of shape {list(input.shape)} with padding {padding}"
                )
        result = convolution(x, weight, stride, padding, dilation, groups)
        return _finished(name, result, input, weight, bias)

    return conv


# A transposed convolution is an ordinary one with the kernel flipped. Where the stride divides the
# kernel, each of the stride's phases has taps of its own, and is computed as a channel of its own.
# Elsewhere the input is spaced out with zeros.


def _spaced(x: Tensor, spacing: Sizes) -> Tensor:
    for dim, step in enumerate(spacing, 2):
        if step > 1:
            after = [step - 1] + [0] * (rank_of(x) - dim - 1)
            x = padded(x.unsqueeze(dim + 1), [0] * len(after), after, 0).flatten(dim, dim + 1)
    return x


def _phase_kernels(weight: Tensor, phases: Sizes, groups: int) -> Tensor:
    """[in, out / groups, taps * phases...] as [out * phases..., in / groups, flipped taps...]."""
    inputs, outputs, *kernel = sizes_of(weight)
    taps = [size // phase for size, phase in zip(kernel, phases)]
    pairs = [size for pair in zip(taps, phases) for size in pair]
    split = weight.reshape(groups, inputs // groups, outputs, *pairs)
    tap_dims, phase_dims = list(range(3, rank_of(split), 2)), range(4, rank_of(split), 2)
    sorted_ = permuted(split.flip(tap_dims), [0, 2, *phase_dims, 1, *tap_dims])
    return sorted_.reshape(groups * outputs * product(phases), inputs // groups, *taps)


def _interleaved(x: Tensor, phases: Sizes) -> Tensor:
    """[n, out * phases..., sizes...] as [n, out, sizes * phases...]."""
    batch, channels, *sizes = sizes_of(x)
    channels //= product(phases)
    count = len(phases)
    pairs = [dim for first in range(2, 2 + count) for dim in (first + count, first)]
    woven = permuted(x.view(batch, channels, *phases, *sizes), [0, 1, *pairs])
    return woven.reshape(batch, channels, *[size * phase for size, phase in zip(sizes, phases)])


def _transposed_over(count: int) -> Callable[..., Tensor]:
    name = f"conv_transpose{count}d"

    @operator
    def conv_transpose(
        input: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: PerDim = 1,
        padding: PerDim = 0,
        output_padding: PerDim = 0,
        groups: int = 1,
        dilation: PerDim = 1,
    ) -> Tensor:
        groups = static(groups)
        x = _batched(name, input, weight, groups, count)
        _require_channels(name, x, weight, sizes_of(weight)[0])
        stride = _constants(name, "stride", stride, count, 1)
        padding = _constants(name, "padding", padding, count, 0)
        output_padding = _constants(name, "output_padding", output_padding, count, 0)
        dilation = _constants(name, "dilation", dilation, count, 1)
        kernel = _constants(name, "the kernel", sizes_of(weight)[2:], count, 1)
        phases, margins, skipped, wanted = [], [], [], []
        for size, taps, step, side, extra, gap in zip(
            sizes_of(x)[2:], kernel, stride, padding, output_padding, dilation
        ):
            if extra >= max(step, gap):
                raise RuntimeError(f"{name}: output_padding must be below the stride or dilation")
            wanted.append((size - 1) * step - 2 * side + (taps - 1) * gap + extra + 1)
            # PyTorch lets an empty batch have no pixels.
            if (size < 1) | (wanted[-1] < int(sizes_of(x)[0] != 0)):
                raise RuntimeError(f"{name}: an input of shape {list(input.shape)} is too small")
            phase = step if gap == 1 and taps % step == 0 else 1
            reach = (taps // phase - 1) * gap
            # What `padding` cuts off the result need not be computed.
            saved = min(max(side - extra, 0) // phase, reach)
            phases.append(phase)
            margins.append(reach - saved)
            skipped.append(side - saved * phase)
        x = _spaced(x, [step // phase for step, phase in zip(stride, phases)])
        kernels = _phase_kernels(weight, phases, groups)
        full = _interleaved(convolution(x, kernels, [1] * count, margins, dilation, groups), phases)
        after = [skip + size - has for skip, size, has in zip(skipped, wanted, sizes_of(full)[2:])]
        result = _constant_padded(full, [-skip for skip in skipped], after, 0)
        return _finished(name, result, input, weight, bias)

    return conv_transpose


conv1d, conv2d, conv3d = [_convolution_over(count) for count in (1, 2, 3)]
conv_transpose1d, conv_transpose2d, conv_transpose3d = [_transposed_over(n) for n in (1, 2, 3)]


@operator
def conv_tbc(input: Tensor, weight: Tensor, bias: Tensor, pad: int = 0) -> Tensor:
    result = conv1d(input.permute(1, 2, 0), weight.permute(2, 1, 0), bias, padding=pad)
    return result.permute(2, 0, 1).contiguous()
