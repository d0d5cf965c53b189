"""Writes custom.pt, which calls a custom operator: `scripts/oracle tests/api/make_custom.py`."""

from pathlib import Path

import torch

torch.library.define("my::reverse", "(Tensor x, float factor=1.0) -> Tensor")
# From a string, so that the file names none of this machine's folders.
unit = torch.jit.CompilationUnit("def forward(x):\n    return torch.ops.my.reverse(x, 3.0) + 1\n")
Path(__file__).with_name("custom.pt").write_bytes(unit.forward.save_to_buffer())
