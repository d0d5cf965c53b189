"""Python's `types`."""

import builtins

BuiltinFunctionType = FunctionType = LambdaType = builtins.function
EllipsisType = builtins._EllipsisType
GenericAlias = builtins._Alias
MethodType = builtins.method
ModuleType = builtins.module
NoneType = builtins.NoneType
UnionType = builtins._Union


class SimpleNamespace:
    def __init__(self, source: Any = (), /, **attributes: Any) -> None:
        for name, value in dict(source, **attributes).items():
            setattr(self, name, value)

    def __repr__(self) -> str:
        title = "namespace" if type(self) is SimpleNamespace else type(self).__name__
        shown = [f"{name}={value!r}" for name, value in vars(self).items()]
        return f"{title}({', '.join(shown)})"

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, SimpleNamespace) and vars(self) == vars(other)
