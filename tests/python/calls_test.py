"""Values on their way into and out of a call."""

import collections
import gc
import threading
import weakref

import braze
import numpy as np
import pytest
import torch
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing import assert_close

FUNCTIONS = """
import torch

def same(x): return x
def twice(x): return x + x
def row(x): return x[1]
def bump(x): return x.add_(1)
def bump_then_read(x, y):
    x.add_(1)
    return y * 1
def grow(items, table):
    items.append(len(items))
    table["sum"] = table["a"] + 1
def ones(): return torch.ones(2)
def facts(x): return x.shape, x.dtype, x.max(0), {1, 2}
def keep(x):
    global kept
    kept = x
def read_kept(): return kept + 0
def shout(x): print("got", x)
def main(): pass
"""


@pytest.fixture(scope="module")
def f():
    return braze.script(FUNCTIONS)


def test_plain_values_come_back_as_they_went(f):
    value = (None, True, -(2**63), 1.5, 2j, "größe", [1, [2.0]], {"a": (1,), 2: None})
    assert repr(f.same(value)) == repr(value)
    assert f.same(torch.float16) is torch.float16
    assert f.twice(np.float32(1.5)) == 3.0


@pytest.mark.parametrize(
    ("value", "error"), [(2**63, OverflowError), (b"x", TypeError), (object(), TypeError)]
)
def test_other_values_are_refused(f, value, error):
    with pytest.raises(error):
        f.same(value)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float16", "float64", "complex64"])
def test_results_are_of_the_arguments_library(f, dtype):
    array = np.arange(6).reshape(2, 3).T.astype(dtype)
    np.testing.assert_array_equal(f.twice(array), array + array, strict=True)
    assert_close(f.twice(torch.from_numpy(array)), torch.from_numpy(array + array))


def test_results_of_other_kinds(f):
    shape, dtype, largest, members = f.facts(torch.tensor([1.0, 3.0]))
    assert (type(shape), dtype, largest.indices, members) == (torch.Size, torch.float32, 1, {1, 2})
    assert f.facts(np.ones(2))[1] == np.float64
    assert_close(f.ones(), torch.ones(2))


def test_bfloat16(f):
    x = torch.tensor([1.5, -3.0], dtype=torch.bfloat16)
    assert_close(f.twice(x), x + x)


def test_unsupported_tensors(f):
    with pytest.raises(braze.UnsupportedError, match="uint16"):
        f.same(np.ones(2, np.uint16))
    with pytest.raises(TypeError, match="masked"):
        f.same(np.ma.ones(2))


def test_conjugate_and_negative_views(f):
    x = torch.tensor([1 + 2j]).conj()
    assert_close(f.twice(x), x + x)
    assert_close(f.twice(x.imag), x.imag * 2)


@pytest.mark.parametrize("make", [torch.zeros, np.zeros])
def test_nothing_is_copied(f, make):
    x = make((2, 3))
    assert f.bump(x) is x
    f.row(x)[0] = 5
    assert x.tolist() == [[1, 1, 1], [5, 1, 1]]


@pytest.mark.parametrize("make", [torch.zeros, np.zeros])
def test_arguments_may_overlap(f, make):
    x = make(4)
    assert f.bump_then_read(x[:3], x[1:]).tolist() == [1, 1, 0]
    assert f.bump_then_read(x, x).tolist() == [2, 2, 2, 1]


@pytest.mark.parametrize(
    "array",
    [
        np.arange(4.0)[::-1],
        np.arange(4.0).astype(">f8"),
        np.frombuffer(bytearray(33), "f8", offset=1),
        np.zeros(4, "f8,i4")["f0"],
    ],
)
def test_arrays_that_must_be_copied_still_get_their_writes(f, array):
    expected = array + 1
    assert f.bump(array) is array
    np.testing.assert_array_equal(array, expected)


def test_a_copied_array_that_overlaps_another_is_not_written(f):
    x = np.zeros(4)
    assert f.same((x, x[::-1]))[0] is x
    with pytest.raises(braze.UnsupportedError, match="overlaps"):
        f.bump_then_read(x, x[::-1])


def test_read_only_arrays(f):
    x = np.frombuffer(bytes(32), "f4").reshape(2, 4)
    view = f.row(x)
    assert np.shares_memory(view, x) and not view.flags.writeable
    with pytest.raises(ValueError, match="read-only"):
        f.bump(x)
    assert not x.any()


def test_memory_lives_as_long_as_something_views_it(f):
    x = np.ones(3)
    watcher = weakref.ref(x)
    f.keep(x)
    del x
    assert f.read_kept().tolist() == [1, 1, 1]
    f.keep(np.ones(3))
    gc.collect()
    assert watcher() is None

    y = torch.ones(2, 1 << 20)
    view = f.row(y)
    y.data = torch.zeros(1)
    assert view.sum() == 1 << 20


def test_changes_to_lists_and_dicts_reach_the_caller(f):
    items, table = [0], collections.OrderedDict(a=1)
    f.grow(items, table=table)
    assert (items, table) == ([0, 1], {"a": 1, "sum": 2})


def test_gradients_are_refused(f):
    x = torch.ones(2, requires_grad=True)
    assert not f.twice(x).requires_grad
    with torch.enable_grad(), pytest.raises(braze.UnsupportedError, match="no_grad"):
        f.same([{"x": x}])


def test_autograd_learns_of_a_write(f):
    with torch.enable_grad():
        x, y = torch.ones(2), torch.ones(2)
        losses = [(torch.ones(2, requires_grad=True) * each).sum() for each in (x, y)]
        f.bump_then_read(x, y)
        losses[1].backward()
        with pytest.raises(RuntimeError, match="inplace"):
            losses[0].backward()


def test_print_goes_to_sys_stdout(f, capsys, monkeypatch):
    f.shout(3)
    assert capsys.readouterr().out == "got 3\n"
    monkeypatch.setattr("sys.stdout", 0)
    with pytest.raises(AttributeError, match="write"):
        f.shout(3)


def test_a_call_lets_other_threads_run():
    wait = braze.script("def f(flag):\n  flag[0] = 1\n  while flag[1] == 0: flag[0] += 1")
    flag = np.zeros(2, np.int64)
    thread = threading.Thread(target=wait, args=(flag,), daemon=True)
    thread.start()
    while flag[0] == 0:
        thread.join(0.001)
    flag[1] = 1
    thread.join()


def test_errors_have_pythons_classes_and_the_users_line():
    f = braze.script("def f(x, i):\n    return [x][i] @ x.foo()", name="my.py")
    with pytest.raises(IndexError) as caught:
        f(torch.ones(2), 1)
    assert isinstance(caught.value, braze.Error)
    assert caught.value.places == [("my.py", 2, 12, "    return [x][i] @ x.foo()")]
    assert str(caught.value).splitlines()[1:3] == ["my.py:2:12", "    return [x][i] @ x.foo()"]
    with pytest.raises(SyntaxError):
        braze.script("def f(:")
    with pytest.raises(braze.UnsupportedError):
        braze.script("import socket\ndef f(): return socket.gethostname()")()


def test_weights_and_constants_by_name():
    text = "import torch\nmodel = torch.nn.Linear(2, 1, bias=False)\ndef scaled(x): return x * k"
    weight, k = np.array([[1, 2]], np.float32), torch.tensor(3.0)
    model = braze.script(text, weights={"weight": weight}, constants={"k": k})
    x = torch.ones(2)
    assert (model(x).item(), model.scaled(x)[0]) == (3, 3)
    weight *= 2
    k += 1
    assert (model(x).item(), model.scaled(x)[0]) == (6, 4)
    with pytest.raises(RuntimeError, match="unexpected 'bias'"):
        braze.script(text, weights={"weight": weight, "bias": k})


def test_prepare_and_inspect():
    f = braze.script("def f(x): return (x + 1).relu()")
    braze.prepare(f, braze.Open(torch.ones(2, 3), {0: "n"}))
    assert f(torch.ones(5, 3)).sum() == 30
    assert "launch add_relu" in braze.inspect(f, torch.ones(2))


@pytest.mark.parametrize(
    "part", [slice(3, None), slice(1, 4, 2), slice(2, 3), slice(4, 4), 5], ids=str
)
def test_a_view_comes_with_its_storage(part):
    def measure(x):
        return x.storage_offset(), x.as_strided((2,), (1,), 0) + 1, x.as_strided((3,), (2,), 1) * 1

    x = torch.arange(6.0)[part]
    assert_close(braze.script(measure)(x), measure(x))
    assert_close(braze.script(lambda: measure(x))(), measure(x))


def test_views_of_one_storage_keep_their_places():
    def function(head, tail):
        tail.as_strided((1,), (1,), 0).add_(10)
        return head * 1, head.storage_offset(), tail.storage_offset()

    ours, theirs = torch.arange(6.0), torch.arange(6.0)
    assert_close(braze.script(function)(ours[:2], ours[4:]), function(theirs[:2], theirs[4:]))
    assert_close(ours, theirs)


def test_a_view_of_an_argument_is_pytorchs_own(f):
    x = torch.ones(3, 4)[1:]
    row = f.row(x)
    x.share_memory_().add_(1)
    assert (row.tolist(), row.storage_offset(), row._version) == ([2] * 4, 8, 1)


def test_what_a_call_wrote_before_it_failed_stays(f):
    items = []
    with pytest.raises(KeyError):
        f.grow(items, {})
    assert items == [0]


class Negating(torch.Tensor):
    @classmethod
    def __torch_function__(cls, function, types, args=(), kwargs=None):
        result = super().__torch_function__(function, types, args, kwargs)
        return result.neg_() if function is torch.Tensor.add else result


class Labelled(torch.Tensor):
    pass


def with_tangent(function, x):
    with forward_ad.dual_level():
        return function(forward_ad.make_dual(x, x))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda twice, x: twice(x.as_subclass(Negating)), "Negating"),
        (lambda twice, x: twice(x.to("meta")), "on meta"),
        (lambda twice, x: twice(x.to_sparse()), "sparse"),
        (lambda twice, x: twice(np.datetime64(1, "ns")), "datetime64"),
        (lambda twice, x: torch.vmap(twice)(x), "vmap"),
        (lambda twice, x: torch.jit.trace(lambda x: twice(x) + x, x), "cannot trace"),
        (lambda twice, x: make_fx(lambda x: twice(x) + x)(x), "cannot trace"),
        (with_tangent, "forward-mode"),
    ],
)
@pytest.mark.filterwarnings("ignore:`torch.jit.trace` is")
def test_what_pytorch_would_treat_otherwise_is_refused(f, call, cause):
    assert f.twice(torch.ones(1).as_subclass(Labelled)) == 2
    with pytest.raises(braze.UnsupportedError, match=cause):
        call(lambda x: f.twice(x), torch.ones(2))
