"""`script` of live functions."""

import collections
import contextlib
import dataclasses
import enum
import functools
import inspect
import math
import os
import pickle
import re
import types
from typing import NamedTuple

import braze
import helpers
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from helpers import Shift
from torch import relu
from torch.linalg import norm
from torch.nn.functional import logsigmoid
from torch.testing import assert_close

X = torch.tensor([1.0, -2.0, 3.0])
TABLE = {"a": [1, 2.5, math.inf], ("b", 1): {3, 4}, "c": collections.deque([1], 2)}
ARRAY = np.array([1.0, 2.0, 3.0], np.float32)
WORD = re.compile("a+", re.IGNORECASE)
STATUS = os.stat(".")


class Mode(enum.Enum):
    ADD = "add"
    MUL = "mul"

    def apply(self, x):
        return x + 2 if self is Mode.ADD else x * 2


class Point(NamedTuple):
    x: torch.Tensor
    y: float = 1.0

    def total(self):
        return self.x + self.y


@dataclasses.dataclass
class Box:
    items: list = dataclasses.field(default_factory=list)
    mode: Mode = Mode.ADD

    @property
    def first(self):
        return self.mode.apply(self.items[0])


@dataclasses.dataclass(frozen=True, slots=True)
class Settings:
    gain: float


class Bag(dict):
    __getattr__ = dict.__getitem__


class Doubling(Shift):
    def __call__(self, x):
        return 2 * super().__call__(x)


class TooLarge(ValueError):
    pass


def plus_one(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs) + 1

    return wrapper


@plus_one
@torch.no_grad()
@functools.lru_cache
def decorated(n):
    return n * 2


@contextlib.contextmanager
def block():
    yield 5


def with_block(x):
    with block() as n:
        return x * n


def with_defaults(x, shift=Shift(X), *, scale=helpers.SCALE):  # noqa: B008
    return shift(x) * scale


def with_local_import(x):
    from helpers import scaled

    return scaled(x)


def with_dead_code(x):
    if x.dim() > 1:
        return open(pickle.dumps(pytest.approx(undefined)))  # noqa: F821
    return x + 1


SETTINGS, BAG, DOUBLING = Settings(2.0), Bag(k=4), Doubling(1)
PARTIAL = functools.partial(helpers.scaled, by=X)
FUNCTIONS = [
    lambda x: relu(x) + F.gelu(x) + logsigmoid(x) + norm(x) + torch.Tensor.abs(x) * math.pi,
    lambda x: helpers.scaled(x) + PARTIAL(x) + DOUBLING(x) + Shift(2)(x),
    lambda x: x * TABLE["a"][1] + len(TABLE["b", 1]) + TABLE["c"][0] + len(WORD.match("Aab")[0]),
    lambda x: x * torch.from_numpy(ARRAY) * SETTINGS.gain + BAG.k + decorated(2),
    lambda x: Box([x], Mode("mul")).first + Point(x).total() + (Settings(2.0) == SETTINGS),
    *(lambda x: x + 1, lambda x: x + 2, (lambda n: lambda x: x - n)(3)),
    with_block,
    with_defaults,
    with_local_import,
    with_dead_code,
    DOUBLING,
    DOUBLING.__call__,
    PARTIAL,
    relu,
]


@pytest.mark.parametrize("function", FUNCTIONS)
def test_matches_python(function):
    assert_close(braze.script(function)(X), function(X))


@braze.script
def factorial(n: int) -> int:
    """Counts orders."""
    return 1 if n == 0 else n * factorial(n - 1) * defined_later()


def defined_later():
    return 1


def test_decorator():
    assert factorial(5) == 120
    assert (factorial.__name__, factorial.__doc__) == ("factorial", "Counts orders.")
    assert list(inspect.signature(factorial).parameters) == ["n"]
    assert braze.script(lambda n: factorial(n) + 1)(3) == 7
    assert pickle.loads(pickle.dumps(factorial))(4) == 24


def test_values_are_those_at_the_time_of_scripting():
    k = 2
    f = braze.script(lambda x: x * k)
    k = 3
    assert f(1) == 2


def test_variables_are_shared_among_functions_and_last():
    total = 0

    def add():
        nonlocal total
        total += 10

    @braze.script
    def step():
        add()
        helpers.counted()
        return total + helpers.count()

    assert (step(), step()) == (11, 22)
    assert pickle.loads(pickle.dumps(step))() == 33
    assert (total, helpers.calls) == (0, 0)


def test_tensors_are_shared():
    total = torch.zeros(3)
    add = braze.script(lambda x: total.add_(x).sum())
    add(X)
    total += 1
    assert add(X) == 7
    assert_close(total, 2 * X + 1)


def test_objects_as_arguments_and_results():
    @braze.script
    def f(point, box, mode):
        box.items.append(point.total())
        box.mode = mode
        return Point(box.first), Box([1], Mode.ADD), Bag(k=mode), box, SETTINGS

    box = Box()
    point, other, bag, same, settings = f(Point(X), box, Mode.MUL)
    assert_close(point, Point(2 * X + 2))
    assert (type(point), other, type(bag), bag.k) == (Point, Box([1]), Bag, Mode.MUL)
    assert same is box and settings is SETTINGS
    assert box.mode is Mode.MUL and len(box.items) == 1
    assert braze.script(lambda f, s: f(X) * s.gain)(relu, Settings(2.0)).tolist() == [2, 0, 6]


def test_errors_name_the_users_files():
    def f(x):
        return helpers.fail(x)

    with pytest.raises(RuntimeError) as caught:
        braze.script(f)(X)
    assert [place[:2] for place in caught.value.places] == [
        (helpers.__file__, helpers.fail.__code__.co_firstlineno + 1),
        (__file__, f.__code__.co_firstlineno + 1),
    ]
    assert "    return x @ torch.ones(7)\n           ^~~" in str(caught.value)


def test_the_users_exceptions():
    @braze.script
    def f(x):
        if x.sum() > 0:
            raise TooLarge(f"{x.sum():.0f}")

    with pytest.raises(TooLarge) as caught:
        f(X)
    again = pickle.loads(pickle.dumps(caught.value))
    assert isinstance(again, TooLarge) and again.message == "2" and str(again) == str(caught.value)


def test_what_has_no_source_is_refused():
    with pytest.raises(braze.UnsupportedError, match="no source"):
        braze.script(eval("lambda x: x"))
    with pytest.raises(braze.UnsupportedError, match="stat_result"):
        braze.script(lambda: STATUS.st_size)()


def test_members_are_taken_when_they_are_read(monkeypatch):
    monkeypatch.setattr("braze._live.walk._MOST_EARLY_FUNCTIONS", 0)
    holder = types.SimpleNamespace(act=relu)
    f = braze.script(lambda x: Box([helpers.scaled(x)]).first + DOUBLING(holder.act(X)))
    twin, expected = pickle.loads(pickle.dumps(f)), 3 * X + 2 + 2 * (relu(X) + 1)
    for each in (f, f, twin):
        assert_close(each(X), expected)


@pytest.mark.parametrize("edit", [("+", "-"), ("        x *=", "    x *=")])
def test_a_file_that_has_changed_is_refused(tmp_path, edit):
    path, variables = tmp_path / "edited.py", {}
    text = "def f(x):\n    if x:\n        x += 1\n        x *= 2\n    x **= 2\n    return g(x, x)\n"
    exec(compile(text, path, "exec"), variables)
    path.write_text(text.replace(*edit))
    with pytest.raises(braze.UnsupportedError, match="has changed"):
        braze.script(variables["f"])


def test_a_notebooks_cell(monkeypatch):
    lines = ["import torch\n", "def f(x): return torch.relu(x) + k\n", "k = 1\n"]
    monkeypatch.setitem(inspect.linecache.cache, "<cell 1>", (1, None, lines, "<cell 1>"))
    variables = {"__name__": "__main__"}
    for number, line in enumerate(lines):
        exec(compile("\n" * number + line, "<cell 1>", "exec"), variables)
    assert braze.script(variables["f"])(X).tolist() == [2, 1, 4]


@pytest.mark.parametrize("jit", [braze, torch.jit])
def test_torchscripts_markers(jit):
    seen = []

    @jit.ignore
    def in_python(x, *, label):
        seen.append((label, jit.is_scripting()))
        return torch.from_numpy(np.sort(x.numpy())) if label else 1 / 0

    @braze.script
    def f(x, label):
        items = jit.annotate(list[int], [])
        return in_python(x, label=label) * jit.is_scripting() + jit.isinstance(items, list[int])

    assert f(X, "a").tolist() == [-1, 2, 4]
    assert seen == [("a", False)]
    with pytest.raises(ZeroDivisionError):
        f(X, "")


def test_containers_of_objects_get_their_changes():
    @braze.script
    def f(boxes, same, table, counts, bag):
        boxes.append(Box([bag.k]))
        table[Mode.MUL] = len(same) + table[Mode.ADD]
        if X.sum() > bag.limit:
            counts["seen"] += 1
        return boxes

    first, table, counts = Box(), {Mode.ADD: 1}, collections.defaultdict(int)
    boxes = [first]
    assert f(boxes, boxes, table, counts, Bag(k=5, limit=X[0])) is boxes
    assert boxes == [Box(), Box([5])] and boxes[0] is first
    assert (table[Mode.MUL], counts["seen"], counts["other"]) == (3, 1, 0)


def test_an_argument_keeps_what_a_call_does_not_assign():
    def f(read, assigned):
        assigned.items = [len(read.items)]

    inner, old = [1], [2]
    read, assigned = Box([inner]), Box(old)
    braze.script(f)(read, assigned)
    assert read.items[0] is inner and (old, assigned.items) == ([2], [1])


def test_a_dict_whose_keys_depend_on_data_keeps_its_class():
    def f(x):
        bag = Bag(a=1)
        if x.sum() > 0:
            bag["b"] = 2
        return bag

    assert braze.script(f)(X).b == 2


def test_an_argument_gets_its_new_sizes():
    @braze.script
    def f(x, out):
        torch.add(x.unsqueeze_(0), 1, out=out)

    x, out = X.clone(), torch.empty(0)
    f(x, out)
    assert_close((x, out), (X[None], X[None] + 1))
    with pytest.raises(braze.UnsupportedError, match="an array's sizes"):
        f(np.ones(2), np.ones((1, 2)))


def test_another_default_dtype_is_refused():
    torch.set_default_dtype(torch.float64)
    try:
        with pytest.raises(braze.UnsupportedError, match="default dtype"):
            braze.script(lambda x: x / 3)(torch.arange(2))
    finally:
        torch.set_default_dtype(torch.float32)


def test_a_model_that_was_taken_in_part_is_refused(monkeypatch):
    def interrupt(*args):
        raise KeyboardInterrupt

    monkeypatch.setattr("braze._live.walk._MOST_EARLY_FUNCTIONS", 0)
    f = braze.script(lambda x: helpers.scaled(x))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("braze._live.functions._take_uses", interrupt)
        f(X)
    with pytest.raises(braze.Error, match="script it again"):
        f(X)
