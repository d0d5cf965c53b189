"""`load_state_dict`. Modules override `_load_from_state_dict` to accept older checkpoints."""

from typing import NamedTuple

from _braze import set_view, sizes_of, store

from torch import Tensor
from torch.nn._checkpoint import describe_mismatch, raise_if_any
from torch.nn.modules.module import MODULE, Module


class IncompatibleKeys(NamedTuple):
    missing_keys: list[str]
    unexpected_keys: list[str]

    def __repr__(self) -> str:
        if not self.missing_keys and not self.unexpected_keys:
            return "<All keys matched successfully>"
        return (
            f"_IncompatibleKeys(missing_keys={self.missing_keys}, "
            f"unexpected_keys={self.unexpected_keys})"
        )


def load_tree(
    root: Module, state: dict[str, Tensor], strict: bool, assign: bool
) -> IncompatibleKeys:
    missing: list[str] = []
    unexpected: list[str] = []
    misshapen: list[str] = []

    def load(module: Module, tensors: dict[str, Tensor], prefix: str) -> None:
        metadata = {"assign_to_params_buffers": assign}
        module._load_from_state_dict(
            tensors, prefix, metadata, True, missing, unexpected, misshapen
        )
        for name, child in module._members_as(MODULE):
            path = f"{prefix}{name}."
            load(child, {key: x for key, x in tensors.items() if key.startswith(path)}, path)

    load(root, dict(state), "")
    if strict:
        raise_if_any([repr(key) for key in missing], [repr(key) for key in unexpected], misshapen)
    raise_if_any([], [], misshapen)
    return IncompatibleKeys(missing, unexpected)


def load_own(
    module: Module,
    state: dict[str, Tensor],
    prefix: str,
    assign: bool,
    missing: list[str],
    unexpected: list[str],
    misshapen: list[str],
) -> None:
    """Loads the module's own tensors, and leaves its children's to them."""
    own = {prefix + name: tensor for name, tensor in module._own_state()}
    for key, target in own.items():
        if key not in state:
            if not key.endswith("num_batches_tracked"):
                missing.append(key)
        elif sizes_of(state[key]) != sizes_of(target):
            misshapen.append(describe_mismatch(key, state[key], target))
        else:
            (set_view if assign else store)(target, state[key])
    for key in state:
        child, dot, _ = key[len(prefix) :].partition(".")
        if key not in own and not (dot and module._roles.get(child) == MODULE):
            unexpected.append(key)
