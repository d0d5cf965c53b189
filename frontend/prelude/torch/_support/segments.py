"""Combining the values that share an index, by an operation that `scatter` does not have."""

from _braze import iota, known, pointwise, sizes_of, strides_of

from torch._support.common import Tensor, dense, sliced


def combined_into(x: Tensor, index: Tensor, values: Tensor, op: str) -> Tensor:
    """Along the last dimension: x[i], combined by the scalar `op` with each value of index i."""
    for dim, stride in enumerate(strides_of(index)[:-1]):
        if known(stride == 0) and known(sizes_of(index)[dim] > 0):
            index = sliced(index, dim, 0, 1)
    if values.numel() == 0:
        return x
    index, order = index.sort()
    values, places = dense(values.take_along_dim(order, -1)), iota(index.size(-1))
    # Each round doubles how much of its own run a value has taken in.
    taken, reach = places - index.searchsorted(index), 1
    longest = taken.max().item()
    while reach <= longest:
        earlier = values[..., (places - reach).clamp(min=0)]
        values = dense(pointwise(op, values, earlier).where(taken >= reach, values))
        reach *= 2
    targets = iota(x.size(-1)).expand(*sizes_of(index)[:-1], -1)
    last = (index.searchsorted(targets, right=True) - 1).clamp(min=0)
    combined = pointwise(op, x, values.take_along_dim(last, -1))
    return combined.where(index.gather(-1, last) == targets, x)
