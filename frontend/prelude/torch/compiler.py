"""`torch.compiler`. A program means what it does in eager PyTorch, where no graph is captured."""

from typing import Any


def is_compiling() -> bool:
    return False


is_dynamo_compiling = is_exporting = is_compiling


def disable(fn: Any = None, recursive: bool = True, *, reason: str | None = None) -> Any:
    return disable if fn is None else fn


allow_in_graph = assume_constant_result = disable
