"""Archives, saved models and libraries."""

import copy
import io
import pickle
import subprocess
import sys
import warnings

import braze
import numpy as np
import pytest
import torch
from torch import nn
from torch.testing import assert_close

X = torch.ones(2, 3)


class Meter(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(3, 2)
        self.register_buffer("total", torch.zeros(2))
        self.gain = 1.0

    def forward(self, x):
        self.total += self.layer(x).sum(0) * self.gain
        return self.total.clone()

    @torch.jit.export
    def reset(self):
        self.total.zero_()


@pytest.fixture
def meter():
    return Meter().eval()


@pytest.fixture
def archive(meter, tmp_path):
    with warnings.catch_warnings(action="ignore"):
        torch.jit.script(meter).save(tmp_path / "m.pt", _extra_files={"note": "hi"})
    return tmp_path / "m.pt"


def test_an_archive(meter, archive):
    files = {"note": ""}
    model = braze.load(io.BytesIO(archive.read_bytes()), "cpu", _extra_files=files).eval()
    assert files == {"note": b"hi"}
    assert_close(model.state_dict(), meter.state_dict())
    model.gain = meter.gain = 2.0
    for each in (model, meter):
        each.layer.weight.mul_(2)
    assert_close(model(X), meter(X))
    assert_close(pickle.loads(pickle.dumps(model))(X), meter(X))
    model.reset()
    assert (model.total.tolist(), model.gain, hasattr(model, "nothing")) == ([0, 0], 2.0, False)
    model.load_state_dict(meter.state_dict())
    assert_close(model(X), meter(X))
    with pytest.raises(ValueError, match="sizes"):
        model.load_state_dict({"layer.weight": torch.ones(1, 3)}, strict=False)


def test_an_archive_may_be_overwritten(meter, archive):
    assert braze.verify(archive, X)
    model = braze.load(archive)
    archive.write_bytes(b"")
    assert_close(model(X), meter(X))


def test_bad_files(archive, tmp_path):
    with pytest.raises(FileNotFoundError):
        braze.load(tmp_path / "none.pt")
    with pytest.raises(braze.Error, match="zip|short|damaged"):
        braze.load(io.BytesIO(archive.read_bytes()[:200]))
    (tmp_path / "libm.so").write_text("no")
    with pytest.raises(braze.Error, match="libm.so: it is no shared library"):
        braze.load(tmp_path / "libm.so")


def test_a_saved_model_needs_neither_its_source_nor_pytorch(meter, tmp_path, python):
    fast = braze.script(copy.deepcopy(meter))
    fast(X)
    fast.gain = 2.0
    fast.save(tmp_path / "m.braze", {"note": "hi"})
    printed = python("""
        import sys, braze, numpy
        files = {"note": None}
        model = braze.load("m.braze", _extra_files=files)
        print(model(numpy.ones((2, 3), "f4")).tolist(), files, "torch" in sys.modules, sep=";")
        model.reset()
        print(model.total)
    """)
    assert printed == f"{fast(X).tolist()};{{'note': b'hi'}};False\n[0. 0.]\n"
    with pytest.raises(braze.Error, match="damaged"):
        braze.load(io.BytesIO((tmp_path / "m.braze").read_bytes()[:-30]))


def test_a_library(meter, tmp_path):
    fast, path = braze.script(copy.deepcopy(meter)), tmp_path / "libmeter.so"
    fast.gain = meter.gain = 2.0
    braze.compile(fast, path, (braze.Open(X, {0: "n"}),), methods={"reset": [()]})
    library = braze.load(path)
    first, expected = library(torch.ones(5, 3)), meter(torch.ones(5, 3))
    twin = copy.deepcopy(library)
    library.reset()
    assert_close(library(X), pickle.loads(pickle.dumps(library))(X))
    assert_close(first, expected)
    np.testing.assert_allclose(twin(X.numpy()), meter(X), rtol=1e-5)
    with pytest.raises(TypeError, match=r"f32\[n, 3\]"):
        library(torch.ones(3))

    braze.compile(braze.script("def f(x): return x.add_(1)"), path, (X,))
    x = X.clone()
    assert braze.load(path)(x) is x and x.sum() == 12


def test_a_library_refuses_views_that_it_would_misread(tmp_path):
    def library_of(expression, example):
        braze.compile(braze.script(f"def f(x): return {expression}"), path, (example,))
        return braze.load(path)

    path, x, z = tmp_path / "libf.so", torch.arange(4.0), torch.tensor([1j])
    for expression in ["x.as_strided([2], [1], 0)", "x[:2] + x.storage_offset()"]:
        library = library_of(expression, x[:2])
        assert_close(library(x[:2]), x[:2])
        with pytest.raises(TypeError, match="starts inside its storage"):
            library(x[2:])
    assert_close(library_of("(x + 1).as_strided([1], [1], 1)", x[:2])(x[2:]), x[3:] + 1)
    with pytest.raises(TypeError, match="conjugate"):
        library_of("x + 1", z)(z.conj())


def test_a_library_of_an_archive(meter, archive, tmp_path):
    model = braze.load(archive)
    braze.compile(model, tmp_path / "libm.so", {"x": X})
    assert_close(braze.load(tmp_path / "libm.so")(X), meter(X))
    model.gain = 2.0
    with pytest.raises(braze.UnsupportedError, match="has been set"):
        braze.compile(model, tmp_path / "libm.so", (X,))


def test_the_command(tmp_path):
    (tmp_path / "f.py").write_text("def f(n): return n + 1")
    command = [sys.executable, "-m", "braze", "run", tmp_path / "f.py", "2"]
    assert subprocess.check_output(command) == b"3\n"
    assert braze.load(tmp_path / "f.py")(3) == 4
