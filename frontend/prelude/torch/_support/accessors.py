"""How a host gets and sets attributes. They compile as methods do, so what it sets is state.

In a path, "#2" is the third item of a list, a tuple or a dict. At the end, "[:]" stands for the
contents of a list, a dict or a tensor, and "?" for an attribute that need not exist yet.
"""

from collections.abc import Callable
from typing import Any

from _braze import attributes_of, class_of, is_instance, known, lookup, make_tuple

from torch import Tensor

_CONTENTS = "[:]"


def to_get(root: Any, path: str) -> Callable[[], Any]:
    def get() -> Any:
        return _copy(_at(root, path.removesuffix(_CONTENTS).removesuffix("?")), path)

    return get


def to_set(root: Any, path: str) -> Callable[[Any], None]:
    def set(value: Any) -> None:
        if path.endswith(_CONTENTS):
            return _refill(_at(root, path.removesuffix(_CONTENTS)), _copy(value, path), path)
        owners, _, name = path.rpartition(".")
        owner = _at(root, owners)
        if name.endswith("?"):
            return setattr(owner, name[:-1], _copy(value, path))
        old = getattr(owner, name)
        _require_data(old, path)
        if _is_parameter(owner, name):
            _fill(old, value, path)
        else:
            setattr(owner, name, _copy(value, path))

    return set


def to_list(root: Any, path: str) -> Callable[[], Any]:
    def list_members() -> tuple[str, dict[str, str]]:
        """What lies there: "module", "method", "data" or "nothing". And a module's members."""
        owners, _, name = path.rpartition(".")
        if path and not hasattr(_at(root, owners), name):
            return "nothing", {}
        found = _at(root, path)
        if _is_module(found):
            return "module", _roles_in(found)
        return "method" if callable(found) else "data", {}

    return list_members


def _at(root: Any, path: str) -> Any:
    for step in path.split("."):
        if step.startswith("#"):
            root = list(root.values() if is_instance(root, dict) else root)[int(step[1:])]
        elif step:
            root = getattr(root, step)
    return root


def _is_module(value: Any) -> bool:
    kind = class_of(value)
    return lookup(kind, "_roles") is not None or lookup(kind, "__parameters__") is not None


def _roles_in(module: Any) -> dict[str, str]:
    if lookup(class_of(module), "_roles") is not None:
        roles = module._roles
    else:
        members = attributes_of(module)
        roles = {name: "submodule" for name in members if _is_module(members[name])}
        roles |= dict.fromkeys(module.__parameters__, "parameter")
        roles |= dict.fromkeys(module.__buffers__, "buffer")
    return {name: role for name, role in roles.items() if not known(getattr(module, name) is None)}


def _require_data(value: Any, path: str) -> None:
    kind = class_of(value)
    if callable(value) or lookup(kind, "__parameters__") is not None:
        raise TypeError(f"'{path}' is a '{kind.__name__}', not data")


def _is_parameter(owner: Any, name: str) -> bool:
    if lookup(class_of(owner), "_roles") is not None:
        return owner._roles.get(name) == "parameter"
    return name in (lookup(class_of(owner), "__parameters__") or ())


def _fill(parameter: Tensor | None, value: Any, path: str) -> None:
    """In place, as `load_state_dict` does, so that tied weights stay tied."""
    if parameter is None:
        raise TypeError(f"the parameter '{path}' is None, so it cannot be filled")
    if not is_instance(value, Tensor):
        raise TypeError(f"the parameter '{path}' takes a tensor, not '{class_of(value).__name__}'")
    if value.shape != parameter.shape:
        raise ValueError(
            f"the parameter '{path}' has the sizes {list(parameter.shape)}, not {list(value.shape)}"
        )
    parameter.detach().copy_(value)


def _refill(target: Any, contents: Any, path: str) -> None:
    if is_instance(target, Tensor):
        _fill(target, contents, path.removesuffix(_CONTENTS))
    elif is_instance(target, list):
        target[:] = contents
    else:
        target.clear()
        target.update(contents)


def _copy(value: Any, path: str) -> Any:
    """So that neither side sees what the other writes later."""
    if is_instance(value, Tensor):
        return value.clone()
    if is_instance(value, tuple):
        return make_tuple(class_of(value), [_copy(item, path) for item in value])
    if is_instance(value, list):
        return [_copy(item, path) for item in value]
    if is_instance(value, dict):
        return {key: _copy(item, path) for key, item in value.items()}
    _require_data(value, path)
    return value
