"""Python's `copy`."""

from builtins import _is_scalar, _lookup

import _braze
import torch


def _is_shared(value: Any) -> bool:
    """Whether the value is its own copy."""
    if _is_scalar(value) or value is Ellipsis or value is NotImplemented:
        return True
    if isinstance(value, (type, function, module, range, slice, property)):
        return True
    return isinstance(value, torch.dtype)


def _fill(duplicate: Any, original: Any, convert: Callable[[Any], Any]) -> Any:
    """Gives an empty object the original's items and attributes, each through `convert`."""
    if isinstance(original, list):
        for item in list.copy(original):
            _braze.append(duplicate, convert(item))
    elif isinstance(original, dict):
        for key, item in dict.items(original):
            _braze.set_item(duplicate, convert(key), convert(item))
    if type(original) is not list and type(original) is not dict:
        for name, attribute in vars(original).items():
            _braze.set_attribute(duplicate, name, convert(attribute))
    return duplicate


def copy[T](x: T) -> T:
    if _is_shared(x) or isinstance(x, (tuple, method)):
        return x
    if _lookup(type(x), "__copy__"):
        return x.__copy__()
    if isinstance(x, set):
        return x.copy()
    empty = (
        _braze.with_class(x, type(x)) if isinstance(x, torch.Tensor) else _braze.allocate(type(x))
    )
    return _fill(empty, x, lambda part: part)


def deepcopy[T](x: T, memo: dict[int, Any] | None = None) -> T:
    if _is_shared(x):
        return x
    memo = {} if memo is None else memo
    if isinstance(x, tuple):
        return _braze.make_tuple(type(x), [deepcopy(item, memo) for item in x])
    if isinstance(x, method):
        return method(x.__func__, deepcopy(x.__self__, memo))
    if id(x) in memo:
        return memo[id(x)]
    memo.setdefault(id(memo), []).append(x)  # Kept alive, so that no other object takes its id.
    if _lookup(type(x), "__deepcopy__"):
        memo[id(x)] = x.__deepcopy__(memo)
        return memo[id(x)]
    if isinstance(x, torch.Tensor):
        memo[id(x)] = _braze.with_class(x.clone(), type(x))
    else:
        memo[id(x)] = _braze.allocate(type(x))
    return _fill(memo[id(x)], x, lambda part: deepcopy(part, memo))
