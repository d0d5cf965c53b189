"""Writes through indices that repeat: the last one wins, or all add up."""

import torch


def case_rows():
    index, rows = torch.randint(-9, 9, (150,)), torch.rand(150, 12)
    put = torch.zeros(9, 12)
    put[index] = rows
    return [put, torch.ones(9, 12).index_put_((index,), rows, accumulate=True)]


def case_along_a_dimension():
    index, source = torch.randint(7, (5, 40)), torch.rand(5, 40)
    target = torch.zeros(5, 7)
    return [
        target.scatter(1, index, source),
        target.scatter(1, index[:, :3], 1.0),
        target.scatter_add(1, index, source),
        target.half().scatter_add(1, index, source.half()),
    ]


def case_through_a_mask():
    x = torch.rand(1500)
    mask = x > 0.2
    x[mask] = x[mask] * 2
    return x[::50]
