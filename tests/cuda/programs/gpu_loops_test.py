"""A loop that skips launches, and batches its trips, gives what the same work gives outside one."""

import torch


def main():
    xs, w = torch.randn(71, 2, 8), torch.randn(8, 8)
    for _ in range(int(torch.randint(2, 3, ()))):  # Twice, which is known only at run time.
        total = torch.zeros(2, 8)
        for x in xs:
            total = total + (x @ w.softmax(0)).tanh() + w.exp().mean(0)
        expected = (xs @ w.softmax(0)).tanh().sum(0) + len(xs) * w.exp().mean(0)
        assert torch.allclose(total, expected, atol=1e-3)
        w += torch.eye(8)
