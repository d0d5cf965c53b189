"""Python's `typing`. A type keeps its arguments only where programs commonly read them."""

import collections
from builtins import _Alias, _Annotation, _Union
from collections.abc import (
    Callable,
    Collection,
    Container,
    Generator,
    Hashable,
    Iterable,
    Iterator,
    Mapping,
    MutableMapping,
    MutableSequence,
    MutableSet,
    Sequence,
    Sized,
)

import _braze

TYPE_CHECKING = False


class _Inert(_Annotation):
    """A form that only a type checker reads."""

    def __getitem__(self, key: Any) -> Self:
        return self


class _Optional:
    def __getitem__(self, key: Any) -> _Union:
        return _Union((key, None))


class _UnionForm:
    def __getitem__(self, key: Any) -> _Union:
        return _Union(key if type(key) is tuple else (key,))


Any = _Inert()
Annotated = ClassVar = Concatenate = Final = LiteralString = Never = NoReturn = _Inert()
NotRequired = Required = Self = TypeAlias = TypeGuard = TypeIs = Unpack = Final
AbstractSet = AnyStr = BinaryIO = ContextManager = DefaultDict = Deque = IO = TextIO = Final
Literal = _Alias(Final, ())
Optional = _Optional()
Union = _UnionForm()

Dict = _Alias(dict, ())
FrozenSet = _Alias(frozenset, ())
List = _Alias(list, ())
OrderedDict = _Alias(collections.OrderedDict, ())
Set = _Alias(set, ())
Tuple = _Alias(tuple, ())
Type = _Alias(type, ())
Text = str


class TypeVar(_Annotation):
    def __init__(self, name: str, *constraints: Any, **options: Any) -> None:
        self.__name__ = name


ParamSpec = TypeVar


class Generic:
    def __class_getitem__(cls, key: Any) -> type:
        return cls


class Protocol(Generic): ...


class TypedDict:
    def __new__(cls, /, *args: Any, **named: Any) -> Any:
        return type(args[0], (cls,), {}) if cls is TypedDict else dict(*args, **named)


class NamedTuple(collections._NamedTuple):
    def __new__(cls, /, *args: Any, **named: Any) -> Any:
        if cls is not NamedTuple:
            return collections._NamedTuple.__new__(cls, *args, **named)
        typename, fields = args
        return collections.namedtuple(typename, [name for name, _ in fields])

    def __init_subclass__(cls) -> None:
        if NamedTuple not in cls.__bases__:
            return
        own = vars(cls)
        fields = list(own.get("__annotations__", ()))
        defaults = {name: own[name] for name in fields if name in own}
        for name, value in collections._field_attributes(fields, defaults).items():
            setattr(cls, name, value)


def _unchanged[T](value: T, /) -> T:
    return value


final = no_type_check = overload = override = runtime_checkable = _unchanged


def cast[T](typ: Any, val: T) -> T:
    return val


def get_args(tp: Any) -> tuple[Any, ...]:
    if type(tp) is _Inert and tp is not Any:
        _braze.unsupported("the arguments of this type")
    return tp.__args__ if isinstance(tp, (_Alias, _Union)) else ()


def NewType(name: str, tp: Any) -> Callable[[Any], Any]:
    return _unchanged


def assert_never(value: Any, /) -> NoReturn:
    raise AssertionError(f"Expected code to be unreachable, but got: {value!r}")
