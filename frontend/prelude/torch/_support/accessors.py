"""How a host gets and sets attributes. They compile as methods do, so what it sets is state."""

from collections.abc import Callable
from typing import Any

from _braze import class_of, is_instance, lookup, make_tuple

from torch import Tensor


def getter(root: Any, path: str) -> Callable[[], Any]:
    def get() -> Any:
        owner, name = _place_of(root, path)
        return _copy(getattr(owner, name), path)

    return get


def setter(root: Any, path: str) -> Callable[[Any], None]:
    def set(value: Any) -> None:
        owner, name = _place_of(root, path)
        old = getattr(owner, name)
        _require_data(old, path)
        if _is_parameter(owner, name):
            _fill(old, value, path)
        else:
            setattr(owner, name, _copy(value, path))

    return set


def _place_of(root: Any, path: str) -> tuple[Any, str]:
    *owners, name = path.split(".")
    for owner in owners:
        root = getattr(root, owner)
    return root, name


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
