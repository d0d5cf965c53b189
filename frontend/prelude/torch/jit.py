"""`torch.jit`. Everything is compiled, so the decorators leave their targets as they are."""

import builtins
from typing import Any, Final, Generic

import _braze


def __getattr__(name: str) -> Any:
    if name == "ScriptModule":  # Loads torch.nn, which a program of functions does without.
        return _braze.import_module("torch.nn").Module
    _braze.unsupported(f"torch.jit.{name}", "AttributeError")


def _unchanged[T](target: T, /, *args: Any, **options: Any) -> T:
    return target


script = script_method = script_if_tracing = _script_if_tracing = trace = _unchanged
export = unused = interface = freeze = optimize_for_inference = _unchanged
_overload = _overload_method = _unchanged


def ignore(drop: Any = False, **options: Any) -> Any:
    """Serves as `@ignore` and as `@ignore(drop=True)`."""
    return _unchanged if type(drop) is bool else drop


def is_scripting() -> bool:
    return True


def is_tracing() -> bool:
    return False


def annotate[T](the_type: Any, the_value: T) -> T:
    return the_value


def Attribute[T](value: T, type: Any) -> T:
    return value


def isinstance(obj: Any, target_type: Any) -> bool:
    """Looks inside containers too, as for `List[int]`."""
    form = type(target_type)
    if target_type is Any:
        return True
    if target_type is None:
        return obj is None
    if form is tuple or form is builtins._Union:
        options = target_type if form is tuple else target_type.__args__
        return any([isinstance(obj, option) for option in options])
    if form is not builtins._Alias:
        return builtins.isinstance(obj, target_type)
    if not builtins.isinstance(obj, target_type.__origin__):
        return False
    return not target_type.__args__ or _holds(obj, target_type.__args__)


def _holds(container: Any, kinds: tuple[Any, ...]) -> bool:
    if builtins.isinstance(container, dict):
        return _holds(container.keys(), kinds[:1]) and _holds(container.values(), kinds[1:])
    if builtins.isinstance(container, tuple) and kinds[-1] is not Ellipsis:
        return len(container) == len(kinds) and all(map(isinstance, container, kinds))
    return all([isinstance(item, kinds[0]) for item in container])


class Future(Generic):
    """Always finished: `fork` calls its function at once."""

    def __init__(self, result: Any) -> None:
        self._result = result

    def done(self) -> bool:
        return True

    def wait(self) -> Any:
        return self._result

    value = wait


def fork(func: Any, *args: Any, **kwargs: Any) -> Future:
    return Future(func(*args, **kwargs))


def wait(future: Future) -> Any:
    return future.wait()


_fork, _wait = fork, wait
