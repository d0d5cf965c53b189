"""The fused operators that PyTorch's attention and encoder layers use when gradients are off."""

from collections.abc import Sequence

from _braze import is_instance, make_tuple, static

from torch import Tensor
from torch.nn import functional as F


class _Nested(tuple):
    """An encoder's nested tensor: a padded batch, and which of [batch, steps] count."""

    is_nested = True
    dtype = property(lambda self: self[0].dtype)

    def dim(self) -> int:
        return self[0].dim()


def internal_nested_tensor_from_mask_left_aligned(x: Tensor, is_present: Tensor) -> bool:
    return not (is_present[:, 1:] & ~is_present[:, :-1]).any()


def internal_nested_tensor_from_mask(x: Tensor, is_present: Tensor, check: bool = True) -> _Nested:
    if check and not internal_nested_tensor_from_mask_left_aligned(x, is_present):
        raise RuntimeError("Mask must be left-aligned without gaps")
    return make_tuple(_Nested, (x, (~is_present).cumsum(1) == 0))


def to_padded_tensor(nested: _Nested, padding: float, size: Sequence[int] | None = None) -> Tensor:
    x, is_present = nested
    padded = x.masked_fill(~is_present.unsqueeze(-1), padding)
    length = int(is_present.sum(1).max()) if size is None else size[1]
    return F.pad(padded, (0, 0, 0, length - padded.size(1)), value=padding)


def _visible(mask: Tensor | None, mask_type: int | None) -> Tensor | None:
    """Whatever is not zero in a mask is hidden. A matrix of type 0 has a row for each query."""
    if mask is None:
        return None
    return (mask[:, None, None] if mask.dim() == 2 and mask_type != 0 else mask) == 0


def internal_native_multi_head_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    width: int,
    heads: int,
    in_weight: Tensor,
    in_bias: Tensor,
    out_weight: Tensor,
    out_bias: Tensor,
    mask: Tensor | None = None,
    need_weights: bool = True,
    average_weights: bool = True,
    mask_type: int | None = None,
) -> tuple[Tensor, Tensor | None]:
    if query is key and key is value:
        parts = F.linear(query, in_weight, in_bias).chunk(3, -1)
    else:
        parts = map(F.linear, (query, key, value), in_weight.chunk(3), in_bias.chunk(3))
    q, k, v = [part.unflatten(-1, (heads, width // heads)).transpose(1, 2) for part in parts]
    visible, weights = _visible(mask, mask_type), None
    if static(need_weights):
        scores = q @ k.mT * (width // heads) ** -0.5
        weights = (scores if mask is None else scores.where(visible, float("-inf"))).softmax(-1)
        mixed = weights @ v
        weights = weights.mean(1) if static(average_weights) else weights
    else:
        mixed = F.scaled_dot_product_attention(q, k, v, visible)
    return F.linear(mixed.transpose(1, 2).flatten(2), out_weight, out_bias), weights


def internal_transformer_encoder_layer_fwd(
    source: Tensor | _Nested,
    width: int,
    heads: int,
    in_weight: Tensor,
    in_bias: Tensor,
    out_weight: Tensor,
    out_bias: Tensor,
    use_gelu: bool,
    norm_first: bool,
    eps: float,
    norm1_weight: Tensor,
    norm1_bias: Tensor,
    norm2_weight: Tensor,
    norm2_bias: Tensor,
    up_weight: Tensor,
    up_bias: Tensor,
    down_weight: Tensor,
    down_bias: Tensor,
    mask: Tensor | None = None,
    mask_type: int | None = None,
) -> Tensor | _Nested:
    def layer(x: Tensor, mask: Tensor | None, mask_type: int | None) -> Tensor:
        y = F.layer_norm(x, (width,), norm1_weight, norm1_bias, eps) if norm_first else x
        projections = in_weight, in_bias, out_weight, out_bias
        x = (
            x
            + internal_native_multi_head_attention(
                y, y, y, width, heads, *projections, mask, False, False, mask_type
            )[0]
        )
        if norm_first:
            y = F.layer_norm(x, (width,), norm2_weight, norm2_bias, eps)
        else:
            x = y = F.layer_norm(x, (width,), norm1_weight, norm1_bias, eps)
        y = F.linear(y, up_weight, up_bias)
        x = x + F.linear(F.gelu(y) if use_gelu else y.relu(), down_weight, down_bias)
        return x if norm_first else F.layer_norm(x, (width,), norm2_weight, norm2_bias, eps)

    if not is_instance(source, _Nested):
        return layer(source, mask, mask_type)
    x, is_present = source
    return make_tuple(_Nested, (layer(x, ~is_present, 1), is_present))
