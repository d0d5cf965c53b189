"""Complex, conjugate and negative views where values exist at run time. All holds in PyTorch."""

import torch
from torch import nn


def late(count):
    return int(torch.tensor(count))


def test_views_share_memory():
    pairs = torch.zeros(2, 3, 2)
    column = torch.view_as_complex(pairs).view(3, 2)[:, 1]
    column.conj().imag.fill_(-1)
    assert column.shape == (3,) and pairs.flatten().tolist() == [0, 0, 0, 1] * 3
    column.real = 5
    assert pairs[0, 1].tolist() == [5, 1]


def test_a_run_time_list_keeps_signs_and_memory():
    z = torch.tensor([1 + 2j, 3 - 4j])
    views = []
    for i in range(late(4)):
        views.append(z.conj() if i % 2 else z)
    views[late(1)].add_(1j)
    assert [view.is_conj() for view in views] == [False, True, False, True]
    assert torch.stack(views)[2:].tolist() == [[1 + 1j, 3 - 5j], [1 - 1j, 3 + 5j]]
    assert views[late(2)] is not views[late(3)]


def test_a_loop_turns_the_signs():
    z = view = torch.tensor([1 + 2j])
    part = z.imag
    for _ in range(late(3)):
        view, part = view.conj(), torch._neg_view(part)
        view += 1j
    assert view.is_conj() and part.is_neg() and (z.item(), part.item()) == (1 + 1j, -1)


def test_a_loop_grows_one():
    z = torch.ones(1)
    for _ in range(late(3)):
        z = torch.cat([z, z[-1:] * 1j])
    assert z.tolist() == [1, 1j, -1, -1j]


def conjugated(z, times):
    return z if times == 0 else conjugated(z.conj(), times - 1)


def test_a_dispatch_keeps_signs_and_memory():
    z = torch.tensor([[1 + 2j, 3j]])
    view = conjugated(z, late(3))
    view[0, 0] = 7j
    assert view.is_conj() and z.tolist() == [[-7j, 3j]]
    assert view.sum(late(1)).tolist() == [4j]
    assert torch.addmm(z, z[:, :1], z, beta=z[0, 1].item()).tolist() == [[-28, 12]]


class Rotor(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("turn", torch.tensor([1j, -1j]).conj())
        self.state = torch.ones(2, dtype=torch.cfloat)
        self.mix = nn.Linear(2, 1, dtype=torch.cdouble).to(torch.cfloat)
        self.first = self.turn[0].item()

    def forward(self):
        self.state = self.state * self.turn
        return self.state


rotor = Rotor()


def test_a_module_holds_them():
    assert rotor.turn.is_conj() and rotor.first == -1j
    assert [rotor().tolist() for _ in range(late(2))] == [[-1j, 1j], [-1, -1]]
    assert rotor.mix(rotor.state).dtype == torch.complex64


def test_random_parts_are_independent():
    torch.manual_seed(0)
    z = torch.empty(20000, dtype=torch.cfloat)
    for draws, mean, variance in [
        (torch.randn_like(z), 0, 1 / 2),
        (torch.rand_like(z), 1 / 2, 1 / 12),
        (z.clone().normal_(3, 2), 3, 2),
        (z.clone().uniform_(-3, 3), 0, 3),
    ]:
        parts = torch.view_as_real(draws)
        assert (parts.mean(0) - mean).abs().max() < 0.06
        assert (parts.T.cov() / variance - torch.eye(2)).abs().max() < 0.05


def test_dtypes():
    assert torch.cdouble.is_complex and not torch.cfloat.is_floating_point
    assert (torch.cfloat.to_real(), torch.double.to_complex()) == (torch.float, torch.cdouble)
    assert torch.finfo(torch.cfloat).eps == 2**-23 and torch.cdouble.itemsize == 16


def main():
    test_views_share_memory()
    test_a_run_time_list_keeps_signs_and_memory()
    test_a_loop_turns_the_signs()
    test_a_loop_grows_one()
    test_a_dispatch_keeps_signs_and_memory()
    test_a_module_holds_them()
    test_random_parts_are_independent()
    test_dtypes()
