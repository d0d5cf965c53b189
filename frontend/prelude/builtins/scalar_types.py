"""None and the numbers, with the functions on them. Their operators are the specialiser's."""

import _braze

from .object_model import _call_special, _lookup


class _Scalar:
    """A value that the runtime formats and hashes."""

    def __repr__(self) -> str:
        return _braze.runtime("repr", self)

    def __format__(self, spec: str) -> str:
        return _braze.runtime("format", self, spec)

    def __hash__(self) -> int:
        return _braze.runtime("hash", self)


class NoneType(_Scalar):
    def __new__(cls) -> None:
        return None


class int(_Scalar):
    def __new__(cls, value: Any = 0, /, base: int | None = None) -> int:
        if cls is not int:
            _braze.unsupported("a subclass of int")
        kind = _braze.class_of(value)
        if base is not None:
            return _braze.runtime("int", value, base)
        if kind is int:
            return value
        if kind is float or kind is str:
            return _braze.runtime("int", value)
        name = "__index__" if _lookup(kind, "__int__") is None else "__int__"
        return _call_special(value, name, "int() argument must be a string or a number, not '%s'")

    def __index__(self) -> int:
        return self + 0

    __int__ = __floor__ = __ceil__ = __trunc__ = conjugate = __index__
    real = property(__index__)
    imag = 0

    def __float__(self) -> float:
        return _braze.runtime("float", self)

    def __abs__(self) -> int:
        return _braze.int_max(self + 0, -self)

    def __round__(self, ndigits: int | None = None) -> int:
        return self + 0 if ndigits is None else _braze.runtime("int.round", self + 0, ndigits)

    def bit_length(self) -> int:
        return len(bin(self).lstrip("-0b"))

    def bit_count(self) -> int:
        return bin(self).count("1")

    def is_integer(self) -> bool:
        return True


class bool(int):
    def __new__(cls, value: Any = False, /) -> bool:
        return not not value


class float(_Scalar):
    def __new__(cls, value: Any = 0.0, /) -> float:
        if cls is not float:
            _braze.unsupported("a subclass of float")
        kind = _braze.class_of(value)
        if kind is float:
            return value
        if kind is int or kind is str:
            return _braze.runtime("float", value)
        complaint = "float() argument must be a string or a real number, not '%s'"
        return _call_special(value, "__float__", complaint)

    def __float__(self) -> float:
        return self

    conjugate = __float__
    real = property(__float__)
    imag = 0.0

    def __int__(self) -> int:
        return _braze.runtime("int", self)

    __trunc__ = __int__

    def __floor__(self) -> int:
        return _braze.runtime("math.floor", self)

    def __ceil__(self) -> int:
        return _braze.runtime("math.ceil", self)

    def __abs__(self) -> float:
        return _braze.runtime("abs", self)

    def __round__(self, ndigits: int | None = None) -> int | float:
        if ndigits is None:
            return _braze.runtime("round", self)
        return _braze.runtime("float.round", self, ndigits)

    def is_integer(self) -> bool:
        return self % 1.0 == 0.0


class _Lacking:
    """A type that programs may test for, but of which Braze has no values."""

    def __new__(cls, *args: Any, **kwargs: Any) -> NoReturn:
        _braze.unsupported(f"the type '{cls.__name__}'")


class bytes(_Lacking): ...


class bytearray(_Lacking): ...


def _is_scalar(value: Any) -> bool:
    kind = _braze.class_of(value)
    is_number = kind is int or kind is float or kind is bool or kind is complex
    return is_number or kind is str or kind is NoneType


def _index(value: Any) -> int:
    if _braze.class_of(value) is int:
        return value
    return _call_special(value, "__index__", "'%s' object cannot be interpreted as an integer")


def abs(value: Any, /) -> Any:
    return _call_special(value, "__abs__", "bad operand type for abs(): '%s'")


def round(number: Any, ndigits: int | None = None) -> Any:
    complaint = "type %s doesn't define __round__ method"
    if ndigits is None:
        return _call_special(number, "__round__", complaint)
    return _call_special(number, "__round__", complaint, _index(ndigits))


def divmod(a: Any, b: Any, /) -> tuple[Any, Any]:
    special = _lookup(_braze.class_of(a), "__divmod__")
    return (a // b, a % b) if special is None else special(a, b)


def pow(base: Any, exp: Any, mod: int | None = None) -> Any:
    if mod is None:
        return base**exp
    return _braze.runtime("pow", base, exp, mod)


def bin(number: int, /) -> str:
    return _braze.runtime("bin", _index(number))


def oct(number: int, /) -> str:
    return _braze.runtime("oct", _index(number))


def hex(number: int, /) -> str:
    return _braze.runtime("hex", _index(number))


def chr(code: int, /) -> str:
    return _braze.runtime("chr", _index(code))


def ord(character: str, /) -> int:
    return _braze.runtime("ord", character)
