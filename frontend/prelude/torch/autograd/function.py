"""Custom functions, of which only `forward` ever runs."""

from typing import Any


class FunctionCtx:
    def __init__(self, argument_count: int) -> None:
        self.needs_input_grad = (False,) * argument_count

    def _for_backward(self, *args: Any) -> None:
        pass

    save_for_backward = save_for_forward = set_materialize_grads = _for_backward
    mark_dirty = mark_non_differentiable = _for_backward


class Function:
    # Where a subclass has one, its `forward` takes no context.
    setup_context = None

    @classmethod
    def apply(cls, *args: Any, **kwargs: Any) -> Any:
        if cls.setup_context is not None:
            return cls.forward(*args, **kwargs)
        return cls.forward(FunctionCtx(len(args)), *args, **kwargs)


def once_differentiable[F](backward: F) -> F:
    return backward
