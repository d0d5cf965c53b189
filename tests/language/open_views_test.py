"""`view` of a tensor whose strides are known only at run time."""

import torch


def viewed(x, shape):
    try:
        return x.view(shape)
    except RuntimeError:
        return None


def main():
    base, is_true = torch.arange(48.0).view(2, 4, 6), torch.rand(()).item() < 2
    refused = 0
    for x in (
        base[:, :, ::2],
        base.transpose(0, 1)[1:3],
        base[:, :1],
        base[0, :, :3].expand(2, 4, 3),
    ):
        open_x = x if is_true else x.contiguous()
        a, b, c = x.shape
        for shape in (a * b, c), (a, b * c), (1, a, b, 1, c, 1), (-1,), (a, b, c // 3, 3):
            if (expected := viewed(x, shape)) is None:
                refused += 1
            else:
                got = open_x.view(shape)
                assert got.stride() == expected.stride() and torch.equal(got, expected)
    assert refused == 7
