"""Python's complex numbers, which the runtime holds as it holds strs."""

import _braze

from .object_model import _lookup
from .scalar_types import _Scalar


def _is_number(value: Any) -> bool:
    kind = _braze.class_of(value)
    return kind is complex or kind is float or kind is int or kind is bool


def _as_complex(value: Any) -> Any:
    """A complex, or a real number if the value is no more than that."""
    special = _lookup(_braze.class_of(value), "__complex__")
    return float(value) if special is None else special(value)


def _parse_complex(text: str) -> complex:
    text = text.strip()
    text = text[1:-1].strip() if text.startswith("(") and text.endswith(")") else text
    real, imag = text, "0"
    if text.endswith(("j", "J")):
        start = 0
        for i in range(1, len(text)):
            if text[i] in "+-" and text[i - 1] not in "eE":
                start = i
        real, imag = text[:start] or "0", text[start:-1]
    if " " in text:
        raise ValueError("complex() arg is a malformed string")
    return complex(float(real), float(imag + "1" if imag in ("", "+", "-") else imag))


def _complex_quotient(a: Any, b: Any) -> complex:
    if not b:
        raise ZeroDivisionError("complex division by zero")
    return _braze.runtime("complex.div", a, b)


def _on_numbers(formula: Callable[[Any, Any], Any]) -> tuple[Any, Any]:
    """The plain and the reflected method of an operator."""
    return (
        lambda self, other: formula(self, other) if _is_number(other) else NotImplemented,
        lambda self, other: formula(other, self) if _is_number(other) else NotImplemented,
    )


class complex(_Scalar):
    def __new__(cls, real: Any = 0.0, imag: Any = None) -> complex:
        if cls is not complex:
            _braze.unsupported("a subclass of complex")
        if _braze.class_of(real) is str:
            if imag is not None:
                raise TypeError("complex() can't take second arg if first is a string")
            return _parse_complex(real)
        if _braze.class_of(imag) is str:
            raise TypeError("complex() second arg can't be a string")
        a = _as_complex(real)
        if imag is None:
            return _braze.runtime("complex", a.real, a.imag)
        b = _as_complex(imag)
        imag = a.imag + b.real if _braze.class_of(a) is complex else b.real
        return _braze.runtime("complex", a.real - b.imag, imag)

    real = property(lambda self: _braze.runtime("complex.real", self))
    imag = property(lambda self: _braze.runtime("complex.imag", self))

    def conjugate(self) -> complex:
        return complex(self.real, -self.imag)

    def __complex__(self) -> complex:
        return self

    __pos__ = __complex__

    def __neg__(self) -> complex:
        return complex(-self.real, -self.imag)

    def __abs__(self) -> float:
        return _braze.runtime("complex.abs", self)

    def __bool__(self) -> bool:
        return (self.real != 0) | (self.imag != 0)

    __add__, __radd__ = _on_numbers(lambda a, b: complex(a.real + b.real, a.imag + b.imag))
    __sub__, __rsub__ = _on_numbers(lambda a, b: complex(a.real - b.real, a.imag - b.imag))
    __mul__, __rmul__ = _on_numbers(lambda a, b: _braze.runtime("complex.mul", a, b))
    __truediv__, __rtruediv__ = _on_numbers(_complex_quotient)
    __pow__, __rpow__ = _on_numbers(lambda a, b: _braze.runtime("complex.pow", a, b))
    __eq__ = _on_numbers(lambda a, b: (a.real == b.real) & (a.imag == b.imag))[0]
    __ne__ = _on_numbers(lambda a, b: (a.real != b.real) | (a.imag != b.imag))[0]
    __hash__ = _Scalar.__hash__
