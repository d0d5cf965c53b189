"""Python's `enum`.

A member of an enum that also derives from int, float or str is an object that passes operators and
methods on to its value.
"""

import operator
from builtins import _lookup

import _braze


class auto: ...


class Enum:
    _is_constant = True  # So the specialiser may take its text ahead, for the runtime to print.
    __members__ = {}

    def __init_subclass__(cls) -> None:
        cls.__new__ = Enum.__new__
        cls.__members__ = {}
        values = []
        for name, value in vars(cls).items():
            if not _is_member(name, value):
                continue
            if isinstance(value, auto):
                value = cls._generate_next_value_(name, 1, len(values), values)
            values.append(value)
            member = _find(cls, value)
            cls.__members__[name] = _make_member(cls, name, value) if member is None else member
            setattr(cls, name, cls.__members__[name])
        if values:
            cls.__init__ = Enum.__init__  # From here on, a call of the class only looks up.
        for base in cls.__bases__:
            if base in (int, float, str):
                _delegate_to_value(cls, base)

    def __new__(cls, value: Any, names: Any = None) -> Any:
        if names is not None:
            if isinstance(names, str):
                names = names.replace(",", " ").split()
            if not isinstance(names, dict):
                names = dict([(name, auto()) if type(name) is str else name for name in names])
            return type(value, (cls,), names)
        member = value if type(value) is cls else _find(cls, value)
        if member is None:
            member = cls._missing_(value)
        if member is None:
            raise ValueError(f"{value!r} is not a valid {cls.__name__}")
        return member

    def __init__(self, *args: Any, **named: Any) -> None:
        pass

    def __class_getitem__(cls, name: str) -> Self:
        return cls.__members__[name]

    def __class_iter__(cls) -> list[Self]:
        return [member for name, member in cls.__members__.items() if member.name == name]

    def __class_len__(cls) -> int:
        return len(cls.__class_iter__())

    def __repr__(self) -> str:
        return f"<{type(self).__name__}.{self.name}: {self.value!r}>"

    def __str__(self) -> str:
        return f"{type(self).__name__}.{self.name}"

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[Any]) -> Any:
        return max(last_values) + 1 if last_values else start

    @classmethod
    def _missing_(cls, value: Any) -> Self | None:
        return None


def _is_member(name: str, value: Any) -> bool:
    if name.startswith("_") and name.endswith("_"):
        return False
    return type(value) is not function and _lookup(type(value), "__get__") is None


def _find(cls: type, value: Any) -> Any:
    for member in cls.__members__.values():
        if member.value == value:
            return member
    return None


def _make_member(cls: type, name: str, value: Any) -> Any:
    member = _braze.allocate(cls)
    member.name = member._name_ = name
    member.value = member._value_ = value
    member.__init__(*(value if type(value) is tuple else (value,)))
    return member


def _operator_on_value(operation: Callable[[Any, Any], Any], reflected: bool) -> Any:
    if reflected:
        return lambda self, other: operation(other, self.value)
    return lambda self, other: operation(self.value, other)


def _method_on_value(target: Callable[..., Any]) -> Callable[..., Any]:
    return lambda self, /, *args, **named: target(self.value, *args, **named)


def _delegate_to_value(cls: type, base: type) -> None:
    methods = {name: vars(Enum)[name] for name in ("__repr__", "__str__", "__format__")}
    methods["_equals_its_value"] = True
    methods["__hash__"] = _method_on_value(hash)
    methods["__bool__"] = _method_on_value(bool)
    methods["__neg__"] = _method_on_value(operator.neg)
    for name, target in vars(base).items():
        if type(target) is function and name not in ("__new__", "__str__"):
            methods[name] = _method_on_value(target)
    for name in ("eq", "ne", "lt", "le", "gt", "ge"):
        methods[f"__{name}__"] = _operator_on_value(getattr(operator, name), False)
    for name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and_", "or_", "xor"):
        for prefix in ("", "r"):
            special = f"__{prefix}{name.rstrip('_')}__"
            methods[special] = _operator_on_value(getattr(operator, name), prefix == "r")
    for name, target in methods.items():
        if name not in vars(cls):
            setattr(cls, name, target)


class IntEnum(int, Enum):
    __str__ = _method_on_value(str)
    __format__ = _method_on_value(format)


class StrEnum(str, Enum):
    __str__ = _method_on_value(str)
    __format__ = _method_on_value(format)

    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[Any]) -> str:
        return name.lower()


def unique(enumeration: type) -> type:
    if len(enumeration) != len(enumeration.__members__):
        raise ValueError(f"duplicate values found in {enumeration.__name__}")
    return enumeration
