"""Affine maps of the last dimension."""

from typing import Any

from _braze import matmul, pointwise, sizes_of

from torch import Tensor
from torch._support.common import (
    broadcast_into,
    operator,
    permuted,
    product,
    rank_of,
    require_same_dtype,
    same_sizes,
)


@operator
def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    sizes, weight_sizes = sizes_of(input), sizes_of(weight)
    if not sizes or len(weight_sizes) not in (1, 2) or sizes[-1] != weight_sizes[-1]:
        raise RuntimeError(
            f"linear: an input of shape {list(sizes)} does not fit "
            f"a weight of shape {list(weight_sizes)}"
        )
    require_same_dtype("linear", input, weight)
    rows = input if len(sizes) == 2 else input.reshape(product(sizes[:-1]), sizes[-1])
    columns = permuted(weight, (1, 0)) if len(weight_sizes) == 2 else weight.unsqueeze(1)
    result = matmul(rows, columns)
    if len(sizes) != 2 or len(weight_sizes) != 2:
        result = result.view(sizes[:-1] + weight_sizes[:-1])
    if bias is None:
        return result
    require_same_dtype("linear", input, bias)
    return pointwise("add", result, broadcast_into("linear", bias, sizes_of(result)))


@operator(compute="float")
def bilinear(input1: Tensor, input2: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if rank_of(weight) != 3 or not same_sizes(input2.shape, (*input1.shape[:-1], weight.size(2))):
        raise RuntimeError(
            f"bilinear: inputs of shapes {list(input1.shape)} and {list(input2.shape)} do not fit "
            f"a weight of shape {list(weight.shape)}"
        )
    outputs, _, width = sizes_of(weight)
    forms = linear(input1, weight.transpose(1, 2).flatten(0, 1)).unflatten(-1, (outputs, width))
    result = (forms * input2.unsqueeze(-2)).sum(-1)
    return result if bias is None else result + bias


@operator
def grouped_mm(
    mat_a: Tensor,
    mat_b: Tensor,
    *,
    offs: Tensor | None = None,
    bias: Tensor | None = None,
    out_dtype: Any = None,
) -> Tensor:
    """`offs` holds the end of each group, in the dimension of a matrix that has no batch."""
    ranks = rank_of(mat_a), rank_of(mat_b)
    if not 2 <= min(ranks) <= max(ranks) <= 3 or (offs is None) != (ranks == (3, 3)):
        raise RuntimeError(
            "grouped_mm: expected two batches, or else offsets, "
            f"but got shapes {list(mat_a.shape)} and {list(mat_b.shape)}"
        )
    if bias is not None or out_dtype not in (None, mat_a.dtype):
        raise RuntimeError("grouped_mm: PyTorch takes no bias, and no other dtype for the result")
    if offs is None:
        return mat_a.bmm(mat_b)
    groups = offs.shape if ranks == (2, 2) else ()
    result, start = mat_a.new_zeros(*groups, mat_a.size(-2), mat_b.size(-1)), 0
    for group in range(offs.size(0)):
        end = offs[group].item()
        if ranks == (2, 3):
            result[start:end] = mat_a[start:end] @ mat_b[group]
        elif ranks == (3, 2):
            result[:, start:end] = mat_a[group] @ mat_b[:, start:end]
        else:
            result[group] = mat_a[:, start:end] @ mat_b[start:end]
        start = end
    return result
