"""`nn.Module`s, whose tables Braze lays out in its own way."""

import functools
from typing import Any

import torch
from torch import nn
from torch.nn.utils import parametrize
from torch.nn.utils.weight_norm import WeightNorm

from braze._errors import UnsupportedError
from braze._live.instances import read_attributes, take_attributes
from braze._live.walk import Walk, missing


@functools.cache
def bookkeeping() -> set[str]:
    """The attributes that each module has for PyTorch's own use."""
    return set(vars(nn.Module())) - {"training"} | {"_compiled_call_impl"}


def roles_in(module: Any) -> dict[str, str]:
    roles = dict.fromkeys(module._parameters, "parameter")
    for name in module._buffers:
        is_saved = name not in module._non_persistent_buffers_set
        roles[name] = "buffer" if is_saved else "non-persistent buffer"
    return roles | dict.fromkeys(module._modules, "submodule")


def eager_form_of(module: Any) -> Any:
    """What `torch.compile` or `braze.script` was given. None if that is gone."""
    if type(module).__name__ == "OptimizedModule" and "_orig_mod" in module._modules:
        return eager_form_of(module._orig_mod)
    return module.as_eager() if hasattr(type(module), "as_eager") else module


def _refuse_global_hooks() -> None:
    hooks = torch.nn.modules.module
    if hooks._global_forward_hooks or hooks._global_forward_pre_hooks:
        raise UnsupportedError(
            "forward hooks that are registered for all modules are not supported"
        )


def describe_module(walk: Walk, module: Any) -> str:
    _refuse_global_hooks()
    eager = eager_form_of(module)
    if eager is None or isinstance(module, torch.jit.ScriptModule):
        return missing("a module that has no Python source is not supported inside another")
    if eager is not module:
        return walk.ref(eager)
    cls = parametrize.type_before_parametrizations(module)
    key = walk.make(module, f"instance({walk.ref(cls)})", is_registered=True)
    walk.modules.add(key)
    walk.tables.add_original(key, module)
    walk.line("attributes", key, f"start_module({key}, {roles_in(module)!r})")
    for name, member in {**module._parameters, **module._buffers, **module._modules}.items():
        walk.put("attributes", key, name, member)

    attributes = {n: v for n, v in read_attributes(module).items() if n not in bookkeeping()}
    if isinstance(module, nn.RNNBase):
        # Braze finds the weights by their names.
        attributes = {
            n: v for n, v in attributes.items() if n not in ("_flat_weights", "_flat_weight_refs")
        }
    if isinstance(module, parametrize.ParametrizationList):
        attributes["names"] = [*module._parameters, *module._buffers]
    for name in module.parametrizations if parametrize.is_parametrized(module) else ():
        walk.line("contents", f"{key}.{name}", f"derive({key}, {name!r}, parametrized({name!r}))")
    _take_hooks(walk, key, module, attributes)
    take_attributes(walk, key, module, attributes)
    return key


def _take_hooks(walk: Walk, key: str, module: Any, attributes: dict[str, Any]) -> None:
    for table in ("_forward_pre_hooks", "_forward_hooks"):
        for number, hook in getattr(module, table).items():
            # A hook that computes a weight in each call becomes that weight's formula, which folds.
            name, formula = _weight_of(hook)
            attributes.pop(name, None)
            if formula is not None:
                walk.call("contents", f"{key}.{name}", f"derive({key}, {name!r}, ", formula)
                continue
            walk.has_hooks = True
            with_kwargs = number in getattr(module, f"{table}_with_kwargs")
            walk.call(
                "contents", f"{key} {number}", f"add_hook({key}, {table!r}, ", hook, with_kwargs
            )


def _weight_of(hook: Any) -> tuple[str, Any]:
    homes = {cls.__module__ for cls in type(hook).__mro__}
    if isinstance(hook, WeightNorm):
        return hook.name, hook.compute_weight
    if "torch.nn.utils.prune" in homes:
        return hook._tensor_name, hook.apply_mask
    return "", None
