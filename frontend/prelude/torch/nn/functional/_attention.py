"""Attention."""

from _braze import dtype_of, iota, known, pointwise, reduce, sizes_of, static, strides_of

import torch
from torch import Tensor
from torch._support.common import (
    along,
    boolean,
    broadcast_into,
    cast,
    inf,
    operator,
    rank_of,
    require_float,
    require_same_dtype,
    same_sizes,
    widened,
)
from torch._support.layouts import like_elementwise
from torch.nn.functional._dropout import dropout
from torch.nn.functional._linear import linear


def _weights(scores: Tensor) -> Tensor:
    """A softmax that gives zeros for a row that is all masked, at a cost of two steps a row."""
    highest = pointwise("max", reduce("max", scores, 1), torch.finfo(scores.dtype).min)
    powers = (scores - highest.unsqueeze(-1)).exp()
    return powers * (1 / pointwise("max", reduce("sum", powers, 1), 1)).unsqueeze(-1)


def _shared_by_heads(x: Tensor, heads: int) -> Tensor:
    *batch, own, length, width = sizes_of(x)
    if (own < 1) | (heads % max(own, 1) != 0):
        raise RuntimeError(f"scaled_dot_product_attention: {own} heads do not divide {heads}")
    return x.unsqueeze(-3).expand(*batch, own, heads // own, length, width).flatten(-4, -3)


def _has_fused_kernel(query: Tensor, key: Tensor, value: Tensor) -> bool:
    """In PyTorch, whose result then lies as the query does."""
    if not rank_of(query) == rank_of(key) == rank_of(value) == 4:
        return False
    for x in query, key, value:
        is_broadcast = known(not same_sizes(sizes_of(x)[:2], sizes_of(query)[:2]))
        if is_broadcast or not known(strides_of(x)[3] == 1):
            return False
    return known(sizes_of(value)[3] == sizes_of(query)[3])


@operator
def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    name = "scaled_dot_product_attention"
    require_float(name, query)
    require_same_dtype(name, query, key, value)
    if min(rank_of(query), rank_of(key), rank_of(value)) < 2:
        raise RuntimeError(f"{name}: the query, key and value need at least 2 dimensions")
    if static(enable_gqa):
        key, value = _shared_by_heads(key, query.size(-3)), _shared_by_heads(value, query.size(-3))
    scale = max(sizes_of(query)[-1], 1) ** -0.5 if scale is None else scale
    scores = (widened(query) @ widened(key).transpose(-2, -1)) * scale
    if static(is_causal):
        if attn_mask is not None:
            raise RuntimeError(f"{name}: is_causal excludes attn_mask")
        rows, columns = sizes_of(scores)[-2:]
        scores = torch.where(iota(columns) <= along(iota(rows), 0, 2), scores, -inf)
    elif attn_mask is not None:
        if dtype_of(attn_mask) is boolean:
            attn_mask = torch.where(attn_mask, 0.0, -inf)
        elif dtype_of(attn_mask) is not torch.float32:
            require_same_dtype(name, query, attn_mask)
        scores = scores + broadcast_into(name, attn_mask, sizes_of(scores))
    result = dropout(_weights(scores), dropout_p) @ widened(value)
    result = cast(result, dtype_of(query))
    if known(dropout_p > 0) or not _has_fused_kernel(query, key, value):
        return result
    # So heads that were split off the width can be joined again by a view.
    return like_elementwise(result, query)


def _additive(what: str, mask: Tensor, kind: torch.dtype, *shapes: tuple[int, ...]) -> Tensor:
    """A mask of multi-head attention, in which True hides, as what it adds to the scores."""
    fits = False
    for shape in shapes:
        fits |= same_sizes(sizes_of(mask), shape)
    if not fits:
        raise RuntimeError(
            f"multi-head attention: {what} has shape {list(mask.shape)}, not one of {list(shapes)}"
        )
    if dtype_of(mask) is boolean:
        return cast(torch.where(mask, -inf, 0.0), kind)
    require_float(what, mask)
    return cast(mask, kind)


def _joint_mask(
    q: Tensor, sources: int, attn_mask: Tensor | None, key_padding_mask: Tensor | None
) -> Tensor | None:
    """What broadcasts to [batch, heads, targets, sources], for q of [batch, heads, targets, _]."""
    batch, heads, targets, _ = sizes_of(q)
    mask = None
    if attn_mask is not None:
        shapes = (targets, sources), (batch * heads, targets, sources)
        mask = _additive("attn_mask", attn_mask, dtype_of(q), *shapes)
        if rank_of(mask) == 3:
            mask = mask.unflatten(0, (batch, heads))
    if key_padding_mask is not None:
        padding = _additive("key_padding_mask", key_padding_mask, dtype_of(q), (batch, sources))
        mask = padding[:, None, None] if mask is None else mask + padding[:, None, None]
    return mask


def _split_heads(x: Tensor, heads: int) -> Tensor:
    """[batch, length, width] as [batch, heads, length, width / heads]."""
    width = sizes_of(x)[2]
    if (heads < 1) | (width % max(heads, 1) != 0):
        raise RuntimeError(f"multi-head attention: {heads} heads do not divide a width of {width}")
    return x.unflatten(2, (heads, width // heads)).transpose(1, 2)


def _batch_first(x: Tensor) -> Tensor:
    return x.transpose(0, 1) if rank_of(x) == 3 else x.unsqueeze(0)


def _with_source(x: Tensor, source: Tensor) -> Tensor:
    """Keys or values by head, with one more that all sequences share."""
    batch, heads, _, width = sizes_of(x)
    return torch.cat([x, source.reshape(1, heads, 1, width).expand(batch, -1, -1, -1)], 2)


@operator
def multi_head_attention_forward(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    embed_dim_to_check: int,
    num_heads: int,
    in_proj_weight: Tensor | None,
    in_proj_bias: Tensor | None,
    bias_k: Tensor | None,
    bias_v: Tensor | None,
    add_zero_attn: bool,
    dropout_p: float,
    out_proj_weight: Tensor,
    out_proj_bias: Tensor | None,
    training: bool = True,
    key_padding_mask: Tensor | None = None,
    need_weights: bool = True,
    attn_mask: Tensor | None = None,
    use_separate_proj_weight: bool = False,
    q_proj_weight: Tensor | None = None,
    k_proj_weight: Tensor | None = None,
    v_proj_weight: Tensor | None = None,
    static_k: Tensor | None = None,
    static_v: Tensor | None = None,
    average_attn_weights: bool = True,
    is_causal: bool = False,
) -> tuple[Tensor, Tensor | None]:
    """The inputs are [length, batch, width] or [length, width]. `is_causal` is only a hint."""
    rank = rank_of(query)
    fits = rank in (2, 3) and same_sizes(
        sizes_of(query)[1:], (*key.shape[1:-1], embed_dim_to_check)
    )
    if not fits or not same_sizes(sizes_of(key)[:-1], sizes_of(value)[:-1]):
        raise RuntimeError(
            f"multi-head attention of width {embed_dim_to_check} cannot take a query, key and "
            f"value of shapes {list(query.shape)}, {list(key.shape)} and {list(value.shape)}"
        )
    if is_causal and attn_mask is None:
        raise RuntimeError("multi-head attention: is_causal describes attn_mask, which is missing")
    if rank == 2 and key_padding_mask is not None:
        key_padding_mask = key_padding_mask.unsqueeze(0)

    if static(use_separate_proj_weight):
        weights = q_proj_weight, k_proj_weight, v_proj_weight
    else:
        weights = in_proj_weight.chunk(3)
    biases = [None] * 3 if in_proj_bias is None else in_proj_bias.chunk(3)
    q, k, v = [
        _split_heads(linear(_batch_first(x), weight, bias), num_heads)
        for x, weight, bias in zip((query, key, value), weights, biases)
    ]
    if static_k is not None:
        k = static_k.unflatten(0, sizes_of(q)[:2])
    if static_v is not None:
        v = static_v.unflatten(0, sizes_of(q)[:2])
    mask = _joint_mask(q, k.size(2), attn_mask, key_padding_mask)

    extras = [] if bias_k is None else [(bias_k, bias_v)]
    if static(add_zero_attn):
        extras.append((q.new_zeros(embed_dim_to_check),) * 2)
    for extra_key, extra_value in extras:
        k, v = _with_source(k, extra_key), _with_source(v, extra_value)
        if mask is not None:
            mask = torch.cat([mask, mask.new_zeros((*mask.shape[:-1], 1))], -1)

    dropout_p = dropout_p if static(training) else 0.0
    if static(need_weights):
        scores = (q @ k.transpose(2, 3)) * q.size(3) ** -0.5
        attention = dropout((scores if mask is None else scores + mask).softmax(-1), dropout_p)
        context = attention @ v
        attention = attention.mean(1) if static(average_attn_weights) else attention
    else:
        context, attention = scaled_dot_product_attention(q, k, v, mask, dropout_p), None
    output = linear(context.permute(2, 0, 1, 3).flatten(2), out_proj_weight, out_proj_bias)
    if rank == 3:
        return output, attention
    return output.squeeze(1), None if attention is None else attention.squeeze(0)
