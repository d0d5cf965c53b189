"""The Python package, as a program that it compiles sees it: `torch.jit` under another name."""

from typing import Any

import torch.jit


def __getattr__(name: str) -> Any:
    return getattr(torch.jit, name)
