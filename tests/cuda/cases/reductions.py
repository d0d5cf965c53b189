"""Reductions that are too long for one block, and so are split."""

import torch


def case_whole():
    x = torch.rand(100003) - 0.4
    return [x.sum(), x.max(), x[:80000].abs().mean(), (x * 100).long().min(), (x > 0.5999).any()]


def case_few_rows():
    x = torch.rand(2, 70000)
    return [x.softmax(1)[:, ::5000] * 1e4, x.var(1)]


def case_columns_and_channels():
    x = torch.rand(3000, 40)
    return [x.sum(0), x.view(20, 2, 1500, 2).repeat(2, 1, 1, 1).mean((0, 2, 3))]


def case_first_extremes():
    x = torch.rand(2, 70001)
    x[0, 69000] = x[0, 31000] = 2
    x[1, 50000] = x[1, 70000] = float("nan")
    return [x.argmax(1), x.min(1), torch.full((70001,), float("-inf")).argmax()]


def case_lengths_that_come_later():
    x = torch.rand(5000)
    chosen = x[x > 0.3]
    return [chosen.sum(), chosen.argmin(), x[x > 2].sum()]
