"""The special methods and attributes by which a class changes what Python does."""

import enum
from collections import Counter, OrderedDict, deque

from support import run_tests, unknown
from torch import nn


class Named:
    def __str__(self):
        return "str"

    def __repr__(self):
        return "repr"

    def __add__(self, other):
        return "parent"


class Heir(Named):
    def __radd__(self, other):
        return "heir"


class Activation(str, enum.Enum):  # noqa: UP042
    RELU = "relu"


class Level(enum.IntEnum):
    LOW = 1


PATCHED = Named()
PATCHED.__class__ = Heir


def test_percent_calls_the_methods_of_objects():
    assert "%s %r %s %d" % (Named(), Named(), [Named()], Level.LOW) == "str repr [repr] 1"  # noqa: UP031


def test_a_subclass_is_asked_before_its_parent():
    assert (Named() + Heir(), Heir() + Heir()) == ("heir", "parent")


def test_a_constructor_may_change_a_class():
    assert Named() + PATCHED == "heir"


def test_a_member_of_an_enum_of_values_is_that_key():
    assert {"relu": 1}[Activation.RELU] == {Activation.RELU: 1}["relu"] == 1
    assert {(Level.LOW, 2): 3}[unknown(1), 2] == 3


def test_the_keys_of_a_dict_compare_as_a_set():
    a, b = {"x": 1, "y": 2}, {"y": 1, "x": 2}
    assert a.keys() == b.keys() == {"x", "y"}
    assert a.keys() - {"x": 0}.keys() == {"y"}
    assert nn.ModuleDict({"y": nn.ReLU(), "x": nn.ReLU()}).keys() == a.keys()
    assert {"y": 2}.items() <= a.items() != b.items()


def test_the_keywords_of_a_class_reach_its_parent():
    class Registered:
        def __init_subclass__(cls, name="", **rest):
            super().__init_subclass__(**rest)
            cls.name = name

    class Entry(Registered, name="entry"): ...

    assert Entry.name == "entry"


def test_a_dict_may_be_its_own_attributes():
    class Settings(dict):
        def __init__(self, **items):
            super().__init__(**items)
            self.__dict__ = self

    settings = Settings(rate=1, gone=0)
    settings.width = 2
    del settings.gone
    assert (settings.rate, settings, vars(settings)) == (1, {"rate": 1, "width": 2}, settings)


def test_a_class_may_see_every_read():
    class Aliased:
        width = 4

        def __getattribute__(self, name):
            return super().__getattribute__({"size": "width"}.get(name, name))

    assert (Aliased().size, getattr(Aliased(), "depth", None)) == (4, None)


def test_a_property_has_a_deleter():
    class Cache:
        value = property(lambda self: 1, None, lambda self: log.append("deleted"))

    log = []
    del Cache().value
    assert log == ["deleted"]


def test_an_ordered_dict_is_filled_through_its_subclass():
    class Doubled(OrderedDict):
        def __setitem__(self, key, value):
            super().__setitem__(key, 2 * value)

    table = Doubled(a=1)
    table.update(b=2)
    table.setdefault("c", 3)
    assert dict(table) == {"a": 2, "b": 4, "c": 6}


def test_a_star_iterates_over_a_subclass_of_list():
    class Backwards(list):
        def __iter__(self):
            return iter(self[::-1])

    assert divmod(*Backwards([2, 7])) == (3, 1)


def test_any_sequence_but_a_str_matches_a_sequence_pattern():
    def last_of_two(subject):
        match subject:
            case [_, last]:
                return last

    assert [last_of_two(x) for x in (range(2), deque([3, 4]), "ab", 5)] == [1, 4, None, None]


def test_a_counter_changes_in_place_and_ignores_zeros():
    counts = alias = Counter("ab")
    counts += Counter("b")
    counts -= Counter("a")
    assert alias == Counter(b=2, c=0)


def test_getitem_alone_makes_an_iterable():
    class Squares:
        def __getitem__(self, i):
            if i >= unknown(3):
                raise IndexError
            return i * i

    assert [n + 1 for n in Squares()] == [1, 2, 5]
    assert list(iter(Squares())) == [0, 1, 4]


def test_a_subclass_of_tuple_runs_its_initialiser():
    made = []

    class Pair(tuple):
        def __init__(self, items):
            made.append(len(self))

    assert Pair([1, 2]) == (1, 2)
    assert made == [2]


def main():
    return run_tests(globals())
