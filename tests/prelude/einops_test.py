"""`einops`. Every assertion holds with the package of that name too."""

import torch
from einops import EinopsError, einsum, pack, parse_shape, rearrange, reduce, repeat, unpack
from einops.layers.torch import Rearrange, Reduce


def numbers(*sizes):
    return torch.arange(float(torch.Size(sizes).numel())).view(sizes)


def test_patterns_mean_their_reshapes():
    x = numbers(2, 6, 4)
    for got, expected in [
        (rearrange(x, "b (h d) n -> b h n d", h=2), x.view(2, 2, 3, 4).transpose(2, 3)),
        (rearrange(x, "b ... -> (...) 1 b ()"), x.view(2, 24).t()[:, None, :, None]),
        (rearrange(x, "... a b c -> ... c (b a)"), x.permute(2, 1, 0).flatten(1)),
        (rearrange([x, x + 1], "k b c n -> b (k c) n"), torch.cat([x, x + 1], 1)),
        (repeat(x, "b c n -> b (c 2) (r n)", r=3), x.repeat_interleave(2, 1).repeat(1, 1, 3)),
        (reduce(x, "b (c 2) n -> n c", "max"), x.view(2, 3, 2, 4).amax((0, 2)).t()),
        (reduce(x, "b ... -> b 1", "mean"), x.mean((1, 2))[:, None]),
        (reduce(x, "b c n -> c n", "prod"), x[0] * x[1]),
        (einsum(x, x, "... row k, ... col k -> ... row col"), x @ x.mT),
        (Rearrange("b c (n p) -> b n (p c)", p=2)(x), x.mT.reshape(2, 2, 12)),
        (Reduce("b c n -> b", "sum")(x), x.sum((1, 2))),
    ]:
        assert torch.equal(got, expected)


def test_unpacking_undoes_packing():
    parts = [numbers(2, 3), numbers(2, 4, 3), numbers(2, 2, 2, 3)]
    packed, shapes = pack(parts, "b * d")
    assert parse_shape(packed, "_ n d") == {"n": 9, "d": 3}
    assert all(map(torch.equal, unpack(packed, shapes, "b * d"), parts))
    assert unpack(packed, [[1], [-1, 2]], "b * d")[1].shape == (2, 4, 2, 3)


def test_a_pattern_that_does_not_fit_is_an_error():
    patterns = ["a -> a", "a b -> a", "a b -> a b c", "a a -> a", "(a c) b -> a b c", "a (b -> a b"]
    rejected = 0
    for pattern in patterns:
        try:
            rearrange(numbers(2, 3), pattern)
        except EinopsError:
            rejected += 1
    assert rejected == len(patterns)


def main():
    test_patterns_mean_their_reshapes()
    test_unpacking_undoes_packing()
    test_a_pattern_that_does_not_fit_is_an_error()
