"""Python's `numbers`: the abstract classes, for `isinstance`."""

from abc import ABC


class Number(ABC):
    _registered = (int, float, complex)


class Complex(Number):
    _registered = (int, float, complex)


class Real(Complex):
    _registered = (int, float)


class Rational(Real):
    _registered = (int,)


class Integral(Rational):
    _registered = (int,)
