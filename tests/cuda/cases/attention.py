"""Attention, as PyTorch's function and spelled out."""

import torch
import torch.nn.functional as F

INF, NAN = float("inf"), float("nan")


def noise(*sizes, dtype=torch.float32):
    return (4 * torch.rand(*sizes) - 2).to(dtype)


def late(size):
    """A size that only the run knows."""
    return int(torch.rand(1).item() * 0.5 + size)


def heads(queries, keys, width, count=2, dtype=torch.float32):
    return [noise(1, count, length, width, dtype=dtype) for length in (queries, keys, keys)]


def case_heads_split_from_one_projection():
    q, k, v = noise(2, 37, 3, 2, 20).permute(2, 0, 3, 1, 4).unbind()
    scores = q @ k.mT / 20**0.5 + noise(2, 1, 1, 37)
    return (scores.softmax(-1) @ v).transpose(1, 2).flatten(2)


def case_causal_tiles_are_skipped_but_not_their_nans():
    q, k, v = heads(150, 150, 8)
    v[0, 1, 149, 3] = NAN
    return F.scaled_dot_product_attention(q, k, v, is_causal=True)


def case_hidden_rows_are_zeros_or_nans():
    q, k, v = heads(5, 140, 6, count=1)
    mask = torch.rand(5, 140) < 0.5
    mask[1], mask[2, :130] = False, False
    spelled = (q @ k.mT).masked_fill(~mask, -INF).softmax(-1) @ v
    return F.scaled_dot_product_attention(q, k, v, mask), spelled


def case_scores_that_are_not_finite():
    q, k, v = heads(6, 135, 4, count=1)
    bias = noise(6, 135)
    bias[0, 3], bias[1, 134], bias[2, 0], bias[3, 133] = INF, INF, NAN, NAN
    bias[4] = torch.finfo(torch.float32).min
    return F.scaled_dot_product_attention(q, k, v, bias)


def case_one_query_and_a_cache_of_any_length():
    return [F.scaled_dot_product_attention(*heads(1, late(keys), 64)) for keys in (70, 1, 0)]


def case_grouped_queries():
    _, k, v = heads(1, 45, 16)
    step, prompt = noise(1, 6, 1, 16), noise(1, 6, late(11), 16)
    return [F.scaled_dot_product_attention(q, k, v, enable_gqa=True) for q in (step, prompt)]


def case_keys_times_queries_and_narrower_values():
    q, k, v = noise(3, 10, 19), noise(3, 10, 23), noise(3, 5, 23)
    return (k.mT @ q).softmax(1).mT @ v.mT


def case_the_widest_heads():
    doubles = heads(9, 20, 256, count=1, dtype=torch.float64)
    return F.scaled_dot_product_attention(*doubles)[..., ::9]


def case_the_largest_tiles():
    q, k, v = noise(108, 60, 8), noise(108, 35, 8), noise(108, 35, 8)
    return F.scaled_dot_product_attention(q, k, v)[::12]


def case_tensor_cores():
    q, k, v = heads(35, 140, 40, dtype=torch.float16)
    v[0, 1, 139, 3] = INF
    step = F.scaled_dot_product_attention(*heads(1, 50, 32, dtype=torch.bfloat16))
    return F.scaled_dot_product_attention(q, k, v, is_causal=True), step


def case_halves_with_a_float_result():
    q, k, v = heads(7, 30, 8, dtype=torch.float16)
    return (q.float() @ k.float().mT).softmax(-1) @ v.float()
