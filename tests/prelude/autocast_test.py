"""Which calls an `autocast` block covers. Every assertion holds in PyTorch on a CPU too."""

import contextlib

import torch
from torch import bfloat16, float16, float32, nn

layer = nn.Linear(4, 4).requires_grad_(False)


def product_dtype():
    return layer(torch.ones(2, 4)).dtype


def test_blocks_nest():
    with torch.autocast("cpu"):
        assert product_dtype() is bfloat16 and torch.is_autocast_enabled("cpu")
        with torch.amp.autocast("cpu", enabled=False):
            assert product_dtype() is float32 and not torch.is_autocast_enabled("cpu")
        with torch.cpu.amp.autocast(dtype=float16):
            assert product_dtype() is torch.get_autocast_dtype("cpu") is float16
        assert product_dtype() is bfloat16
    assert product_dtype() is float32


def test_a_block_for_an_absent_device_is_ignored():
    with torch.autocast("cuda"), torch.cuda.amp.autocast():
        assert product_dtype() is float32
    with torch.autocast("cpu"), torch.autocast("cuda", enabled=False):
        assert product_dtype() is bfloat16


@torch.autocast("cpu")
def either_product(x):
    if x.sum() > 0:
        return layer(x)
    return layer(-x)


def test_every_return_ends_the_block():
    for sign in 1, -1:
        assert either_product(torch.full((2, 4), sign * 1.0)).dtype is bfloat16
        assert product_dtype() is float32


def test_an_exception_ends_the_block():
    try:
        with torch.autocast("cpu"):
            raise KeyError
    except KeyError:
        assert product_dtype() is float32


@contextlib.contextmanager
def lower_precision():
    with torch.autocast("cpu"):
        yield


def test_other_managers_may_enter_a_block():
    with lower_precision():
        assert product_dtype() is bfloat16
    with contextlib.ExitStack() as stack:
        stack.enter_context(torch.autocast("cpu"))
        assert product_dtype() is bfloat16
    assert product_dtype() is float32


def deep_product(depth):
    return layer(torch.ones(2, 4)) if depth == 0 else deep_product(depth - 1)


def test_a_block_covers_what_is_compiled_later():
    depth = torch.tensor(3).item()
    with torch.autocast("cpu"):
        assert deep_product(depth).dtype is bfloat16
    assert deep_product(depth).dtype is float32


def test_attention_and_cells_are_cast():
    attention, x = nn.MultiheadAttention(4, 2), torch.ones(3, 1, 4)
    with torch.autocast("cpu"):
        assert attention(x, x, x)[0].dtype is bfloat16
        assert nn.RNNCell(4, 4)(x[0]).dtype is bfloat16


def main():
    tests = [test for name, test in globals().items() if name.startswith("test_")]
    for test in tests:
        test()
    return len(tests)
