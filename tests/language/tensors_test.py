"""Tensors whose identity, sizes or types depend on control flow that stays in the program."""

import torch
from support import raises, run_tests, unknown
from torch import nn

EXPERTS = nn.ModuleList([nn.ReLU(), nn.Identity(), nn.Hardtanh(0.0, 1.0)])
TABLE = torch.zeros(3, 3)
HOLDER = nn.Module()
HOLDER.register_buffer("last", torch.zeros(1))


def test_a_tensor_in_a_list_of_unknown_length_is_itself():
    x = torch.ones(2)
    copies = [x] * unknown(2)
    assert copies[1] is x
    copies[0].add_(1)
    assert x.tolist() == [2, 2]


def test_reshape_is_a_view_just_when_the_sizes_allow():
    for rows, expected in (1, 3), (2, 0):
        x = torch.zeros(unknown(rows), 3)
        x.t().reshape(-1).add_(1)
        assert x.sum() == expected


def test_a_tensor_that_may_be_expanded_refuses_a_write():
    x = torch.zeros(2).expand(3, 2) if unknown(True) else torch.zeros(3, 2)
    assert raises(RuntimeError, lambda: x.add_(1))


def test_the_faults_of_kernels_reach_their_handlers():
    x, far = torch.ones(2, 2), torch.tensor([0, 2])
    assert raises(IndexError, lambda: x[far])
    assert not raises(IndexError, lambda: x[-far])
    assert raises(IndexError, lambda: x.index_put_((far,), torch.tensor(0.0)))
    assert raises(IndexError, lambda: nn.functional.cross_entropy(x, far))
    assert not raises(IndexError, lambda: nn.functional.cross_entropy(x, far, ignore_index=2))
    assert raises(RuntimeError, lambda: far // far)


def test_sizes_whose_product_has_no_useful_bound():
    rows, columns = len(torch.arange(unknown(2))), len(torch.arange(unknown(3)))
    assert torch.full((rows, columns), 2.0).sum() == 12


def test_methods_of_a_tensor_of_unknown_rank():
    x = torch.ones(2)
    for _ in range(unknown(10)):
        x = x.unsqueeze(0)
    assert x.sum(-1).dim() == 10
    assert x.select(unknown(10), 0).add_(1).sum() == 2


def test_a_buffer_takes_a_tensor_of_unknown_rank():
    x = torch.ones(2)
    for _ in range(unknown(10)):
        x = x.unsqueeze(0)
    HOLDER.last = x
    assert HOLDER.last.dim() == 11
    assert [name for name, _ in HOLDER.named_children()] == []
    assert isinstance(x, torch.Tensor if unknown(True) else int)


def test_a_layer_is_picked_at_run_time():
    x = torch.tensor([-1.0, 2.0])
    assert [EXPERTS[i](x).tolist() for i in range(unknown(3))] == [[0, 2], [-1, 2], [0, 1]]


def test_a_view_as_another_dtype_shares_the_bytes():
    x = torch.ones(2)
    x.view(torch.int32)[0] = 0
    assert x.tolist() == [0, 1]
    assert x.view(torch.uint8).shape == (8,)


def test_operators_take_the_keywords_of_numpy():
    assert torch.ones(2, 3).sum(axis=1, keepdims=True).tolist() == [[3], [3]]
    assert torch.ops.aten.relu(torch.tensor(-1)) == torch.Tensor.sum(torch.zeros(1))


def test_a_loop_goes_on_with_the_tensor_that_it_left():
    x = torch.ones(2)
    for limit in 10, 20, 30:
        while x.sum() < limit:
            x = x * 2
    assert x.tolist() == [16, 16]


def test_a_reshaped_weight_may_be_a_view():
    row = TABLE[: unknown(1), :2].reshape(-1)
    TABLE.add_(1)
    assert row.tolist() == [1, 1]


def test_a_tensor_of_unknown_rank_lacks_an_attribute():
    x = torch.ones(2)
    for _ in range(unknown(10)):
        x = x.unsqueeze(0)
    assert (hasattr(x, "shape"), hasattr(x, "tag"), getattr(x, "tag", 3)) == (True, False, 3)


def test_sum_takes_each_item_before_the_next_is_made():
    x = torch.zeros(())
    assert sum(x.add_(1) for _ in range(3)) == 6
    assert sum((x.add_(1) for _ in range(2)), 10) == 19


def main():
    return run_tests(globals())
