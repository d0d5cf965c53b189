"""Fills a module's parameters and buffers from tensors named as in its `state_dict`."""

from _braze import adopt, offset_of, same_storage, sizes_of, store, strides_of

from torch import Tensor
from torch.nn.modules.module import Module
from torch.nn.parameter import Parameter

_MOST_NAMES_LISTED = 4


def load_weights(module: Module, tensors: dict[str, Tensor]) -> None:
    """What `--weights` does. The module may keep the memory of `tensors`."""
    if not isinstance(module, Module):
        raise RuntimeError(f"weights need a module to go into, not a {type(module).__name__}")
    targets = module.state_dict(keep_vars=True)
    parameters = [name for name, target in targets.items() if isinstance(target, Parameter)]
    fill_tensors(targets, tensors, parameters)


def fill_tensors(
    targets: dict[str, Tensor], tensors: dict[str, Tensor], parameters: list[str]
) -> None:
    is_parameter = dict.fromkeys(parameters)
    misshapen = [
        describe_mismatch(name, tensors[name], target)
        for name, target in targets.items()
        if name in tensors and sizes_of(tensors[name]) != sizes_of(target)
    ]
    extra = [repr(name) for name in tensors if name not in targets]
    raise_if_any([repr(name) for name in _missing(targets, tensors)], extra, misshapen)
    for name, tensor in tensors.items():
        fill = adopt if name in is_parameter else store
        fill(targets[name], tensor)


def describe_mismatch(name: str, given: Tensor, target: Tensor) -> str:
    return f"'{name}' (given {list(sizes_of(given))}, expected {list(sizes_of(target))})"


def raise_if_any(missing: list[str], extra: list[str], misshapen: list[str]) -> None:
    kinds = (("missing", missing), ("unexpected", extra), ("size mismatch for", misshapen))
    faults = [f"{kind} {_briefly(names)}" for kind, names in kinds if names]
    if faults:
        raise RuntimeError("the weights do not fit the module: " + "; ".join(faults))


def _missing(targets: dict[str, Tensor], tensors: dict[str, Tensor]) -> list[str]:
    filled = [target for name, target in targets.items() if name in tensors]
    return [
        name
        for name, target in targets.items()
        if name not in tensors
        and not name.endswith("num_batches_tracked")
        and not any(_are_tied(target, other) for other in filled)
    ]


def _are_tied(a: Tensor, b: Tensor) -> bool:
    return (
        same_storage(a, b)
        and offset_of(a) == offset_of(b)
        and sizes_of(a) == sizes_of(b)
        and strides_of(a) == strides_of(b)
    )


def _briefly(names: list[str]) -> str:
    rest = len(names) - _MOST_NAMES_LISTED
    return ", ".join(names[:_MOST_NAMES_LISTED]) + (f" and {rest} more" if rest > 0 else "")
