"""What registries and decorators ask about a program. Every assertion holds in Python too."""

import functools
import inspect
import sys
from typing import Literal, get_args


class Base:
    def __init__(self, width, /, depth=2, *rest, bias, **options):
        pass

    def __call__(self, x):
        pass


class Heir(Base):
    pass


def test_signatures_leave_out_what_is_bound():
    parameters = inspect.signature(Heir).parameters
    assert [(name, p.kind) for name, p in parameters.items()] == list(
        zip(["width", "depth", "rest", "bias", "options"], range(5), strict=True)
    )
    assert parameters["depth"].default == 2
    assert parameters["bias"].default is inspect.Parameter.empty
    wrapper = functools.wraps(lambda x: x)(lambda *args: None)
    for target in (Base(1, bias=True), Base(1, bias=True).__call__, wrapper):
        assert list(inspect.signature(target).parameters) == ["x"]


def test_heirs_and_modules_are_found():
    assert Base.__subclasses__() == [Heir] and Heir.__subclasses__() == []
    assert sys.modules["inspect"] is inspect and "absent" not in sys.modules


def test_a_literal_type_lists_its_choices():
    assert get_args(Literal["max", "mean"]) == ("max", "mean") and get_args(int) == ()


def test_a_generator_sees_the_list_that_it_extends():
    powers = [1]
    powers.extend(2 * powers[-1] for _ in range(3))
    powers.extend(powers)
    assert powers == [1, 2, 4, 8] * 2


def test_the_end_of_a_generator_carries_its_result():
    def echo():
        return (yield)

    generator, result = echo(), None
    next(generator)
    try:
        generator.send(7)
    except StopIteration as end:
        result = end.value
    assert result == 7 and StopIteration().value is None


def main():
    test_signatures_leave_out_what_is_bound()
    test_heirs_and_modules_are_found()
    test_a_literal_type_lists_its_choices()
    test_a_generator_sees_the_list_that_it_extends()
    test_the_end_of_a_generator_carries_its_result()
