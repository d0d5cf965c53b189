"""Python's `abc`. Nothing checks that abstract methods are overridden."""

from builtins import _lookup

ABCMeta = type


class ABC:
    """Besides its heirs, a class may claim others through two attributes, neither inherited:

    `_registered` lists classes, and `_requires` the methods that make a class one of its kind.
    """

    @classmethod
    def register(cls, subclass: type) -> type:
        cls._registered = (*vars(cls).get("_registered", ()), subclass)
        return subclass

    @classmethod
    def __class_instancecheck__(cls, value: Any) -> bool:
        return cls.__class_subclasscheck__(type(value))

    @classmethod
    def __class_subclasscheck__(cls, other: type) -> bool:
        own = vars(cls)
        if "_requires" in own:
            return all([_lookup(other, name) is not None for name in own["_requires"]])
        return issubclass(other, own.get("_registered", ()))


def abstractmethod[F](function: F) -> F:
    return function


abstractproperty = property
abstractclassmethod = classmethod
abstractstaticmethod = staticmethod
