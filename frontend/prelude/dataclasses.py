"""Python's `dataclasses`. The methods that Python writes as text are plain functions here."""

import _braze

MISSING = object()
KW_ONLY = object()


class InitVar:
    def __class_getitem__(cls, key: Any) -> type:
        return cls


class FrozenInstanceError(AttributeError): ...


class Field:
    def __init__(
        self,
        *,
        default: Any = MISSING,
        default_factory: Any = MISSING,
        init: bool = True,
        repr: bool = True,
        hash: bool | None = None,
        compare: bool = True,
        metadata: dict[Any, Any] | None = None,
        kw_only: Any = MISSING,
    ) -> None:
        if default is not MISSING and default_factory is not MISSING:
            raise ValueError("cannot specify both default and default_factory")
        self.name = self.type = None
        self.default = default
        self.default_factory = default_factory
        self.init = init
        self.repr = repr
        self.hash = hash
        self.compare = compare
        self.metadata = metadata or {}
        self.kw_only = kw_only
        self._init_only = False


field = Field


def dataclass(cls: type | None = None, /, **options: bool) -> Any:
    if cls is None:
        return lambda cls: _make_dataclass(cls, **options)
    return _make_dataclass(cls, **options)


def _make_dataclass(
    cls: type,
    *,
    init: bool = True,
    repr: bool = True,
    eq: bool = True,
    order: bool = False,
    unsafe_hash: bool = False,
    frozen: bool = False,
    match_args: bool = True,
    kw_only: bool = False,
    slots: bool = False,
    weakref_slot: bool = False,
) -> type:
    declared = {}
    for ancestor in reversed(cls.__mro__):
        declared.update(vars(ancestor).get("__dataclass_fields__", {}))
    declared.update(_own_fields(cls, kw_only))
    cls.__dataclass_fields__ = declared

    positional = tuple([f.name for f in declared.values() if f.init and not f.kw_only])
    members = {}
    if init:
        members["__init__"] = _initialiser(cls, positional, frozen)
    if match_args:
        members["__match_args__"] = positional
    if repr:
        members["__repr__"] = _represent
    if eq:
        members["__eq__"] = _comparison(lambda a, b: a == b)
    if eq or unsafe_hash:
        members["__hash__"] = _hash if frozen or unsafe_hash else None
    if order:
        members["__lt__"] = _comparison(lambda a, b: a < b)
        members["__le__"] = _comparison(lambda a, b: a <= b)
        members["__gt__"] = _comparison(lambda a, b: a > b)
        members["__ge__"] = _comparison(lambda a, b: a >= b)
    if frozen:
        members["__setattr__"] = members["__delattr__"] = _refuse_change
    for name, member in members.items():
        if name not in vars(cls):
            setattr(cls, name, member)
    return cls


def _own_fields(cls: type, kw_only: bool) -> dict[str, Field]:
    """Reads the annotations, and leaves plain defaults as the class's attributes."""
    own = {}
    for name, annotation in vars(cls).get("__annotations__", {}).items():
        form = annotation.strip("'\"").partition("[")[0].rpartition(".")[2]
        kw_only = kw_only or form == "KW_ONLY"
        if form in ("ClassVar", "KW_ONLY"):
            continue
        f = getattr(cls, name, MISSING)
        if not isinstance(f, Field):
            f = Field(default=f)
        elif f.default is MISSING:
            delattr(cls, name)
        else:
            setattr(cls, name, f.default)
        if isinstance(f.default, (list, dict, set)):
            raise ValueError(
                f"mutable default for field {name} is not allowed: use default_factory"
            )
        f.name, f.type = name, annotation
        f._init_only = form == "InitVar"
        if f.kw_only is MISSING:
            f.kw_only = kw_only
        own[name] = f
    return own


def _initialiser(cls: type, positional: tuple[str, ...], frozen: bool) -> Callable[..., None]:
    assign = _braze.set_attribute if frozen else setattr
    declared = cls.__dataclass_fields__

    def __init__(self: Any, /, *args: Any, **named: Any) -> None:
        given = _bind(cls, positional, args, named)
        init_only = []
        for name, f in declared.items():
            value = given[name] if name in given else _default_of(f)
            if value is MISSING:
                if f.init:
                    raise TypeError(f"{cls.__name__}() missing required argument: '{name}'")
            elif f._init_only:
                init_only.append(value)
            else:
                assign(self, name, value)
        if hasattr(cls, "__post_init__"):
            self.__post_init__(*init_only)

    return __init__


def _bind(
    cls: type, positional: tuple[str, ...], args: tuple[Any, ...], named: dict[str, Any]
) -> dict[str, Any]:
    title = f"{cls.__name__}()"
    if len(args) > len(positional):
        raise TypeError(f"{title} takes {len(positional)} arguments but {len(args)} were given")
    given = dict(zip(positional, args))
    for name in named:
        if name in given:
            raise TypeError(f"{title} got multiple values for argument '{name}'")
        if name not in cls.__dataclass_fields__ or not cls.__dataclass_fields__[name].init:
            raise TypeError(f"{title} got an unexpected keyword argument '{name}'")
    return given | named


def _default_of(f: Field) -> Any:
    return f.default if f.default_factory is MISSING else f.default_factory()


def _compared(self: Any) -> tuple[Any, ...]:
    return tuple([getattr(self, f.name) for f in fields(self) if f.compare])


def _comparison(compare: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    def special(self: Any, other: Any) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        return compare(_compared(self), _compared(other))

    return special


def _hash(self: Any) -> int:
    return hash(_compared(self))


def _represent(self: Any) -> str:
    shown = [f"{f.name}={getattr(self, f.name)!r}" for f in fields(self) if f.repr]
    return f"{type(self).__qualname__}({', '.join(shown)})"


def _refuse_change(self: Any, name: str, value: Any = None) -> NoReturn:
    raise FrozenInstanceError(f"cannot assign to field '{name}'")


def is_dataclass(obj: Any) -> bool:
    return hasattr(obj if isinstance(obj, type) else type(obj), "__dataclass_fields__")


def fields(class_or_instance: Any) -> tuple[Field, ...]:
    if not is_dataclass(class_or_instance):
        raise TypeError("must be called with a dataclass type or instance")
    return tuple([f for f in class_or_instance.__dataclass_fields__.values() if not f._init_only])


def replace[T](obj: T, /, **changes: Any) -> T:
    kept = {f.name: getattr(obj, f.name) for f in fields(obj) if f.init}
    return type(obj)(**(kept | changes))


def asdict(obj: Any, *, dict_factory: Callable[..., Any] = dict) -> Any:
    return _plain_record(obj, dict_factory)


def astuple(obj: Any, *, tuple_factory: Callable[..., Any] = tuple) -> Any:
    return _plain_record(obj, lambda pairs: tuple_factory([value for _, value in pairs]))


def _plain_record(obj: Any, make: Callable[..., Any]) -> Any:
    return make([(f.name, _plain(getattr(obj, f.name), make)) for f in fields(obj)])


def _plain(value: Any, make: Callable[..., Any]) -> Any:
    """A deep copy, in which `make` builds each dataclass from its (name, value) pairs."""
    from copy import deepcopy

    if is_dataclass(type(value)):
        return _plain_record(value, make)
    if isinstance(value, tuple):
        return _braze.make_tuple(type(value), [_plain(item, make) for item in value])
    if type(value) is list:
        return [_plain(item, make) for item in value]
    if type(value) is dict:
        return {key: _plain(item, make) for key, item in value.items()}
    return deepcopy(value)
