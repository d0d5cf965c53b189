"""The `torch.NAME` spellings of the layers' operators, where `torch` has no such name itself."""

from collections.abc import Callable, Sequence
from typing import Any

from _braze import import_module

from torch import Tensor, _support, int8, uint8
from torch.nn import functional as F

# These take the same arguments as their namesakes in torch.nn.functional.
_SHARED = """conv1d conv2d conv3d conv_transpose1d conv_transpose2d conv_transpose3d bilinear
    rms_norm max_pool1d max_pool2d max_pool3d max_pool1d_with_indices avg_pool1d adaptive_avg_pool1d
    rrelu selu selu_ celu celu_ threshold threshold_ pixel_shuffle pixel_unshuffle
    channel_shuffle cosine_similarity pairwise_distance pdist rrelu_ conv_tbc
    native_channel_shuffle""".split()

# The topics of the operators that PyTorch keeps private, but programs call.
_PRIVATE = {
    "_make_per_tensor_quantized_tensor": "quantization",
    "_make_per_channel_quantized_tensor": "quantization",
    "_standard_gamma": "sampling",
}
# These take the arguments of TorchScript's operators, but Python's default reduction is none.
_LOSSES = """binary_cross_entropy_with_logits cosine_embedding_loss ctc_loss hinge_embedding_loss
    kl_div margin_ranking_loss poisson_nll_loss triplet_margin_loss""".split()


def __getattr__(name: str) -> Any:
    if name in _SHARED:
        return getattr(F, name)
    if name in _PRIVATE:
        return getattr(import_module(f"torch._ops.{_PRIVATE[name]}"), name)
    if name in _LOSSES:
        loss = getattr(import_module("torch._script.aten.losses"), name)
        return lambda *args, reduction=0, **kwargs: loss(*args, reduction=reduction, **kwargs)
    raise AttributeError(f"module 'torch' has no attribute '{name}'")


def embedding(
    weight: Tensor,
    indices: Tensor,
    padding_idx: int = -1,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> Tensor:
    return F.embedding(indices, weight)


def embedding_bag(
    weight: Tensor,
    indices: Tensor,
    offsets: Tensor,
    scale_grad_by_freq: bool = False,
    mode: int = 0,
    sparse: bool = False,
    per_sample_weights: Tensor | None = None,
    include_last_offset: bool = False,
    padding_idx: int | None = None,
) -> tuple[Tensor, ...]:
    """The last three results serve only the gradient, and are empty."""
    options = ("sum", "mean", "max")[mode], sparse, per_sample_weights, include_last_offset
    bags = F.embedding_bag(indices, weight, offsets, None, 2, False, *options, padding_idx)
    return bags, *[indices.new_zeros(0) for _ in range(3)]


def adaptive_max_pool1d(input: Tensor, output_size: Sequence[int]) -> tuple[Tensor, Tensor]:
    return F.adaptive_max_pool1d(input, output_size, True)


def convolution(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    transposed: bool,
    output_padding: Sequence[int],
    groups: int,
) -> Tensor:
    count = min(max(weight.dim() - 2, 1), 3)
    if transposed:
        convolve = getattr(F, f"conv_transpose{count}d")
        return convolve(input, weight, bias, stride, padding, output_padding, groups, dilation)
    return getattr(F, f"conv{count}d")(input, weight, bias, stride, padding, dilation, groups)


def constant_pad_nd(input: Tensor, pad: Sequence[int], value: Any = 0) -> Tensor:
    return F.pad(input, pad, "constant", value)


def grid_sampler(
    input: Tensor, grid: Tensor, interpolation_mode: int, padding_mode: int, align_corners: bool
) -> Tensor:
    mode = ("bilinear", "nearest", "bicubic")[interpolation_mode]
    padding = ("zeros", "border", "reflection")[padding_mode]
    return F.grid_sample(input, grid, mode, padding, align_corners)


grid_sampler_2d = grid_sampler_3d = grid_sampler


def affine_grid_generator(theta: Tensor, size: Sequence[int], align_corners: bool) -> Tensor:
    return F.affine_grid(theta, size, align_corners)


def native_dropout(input: Tensor, p: float, train: bool | None) -> tuple[Tensor, Tensor]:
    factors = F.dropout(input.new_ones(input.shape), p, train is None or train)
    return input * factors, factors != 0


def _dropout_like(name: str, inplace: bool = False) -> Callable[..., Tensor]:
    return lambda input, p, train: getattr(F, name)(input, p, train, inplace)


dropout = _dropout_like("dropout")
dropout_ = _dropout_like("dropout", inplace=True)
feature_dropout = _dropout_like("dropout2d")
alpha_dropout = _dropout_like("alpha_dropout")
feature_alpha_dropout = _dropout_like("feature_alpha_dropout")
feature_dropout_ = _dropout_like("dropout2d", inplace=True)
alpha_dropout_ = _dropout_like("alpha_dropout", inplace=True)
feature_alpha_dropout_ = _dropout_like("feature_alpha_dropout", inplace=True)


# Normalisations


def batch_norm(
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    training: bool,
    momentum: float,
    eps: float,
    cudnn_enabled: bool,
) -> Tensor:
    return F.batch_norm(input, running_mean, running_var, weight, bias, training, momentum, eps)


def native_batch_norm(
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    training: bool,
    momentum: float,
    eps: float,
) -> tuple[Tensor, Tensor, Tensor]:
    result = F.batch_norm(input, running_mean, running_var, weight, bias, training, momentum, eps)
    if not training:
        return result, input.new_zeros(0), input.new_zeros(0)
    mean, scale = F._normalization._statistics(input.transpose(0, 1), input.dim() - 1, eps)
    return result, mean.flatten(), scale.flatten()


def norm_except_dim(v: Tensor, pow: int = 2, dim: int = 0) -> Tensor:
    """The norm of each slice along `dim`. As in PyTorch, -1 stands for the norm of all."""
    others = [d for d in range(v.dim()) if d != dim % v.dim()]
    return v.norm(pow) if dim == -1 else v.norm(pow, others, True) if others else v.abs()


def _weight_norm(v: Tensor, g: Tensor, dim: int = 0) -> Tensor:
    return v * (g / norm_except_dim(v, 2, dim))


def _int_mm(self: Tensor, mat2: Tensor) -> Tensor:
    if self.dtype not in (int8, uint8) or mat2.dtype is not int8:
        raise RuntimeError(f"_int_mm: expected bytes, but got {self.dtype} and {mat2.dtype}")
    return self.int().mm(mat2.int())


def _weight_int8pack_mm(self: Tensor, mat2: Tensor, scales: Tensor) -> Tensor:
    if not self.is_floating_point() or mat2.dtype is not int8 or scales.shape != mat2.shape[:1]:
        raise RuntimeError("_weight_int8pack_mm: expected floats, int8 rows, and a scale for each")
    return (self.float().mm(mat2.float().t()) * scales).to(self.dtype)


def instance_norm(
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    use_input_stats: bool,
    momentum: float,
    eps: float,
    cudnn_enabled: bool,
) -> Tensor:
    statistics = running_mean, running_var
    return F.instance_norm(input, *statistics, weight, bias, use_input_stats, momentum, eps)


def layer_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
    cudnn_enable: bool = True,
) -> Tensor:
    return F.layer_norm(input, normalized_shape, weight, bias, eps)


def group_norm(
    input: Tensor,
    num_groups: int,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
    cudnn_enabled: bool = True,
) -> Tensor:
    return F.group_norm(input, num_groups, weight, bias, eps)


def native_layer_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None,
    bias: Tensor | None,
    eps: float,
) -> tuple[Tensor, Tensor, Tensor]:
    result = F.layer_norm(input, normalized_shape, weight, bias, eps)
    return result, *F._normalization._statistics(input, len(normalized_shape), eps)


def native_group_norm(
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    N: int,
    C: int,
    HxW: int,
    group: int,
    eps: float,
) -> tuple[Tensor, Tensor, Tensor]:
    result = F.group_norm(input, group, weight, bias, eps)
    mean, scale = F._normalization._statistics(input.reshape(N, group, C // group * HxW), 1, eps)
    return result, mean.squeeze(2), scale.squeeze(2)


# Recurrences. An LSTM's state is a pair, and the others' a tensor.


def _layers_of(kind: str) -> Callable[..., tuple[Tensor, ...]]:
    def padded(
        input: Tensor,
        hx: Tensor | Sequence[Tensor],
        params: Sequence[Tensor],
        has_biases: bool,
        num_layers: int,
        dropout: float,
        train: bool,
        bidirectional: bool,
        batch_first: bool,
        is_present: Tensor | None = None,
    ) -> tuple[Tensor, ...]:
        state = hx if kind == "lstm" else (hx,)
        options = num_layers, dropout, train, bidirectional, batch_first, is_present
        return _support.recurrent.run_layers(kind, input, state, params, *options)

    def run(*args: Any, **kwargs: Any) -> tuple[Tensor, ...]:
        if len(args) < 4 or isinstance(args[3], bool):
            return padded(*args, **kwargs)
        packing = import_module("torch.nn.utils.rnn")
        x, is_present = packing._unpacked(packing.PackedSequence(*args[:2]))
        output, *state = padded(x, *args[2:], **kwargs, batch_first=False, is_present=is_present)
        return output[is_present], *state

    return run


def _cell_of(kind: str) -> Callable[..., Tensor | tuple[Tensor, Tensor]]:
    def run(
        input: Tensor,
        hx: Tensor | Sequence[Tensor],
        w_ih: Tensor,
        w_hh: Tensor,
        b_ih: Tensor | None = None,
        b_hh: Tensor | None = None,
    ) -> Tensor | tuple[Tensor, Tensor]:
        if kind == "lstm":
            return _support.recurrent.run_cell(kind, input, hx, w_ih, w_hh, b_ih, b_hh)
        return _support.recurrent.run_cell(kind, input, (hx,), w_ih, w_hh, b_ih, b_hh)[0]

    return run


_RECURRENCES = "rnn_tanh", "rnn_relu", "gru", "lstm"
rnn_tanh, rnn_relu, gru, lstm = map(_layers_of, _RECURRENCES)
rnn_tanh_cell, rnn_relu_cell, gru_cell, lstm_cell = map(_cell_of, _RECURRENCES)
