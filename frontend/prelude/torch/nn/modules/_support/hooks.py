"""Functions that run before and after a module's `forward`."""

from collections.abc import Callable
from typing import Any, Self

from torch.nn.modules.module import Module


class RemovableHandle:
    """A hook's key in its table, which it enters when it is made."""

    def __init__(
        self,
        table: dict["RemovableHandle", Callable[..., Any]],
        hook: Callable[..., Any],
        prepend: bool,
        with_kwargs: bool,
    ) -> None:
        self.table = table
        self.with_kwargs = with_kwargs
        later = list(table) if prepend else []
        table[self] = hook
        for handle in later:
            table[handle] = table.pop(handle)

    def remove(self) -> None:
        self.table.pop(self, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: Any) -> None:
        self.remove()


def call_with_hooks(module: Module, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    for handle, hook in list(module._forward_pre_hooks.items()):
        changed = hook(module, args, kwargs) if handle.with_kwargs else hook(module, args)
        if changed is None:
            continue
        if handle.with_kwargs:
            args, kwargs = changed
        else:
            args = changed if isinstance(changed, tuple) else (changed,)
    result = module.forward(*args, **kwargs)
    for handle, hook in list(module._forward_hooks.items()):
        inputs = (args, kwargs) if handle.with_kwargs else (args,)
        changed = hook(module, *inputs, result)
        if changed is not None:
            result = changed
    return result
