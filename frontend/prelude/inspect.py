"""Python's `inspect`: signatures, and the kinds of callables. Annotations are not kept."""

import _braze


def isclass(value: Any, /) -> bool:
    return isinstance(value, type)


def isfunction(value: Any, /) -> bool:
    return isinstance(value, function)


def ismethod(value: Any, /) -> bool:
    return isinstance(value, method)


def ismodule(value: Any, /) -> bool:
    return isinstance(value, module)


def unwrap(func: Any) -> Any:
    while isfunction(func) and hasattr(func, "__wrapped__"):
        func = func.__wrapped__
    return func


class Parameter:
    POSITIONAL_ONLY, POSITIONAL_OR_KEYWORD, VAR_POSITIONAL, KEYWORD_ONLY, VAR_KEYWORD = range(5)

    class empty: ...

    def __init__(self, name: str, kind: int, *, default: Any = empty) -> None:
        self.name = name
        self.kind = kind
        self.default = default

    def __getattr__(self, name: str) -> NoReturn:
        _braze.unsupported(f"inspect.Parameter.{name}", "AttributeError")


class Signature:
    empty = Parameter.empty

    def __init__(self, parameters: Iterable[Parameter] = ()) -> None:
        self.parameters = {parameter.name: parameter for parameter in parameters}

    def __getattr__(self, name: str) -> NoReturn:
        _braze.unsupported(f"inspect.Signature.{name}", "AttributeError")


def _parameters(target: Any) -> list[Parameter]:
    target = unwrap(target)
    if isfunction(target):
        return [
            Parameter(name, kind, default=default[0] if default else Parameter.empty)
            for name, kind, default in _braze.parameters_of(target)
        ]
    if not callable(target):
        raise TypeError(f"{target!r} is not a callable object")
    if type(target).__name__ == "partial":
        _braze.unsupported("the signature of a partial function")
    if ismethod(target):
        unbound = target.__func__
    elif isclass(target):
        unbound = target.__new__ if target.__init__ is object.__init__ else target.__init__
        if unbound is object.__new__:
            return []
    else:
        unbound = type(target).__call__
    parameters = _parameters(unbound)
    return parameters if parameters[0].kind == Parameter.VAR_POSITIONAL else parameters[1:]


def signature(obj: Any) -> Signature:
    return Signature(_parameters(obj))
