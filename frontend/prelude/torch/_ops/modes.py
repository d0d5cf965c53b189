"""PyTorch's modes of execution. All is compiled and nothing records gradients, so they are idle."""

from typing import Any


class _GradientMode:
    """A context manager, and a decorator with or without parentheses."""

    _is_inert = True  # Tells the specialiser that a `with` needs no handler.

    def __new__(cls, mode: Any = True) -> Any:
        return mode if callable(mode) else super().__new__(cls)

    def __init__(self, mode: Any = True) -> None:
        pass

    def __call__[F](self, function: F) -> F:
        return function

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: Any) -> None:
        pass


no_grad = enable_grad = inference_mode = set_grad_enabled = _GradientMode


def is_grad_enabled() -> bool:
    return False


def compile(model: Any = None, **options: Any) -> Any:
    return (lambda function: function) if model is None else model
