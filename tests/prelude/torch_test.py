"""The operators of `torch` on small cases. Every assertion holds in PyTorch too."""

import math

import torch


def grid(*sizes):
    return torch.arange(math.prod(sizes)).view(sizes)


def raises(kind, function):
    try:
        function()
    except kind:
        return True
    return False


def aliases(view, base):
    before = int(base.sum())
    view.add_(1)
    return int(base.sum()) != before


def test_views_alias_and_results_are_fresh():
    x = grid(2, 3, 4)
    for view in x.reshape(6, 4), x[:, :, ::2].reshape(-1), x.mT, x.contiguous(), x.to(x.dtype):
        assert aliases(view, x)
    for fresh in x.mT.reshape(-1), x + 0, torch.cat([x]), x.repeat(1, 1, 1), x[[0, 1]], x**1:
        assert not aliases(fresh, x)


def test_view_needs_evenly_spaced_elements():
    x = grid(2, 3, 4).transpose(0, 1)
    assert x.view(3, 2, 2, 2).stride() == (4, 12, 2, 1)
    assert raises(RuntimeError, lambda: x.view(6, 4))
    assert raises(RuntimeError, lambda: x.reshape(-1, -1))
    assert raises(RuntimeError, lambda: x.reshape(5, -1))


def test_cat_keeps_channels_last():
    x = grid(1, 2, 2, 3).permute(0, 3, 1, 2)
    joined = torch.cat([x, x], 1)
    assert joined.permute(0, 2, 3, 1).view(-1, 6)[1].tolist() == [3, 4, 5, 3, 4, 5]


def test_picked_dimensions_stay_in_place_only_if_adjacent():
    x = grid(2, 3, 4, 5)
    assert x[:, [0, 1], [2, 3]].shape == (2, 2, 5)
    assert x[:, [0, 1, 2], :, [2]].shape == (3, 2, 4)
    assert x[1, ..., None, -2:][2, 3].tolist() == [[118, 119]]
    assert x[True].shape == (1, 2, 3, 4, 5)
    assert raises(IndexError, lambda: x[2])


def test_assignment_broadcasts_through_masks_and_positions():
    x = grid(2, 3)
    x[x % 2 == 1] = -1
    x[:, [2, 0]] += torch.tensor([[10], [20]])
    assert x.tolist() == [[10, -1, 12], [19, 4, 19]]


def test_in_place_results_must_fit():
    x = grid(3)
    assert x.mul_(2) is x
    assert raises(RuntimeError, lambda: x.div_(2))
    assert raises(RuntimeError, lambda: x.add_(grid(2, 3)))
    assert torch.add(x, 0.5, out=torch.empty(0)).tolist() == [0.5, 2.5, 4.5]


def test_division_rounds_as_asked():
    for x in torch.tensor([7, -7]), torch.tensor([7.0, -7.0]):
        assert (x // 2).tolist() == [3, -4]
        assert x.div(2, rounding_mode="trunc").tolist() == [3, -3]
        assert (x % -2).tolist() == [-1, -1]
        assert x.fmod(-2).tolist() == [1, -1]


def test_reductions_of_nothing():
    x = torch.zeros(2, 0)
    assert (x.sum(1).tolist(), x.prod(1).tolist()) == ([0, 0], [1, 1])
    assert x.all() and not x.any() and x.mean().isnan()
    assert raises(IndexError, lambda: x.amax(1))


def test_requires_grad_is_remembered():
    assert not torch.nn.Parameter(torch.ones(1)).requires_grad_(False).requires_grad


def test_named_results():
    result = grid(2, 2).max(1)
    assert (result.values.tolist(), result.indices.tolist()) == ([1, 3], [1, 1])
    assert repr(result).startswith("torch.return_types.max(\nvalues=tensor([1, 3]),\nindices=")


def test_einsum_takes_diagonals_and_broadcasts():
    x = grid(2, 3, 3)
    assert torch.einsum("bii", x).tolist() == [12, 39]
    assert torch.equal(torch.einsum("...ij,...kj->...ik", x, x[:1]), x @ x[0].t())


def test_unique_rows_are_sorted_and_counted():
    x = torch.tensor([[2, 1], [1, 5], [2, 0], [1, 5]])
    results = x.unique(dim=0, return_inverse=True, return_counts=True)
    assert [part.tolist() for part in results] == [
        [[1, 5], [2, 0], [2, 1]],
        [2, 0, 1, 0],
        [2, 1, 1],
    ]


def test_scatter_combines_repeated_positions():
    index, source = torch.tensor([0, 0, 2]), torch.tensor([2.0, 4, 6])
    expected = {"sum": [6, 9, 6], "prod": [8, 9, 6], "mean": [3, 9, 6], "amin": [2, 9, 6]}
    for reduce, values in expected.items():
        result = torch.full((3,), 9.0).scatter_reduce(0, index, source, reduce, include_self=False)
        assert result.tolist() == values


def test_sizes_and_lists_that_depend_on_data():
    x = grid(4, 2)
    for limit in 1, 5:
        rows = x[x[:, 0] > limit]
        assert torch.equal(torch.tensor(rows.tolist()), rows)
        assert rows.view(-1, len(rows)).size(0) == 2
        assert rows.squeeze().dim() == (2 if limit == 1 else 1)


def test_tensors_of_lists_infer_their_dtype():
    cases = ([True], torch.bool), ([1, True], torch.int64), ([[1], [2.5]], torch.float32)
    for data, dtype in cases:
        assert torch.tensor(data).dtype is dtype
    assert isinstance(torch.LongTensor([1]), torch.LongTensor)
    assert raises(ValueError, lambda: torch.tensor([[1], [2, 3]]))


def test_special_functions_at_their_edges():
    y = torch.tensor([-1, -0.999, 1e-9, 0.5], dtype=torch.float64)
    assert torch.allclose(y.erfinv().erf(), y, rtol=1e-13, atol=0)
    assert torch.tensor([0.0, -0.0]).digamma().tolist() == [-math.inf, math.inf]


def test_random_draws_have_their_moments():
    torch.manual_seed(1)
    uniform, normal = torch.rand(20000), torch.randn(20000)
    assert abs(uniform.mean() - 0.5) < 0.02 and 0 <= uniform.min() and uniform.max() < 1
    assert abs(normal.mean()) < 0.05 and abs(normal.std() - 1) < 0.05
    assert torch.randint(3, 6, (200,)).unique().tolist() == [3, 4, 5]
    assert torch.equal(torch.randperm(9).sort().values, torch.arange(9))
    for replacement in False, True:
        draws = torch.tensor([0.0, 1, 3]).expand(4000, 3).multinomial(1, replacement)
        assert draws.min() == 1 and abs((draws == 2).float().mean() - 0.75) < 0.04


def main():
    test_views_alias_and_results_are_fresh()
    test_view_needs_evenly_spaced_elements()
    test_cat_keeps_channels_last()
    test_picked_dimensions_stay_in_place_only_if_adjacent()
    test_assignment_broadcasts_through_masks_and_positions()
    test_in_place_results_must_fit()
    test_division_rounds_as_asked()
    test_reductions_of_nothing()
    test_requires_grad_is_remembered()
    test_named_results()
    test_einsum_takes_diagonals_and_broadcasts()
    test_unique_rows_are_sorted_and_counted()
    test_scatter_combines_repeated_positions()
    test_sizes_and_lists_that_depend_on_data()
    test_tensors_of_lists_infer_their_dtype()
    test_special_functions_at_their_edges()
    test_random_draws_have_their_moments()
