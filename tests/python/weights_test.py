"""A scripted model sees each write to the memory that it shares, and compiles again only then."""

import ctypes
import io
import pickle

import braze
import numpy as np
import pytest
import torch
from braze._dynamo import backend
from torch import nn
from torch.testing import assert_close

X = torch.ones(64)
SUM = "def forward(x): return x + (table * 2).sum()"


@pytest.fixture
def loads(monkeypatch):
    """One item for each model that is made."""
    seen, make = [], braze._native.Model
    monkeypatch.setattr("braze._native.Model", lambda *given: seen.append(1) or make(*given))
    return seen


@pytest.fixture
def layer():
    return nn.Linear(64, 64)


def follows(fast, eager, write):
    before = fast(X)
    write()
    assert not torch.allclose(before, eager(X))
    assert_close(fast(X), eager(X))


WRITES = {
    "through data": lambda w: w.data[1, 20].add_(9),
    "through NumPy": lambda w: w.detach().numpy()[1, 20:21].fill(9),
    "through DLPack": lambda w: torch.from_dlpack(w.detach())[1, 20].add_(9),
    "by another model": lambda w: braze.script("def f(x): x[1, 20] += 9")(w),
    "to the strides": lambda w: setattr(w, "data", w.data.t()),
}


@pytest.mark.parametrize("write", WRITES)
def test_a_write_is_seen(layer, write):
    follows(braze.script(layer), layer, lambda: WRITES[write](layer.weight))


def test_a_write_to_an_inference_tensor_is_seen():
    with torch.inference_mode():
        layer = nn.Linear(64, 64)
        follows(braze.script(layer), layer, lambda: layer.weight[1, 20].add_(9))


@pytest.mark.parametrize("export", [torch.Tensor.numpy, np.from_dlpack, torch.from_dlpack])
@pytest.mark.parametrize("is_early", [False, True])
def test_an_export_that_lasts(layer, loads, is_early, export):
    fast = braze.script(layer)
    if not is_early:
        fast(X)
    view = export(layer.weight.detach())
    fast(X), fast(X)
    assert len(loads) == 1
    follows(fast, layer, lambda: view.__setitem__((1, 20), 9))
    view = None
    fast(X)
    assert torch._C._is_cow_tensor(layer.weight)


def test_torch_compile_sees_a_write_through_an_export_that_lasts(layer):
    view = np.from_dlpack(layer.requires_grad_(False).weight)
    follows(torch.compile(layer, backend=backend), layer, lambda: view[1, 20:21].fill(9))


@pytest.mark.parametrize("requires_grad", [False, True])
def test_pytorchs_own_views_leave_a_weight_watched(layer, requires_grad):
    layer.requires_grad_(requires_grad)
    with torch.enable_grad():
        views = layer.state_dict(), layer.weight[1], layer(X)
    fast = braze.script(layer)
    fast(X)
    assert torch._C._is_cow_tensor(layer.weight)
    follows(fast, layer, lambda: views[0]["weight"][1, 20].add_(9))


def test_memory_that_another_process_may_write(layer):
    other = torch.from_dlpack(layer.share_memory().weight.detach())
    follows(braze.script(layer), layer, lambda: other[1, 20].add_(9))


@pytest.mark.parametrize(
    "view", [np.asarray, np.flip, torch.from_numpy, lambda a: np.broadcast_to(a, a.shape)]
)
def test_arrays_as_constants(view, loads):
    array = np.zeros(4096, np.float32)
    fast = braze.script(SUM, constants={"table": view(array)})
    fast(X), fast(X)
    assert len(loads) == 1
    follows(fast, lambda x: x + 2 * array.sum(), lambda: array[100:101].fill(9))


def test_a_mapped_checkpoint(layer, loads, tmp_path):
    torch.save(layer.state_dict(), tmp_path / "layer.pt")
    layer.load_state_dict(torch.load(tmp_path / "layer.pt", mmap=True), assign=True)
    fast = braze.script(layer)
    fast(X), fast(X)
    assert len(loads) == 1 and torch._C._is_cow_tensor(layer.weight)
    follows(fast, layer, lambda: layer.weight.data[1, 20].add_(9))


def test_reading_weights_compiles_nothing(layer, loads):
    fast = braze.script(layer)
    fast(X)
    for read in (pickle.dumps, lambda x: x.weight.data_ptr(), lambda x: x.bias.detach().numpy()):
        read(layer)
        assert_close(fast(X), layer(X))
    assert len(loads) == 1


def test_each_model_sees_a_write_that_another_saw_first(layer):
    models = [braze.script(layer), braze.script(layer)]
    models.append(torch.compile(layer, backend=backend))
    for _ in range(3):
        assert_close([model(X) for model in models], [layer(X)] * 3)
        assert_close([model(X) for model in models], [layer(X)] * 3)
        layer.weight.data[1, 20] += 9
        models.append(models.pop(0))


def test_a_models_own_writes_reach_others_and_compile_nothing(loads):
    table = torch.zeros(4096)
    text = "def f(fails):\n    table[100] += 1\n    if fails: raise ValueError()"
    writer, reader = (braze.script(each, constants={"table": table}) for each in (text, SUM))
    for count in (1, 2):
        writer(False)
        assert_close(reader(X), X + 2 * count)
    with pytest.raises(ValueError):
        writer(True)
    assert_close(reader(X), X + 6)
    assert len(loads) == 2 + 3  # Only the reader is made anew.


@pytest.mark.parametrize("is_loaded", [False, True])
def test_a_write_through_a_result_is_seen(is_loaded):
    text = SUM + "\ndef part(): return table[100:]"
    fast = braze.script(text, constants={"table": torch.zeros(4096)})
    if is_loaded:
        fast.save(file := io.BytesIO())
        fast = braze.load(io.BytesIO(file.getvalue()))
    part = fast.part()
    for count in (1, 2):
        assert_close(fast(X), X + 2 * (count - 1))
        part[0] = count


def test_a_write_through_another_models_result_is_seen(layer):
    row = braze.script("def f(x): return x[1]")(layer.weight)
    follows(braze.script(layer), layer, lambda: row[20].add_(9))


@pytest.mark.parametrize("compiler", [braze.script, lambda m: torch.compile(m, backend=backend)])
@pytest.mark.parametrize(
    "grow",
    [
        lambda x: x.resize_(128, 64),
        lambda x: torch.ones(128, 64, out=x.resize_(0)),
        lambda x: x.untyped_storage().resize_(0).resize_(x.nbytes),
    ],
)
def test_a_watched_weight_can_be_resized(layer, compiler, grow):
    fast = compiler(layer)
    for value in (1, 2):
        fast(X)
        grow(layer.weight.data)
        layer.weight.fill_(value)
        assert_close(fast(X), X * 64 * value + layer.bias)


def test_an_extension_may_take_a_watched_weights_address_in_a_parallel_loop(layer):
    braze.script(layer)(X)
    c10, guard = ctypes.CDLL("libc10.so"), ctypes.create_string_buffer(64)
    c10._ZN3c1013ParallelGuardC1Eb(guard, True)
    try:
        assert layer.weight.data_ptr() != 0
    finally:
        c10._ZN3c1013ParallelGuardD1Ev(guard)


def test_a_result_that_views_a_weight_leaves_it_watched(layer):
    fast = braze.script(lambda x: (layer(x), layer.weight[1]))
    row = fast(X)[1]
    follows(lambda x: fast(x)[0], layer, lambda: row[20].add_(9))
    assert torch._C._is_cow_tensor(layer.weight)
