"""Python's complex numbers, known now and at run time. All holds in CPython too."""

import cmath
import numbers

import torch


def late(z):
    """The number, as one that is known only at run time."""
    return torch.tensor(z, dtype=torch.complex128).item()


def raises(kind, function):
    try:
        function()
    except kind:
        return True
    return False


def test_arithmetic(number):
    z = number(3 + 4j)
    assert (z.real, z.imag, abs(z), z.conjugate(), -z, +z) == (3, 4, 5, 3 - 4j, -3 - 4j, z)
    assert (z + 1, 1.5 - z, z * z, True * z) == (4 + 4j, -1.5 - 4j, -7 + 24j, z)
    assert (25 / z, z / 2j, z**3, z**0, 0j**z.real) == (3 - 4j, 2 - 1.5j, -117 + 44j, 1, 0)
    assert abs(z**0.5 - (2 + 1j)) < 1e-15 and abs(number(1j) ** 1j - 0.2078795763) < 1e-9
    assert z and not z - z and z != 3 and z != "z" and z - 4j == 3
    assert raises(ZeroDivisionError, lambda: 1 / (z - z))
    assert raises(TypeError, lambda: z < z) and raises(TypeError, lambda: z // 2)
    assert raises(TypeError, lambda: float(z))


def test_text(number):
    texts = [repr(number(z)) for z in (2j, -2j, 1.5 - 0.25j, 1e20 + 0j, complex(0, cmath.nan))]
    assert texts == ["2j", "(-0-2j)", "(1.5-0.25j)", "(1e+20+0j)", "nanj"]
    z = number(1234.5 - 2j)
    assert f"{z:.2f}|{z:>14}|{z:+,.1f}" == "1234.50-2.00j|   (1234.5-2j)|+1,234.5-2.0j"
    assert f"{z:.3} {[z]}" == "(1.23e+03-2j) [(1234.5-2j)]"


def test_conversions():
    assert [complex(2), complex(1, 2), complex(1j, 1j)] == [2, 1 + 2j, -1 + 1j]
    assert [complex(text) for text in (" (1e-1-2J) ", "-j", "3")] == [0.1 - 2j, -1j, 3]
    assert raises(ValueError, lambda: complex("1 + 2j")) and raises(TypeError, lambda: complex([]))
    assert isinstance(1j, numbers.Complex) and not isinstance(1j, (numbers.Real, float))
    assert ((2).real, (2).imag, (2.5).conjugate()) == (2, 0, 2.5)
    assert abs((-4) ** 0.5 - 2j) < 1e-15


def test_as_keys(number):
    table = {2: "two", 1j: "i"}
    assert (table[number(2 + 0j)], table[number(1j)], number(2j) in table) == ("two", "i", False)
    assert hash(number(1 + 2j)) == 2000007


def test_a_loop_carries_one():
    z, orbit = 0, []
    while abs(z) <= 2:
        z = z * z + late(0.5 + 0.5j)
        orbit.append(z)
    assert len(orbit) == 5 and sum(orbit[:2]) == 1 + 1.5j


def test_cmath(number):
    assert cmath.sqrt(number(-4)) == 2j and cmath.polar(number(-2)) == (2, cmath.pi)
    assert cmath.isclose(cmath.exp(number(1j * cmath.pi)), -1)
    assert cmath.isclose(cmath.log(cmath.rect(4, 1), 2), 2 + 1j / cmath.log(2))
    assert cmath.isclose(cmath.acosh(cmath.cosh(number(1 + 1j))), 1 + 1j)
    assert raises(ValueError, lambda: cmath.log(0)) and raises(
        OverflowError, lambda: cmath.exp(1e3)
    )


def main():
    for number in (complex, late):
        test_arithmetic(number)
        test_text(number)
        test_as_keys(number)
        test_cmath(number)
    test_conversions()
    test_a_loop_carries_one()
