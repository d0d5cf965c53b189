"""`object`, `type`, the classes of the specialiser's own values, and the descriptors."""

import _braze


class object:
    # Class methods with which a class claims more than its heirs, as abstract classes do.
    __class_instancecheck__ = None
    __class_subclasscheck__ = None

    __getattribute__ = _braze.plain_attribute
    __setattr__ = _braze.set_attribute
    __delattr__ = _braze.delete_attribute
    __hash__ = _braze.identity_of

    def __new__(cls, /, *args: Any, **kwargs: Any) -> Any:
        return _braze.allocate(cls)

    def __init__(self, /, *args: Any, **kwargs: Any) -> None:
        if (args or kwargs) and _braze.class_of(self).__new__ is object.__new__:
            raise TypeError(f"{_type_name(self)}() takes no arguments")

    def __init_subclass__(cls) -> None:
        pass

    def __repr__(self) -> str:
        return f"<{_type_name(self)} object>"

    def __str__(self) -> str:
        return repr(self)

    def __format__(self, spec: str) -> str:
        if spec:
            raise TypeError(f"unsupported format string passed to {_type_name(self)}.__format__")
        return str(self)


class type:
    def __new__(cls, *args: Any) -> type:
        if _braze.length(args) == 1:
            return _braze.class_of(_braze.get_item(args, 0))
        if _braze.length(args) != 3:
            raise TypeError("type() takes 1 or 3 arguments")
        name, bases, namespace = args
        return _braze.make_class(name, bases or (object,), dict(namespace))

    def __repr__(self) -> str:
        if self.__module__.partition(".")[0] == "builtins":
            return f"<class '{self.__name__}'>"
        return f"<class '{self.__module__}.{self.__qualname__}'>"

    def __bool__(self) -> bool:
        return True

    def __getitem__(self, key: Any) -> Any:
        if self is type:
            return _Alias(type, key)
        if _lookup(self, "__class_getitem__") is None:
            raise TypeError(f"type '{self.__name__}' is not subscriptable")
        return self.__class_getitem__(key)

    def __iter__(self) -> list[Any]:
        if _lookup(self, "__class_iter__") is None:
            raise TypeError("'type' object is not iterable")
        return self.__class_iter__()

    def __len__(self) -> int:
        if _lookup(self, "__class_len__") is None:
            raise TypeError("object of type 'type' has no len()")
        return self.__class_len__()

    def __contains__(self, value: Any) -> bool:
        return value in list(self)

    def __or__(self, other: Any) -> Any:
        return _Union((self, other))

    def __ror__(self, other: Any) -> Any:
        return _Union((other, self))


class function:
    def __repr__(self) -> str:
        return f"<function {self.__name__}>"


class method:
    def __new__(cls, target: Callable[..., Any], receiver: Any) -> Any:
        return _braze.make_method(target, receiver)

    def __getattr__(self, name: str) -> Any:
        return _braze.get_attribute(self.__func__, name)

    def __eq__(self, other: Any) -> bool:
        if _braze.class_of(other) is not method:
            return False
        return self.__func__ is other.__func__ and self.__self__ is other.__self__

    def __repr__(self) -> str:
        return f"<bound method {self.__func__.__name__}>"


class module:
    def __repr__(self) -> str:
        return f"<module '{self.__name__}'>"


class staticmethod:
    def __init__(self, target: Callable[..., Any]) -> None:
        self.__func__ = target

    def __get__(self, instance: Any, owner: type | None = None) -> Callable[..., Any]:
        return self.__func__

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.__func__(*args, **kwargs)


class classmethod:
    def __init__(self, target: Callable[..., Any]) -> None:
        self.__func__ = target

    def __get__(self, instance: Any, owner: type | None = None) -> Callable[..., Any]:
        receiver = _braze.class_of(instance) if owner is None else owner
        return _braze.make_method(self.__func__, receiver)


class property:
    def __init__(
        self, fget: Any = None, fset: Any = None, fdel: Any = None, doc: str | None = None
    ) -> None:
        self.fget = fget
        self.fset = fset
        self.fdel = fdel

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else self.fget(instance)

    def __set__(self, instance: Any, value: Any) -> None:
        if self.fset is None:
            raise AttributeError(f"property of '{_type_name(instance)}' object has no setter")
        self.fset(instance, value)

    def __delete__(self, instance: Any) -> None:
        if self.fdel is None:
            raise AttributeError(f"property of '{_type_name(instance)}' object has no deleter")
        self.fdel(instance)

    def getter(self, fget: Callable[[Any], Any]) -> property:
        return property(fget, self.fset, self.fdel)

    def setter(self, fset: Callable[[Any, Any], None]) -> property:
        return property(self.fget, fset, self.fdel)

    def deleter(self, fdel: Callable[[Any], None]) -> property:
        return property(self.fget, self.fset, fdel)


class _Annotation:
    """A type expression other than a class."""

    def __or__(self, other: Any) -> Any:
        return _Union((self, other))

    def __ror__(self, other: Any) -> Any:
        return _Union((other, self))


class _Alias(_Annotation):
    """A subscripted class, such as `list[int]`."""

    def __init__(self, origin: type, key: Any) -> None:
        self.__origin__ = origin
        self.__args__ = key if _braze.class_of(key) is tuple else (key,)

    def __getitem__(self, key: Any) -> Any:
        return _Alias(self.__origin__, key)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.__origin__(*args, **kwargs)


class _Union(_Annotation):
    """`int | None`."""

    def __init__(self, options: tuple[Any, ...]) -> None:
        self.__args__ = tuple([type(None) if option is None else option for option in options])

    def __getitem__(self, key: Any) -> Any:
        return self


class _NotImplementedType:
    def __repr__(self) -> str:
        return "NotImplemented"


class _EllipsisType:
    def __repr__(self) -> str:
        return "Ellipsis"


NotImplemented = _braze.allocate(_NotImplementedType)
Ellipsis = _braze.allocate(_EllipsisType)
_ABSENT = _braze.allocate(object)  # An argument left out, where None would be a value.

super = _braze.make_super
object.__subclasses__ = classmethod(_braze.subclasses_of)


def _type_name(value: Any) -> str:
    return _braze.class_of(value).__name__


_lookup = _braze.lookup


def _call_special(value: Any, name: str, complaint: str, *args: Any) -> Any:
    """Calls a special method. Without one, `complaint` is raised with the type's name for `%s`."""
    special = _lookup(_braze.class_of(value), name)
    if special is None:
        raise TypeError(complaint % _type_name(value))
    return special(value, *args)
