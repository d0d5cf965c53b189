"""On a GPU, an `autocast` block for "cuda" follows PyTorch's lists for it."""

import torch
import torch.nn.functional as F
from torch import bfloat16, float16, float32


def main():
    x = torch.ones(4, 4)
    with torch.autocast("cuda"):
        assert torch.is_autocast_enabled()
        y = F.linear(x, x, x[0])
        assert y.dtype is y.relu().dtype is x.mv(x[0]).dtype is float16
        for wide in y.exp(), y**2, y.sum(), y.softmax(0), F.layer_norm(y, [4]), y.addcmul(x, y):
            assert wide.dtype is float32
        assert y[0].dot(y[0]).dtype is float16 and y[0].dot(x[0]).dtype is float32
        assert y.sum(dtype=float16).dtype is float16 and y.sum() == 80
        with torch.cuda.amp.autocast(enabled=False):
            assert (x @ x).dtype is float32
        with torch.amp.autocast("cuda", bfloat16):
            assert (x @ y).dtype is bfloat16
