"""`torch.compile(backend="braze")` against eager PyTorch."""

import copy
import gc
import inspect
import logging
import pkgutil
import tomllib
import weakref
from pathlib import Path

import braze
import numpy
import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.testing import assert_close

# The package in a build folder is not installed, so this does what its entry point would.
PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
BACKEND = pkgutil.resolve_name(PROJECT["entry-points"]["torch_dynamo_backends"]["braze"])


@pytest.fixture(autouse=True)
def fresh_start():
    torch.compiler.reset()


@pytest.fixture
def loads(monkeypatch):
    """The names of the constants of each model that the back end makes."""
    seen = []

    def spy(program, *rest):
        seen.append(list(program.constants))
        return braze._native.Model(program, *rest)

    monkeypatch.setattr("braze._dynamo.executable.Model", spy)
    return seen


def compiled(function, fullgraph=True, **options):
    return torch.compile(function, backend=BACKEND, fullgraph=fullgraph, **options)


def agrees(function, *args, **options):
    """On the results, their strides, and what becomes of the arguments."""
    ours, theirs = copy.deepcopy(args), copy.deepcopy(args)
    assert_close(compiled(function, **options)(*ours), function(*theirs), check_stride=True)
    assert_close(ours, theirs)


def refusal_of(function, *args):
    with pytest.raises(torch._dynamo.exc.BackendCompilerFailed) as caught:
        compiled(function)(*args)
    assert isinstance(caught.value.inner_exception, braze.UnsupportedError)
    return caught.value.inner_exception


def place_in(function, text):
    lines, first = inspect.getsourcelines(function)
    return __file__, first + next(i for i, line in enumerate(lines) if text in line)


def innermost(error):
    return error.places[0].file, error.places[0].line


# Weights


def test_a_network_is_compiled_once_with_its_weights_as_constants(loads):
    model = nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(2)).eval()
    model[1].running_mean.normal_()
    fast = compiled(model)
    for _ in range(3):
        x = torch.randn(2, 3, 10, 10)
        assert_close(fast(x), model(x))
    assert [len(names) for names in loads] == [6]


def write_through_numpy(layer):
    layer.weight.detach().numpy()[0] += 1


CHANGES = {
    "load_state_dict": lambda layer: layer.load_state_dict(nn.Linear(8, 8).state_dict()),
    "assign": lambda layer: layer.load_state_dict(nn.Linear(8, 8).state_dict(), assign=True),
    "in place": lambda layer: layer.weight.mul_(2),
    "through data": lambda layer: layer.weight.data.mul_(2),
    "new data": lambda layer: setattr(layer.weight, "data", torch.randn(8, 8)),
    "through NumPy": write_through_numpy,
    "compiled": lambda layer: compiled(lambda x: x.add_(1))(layer.weight.data),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_weight_is_seen(change):
    layer, x = nn.Linear(8, 8), torch.randn(4, 8)
    fast = compiled(layer)
    before = fast(x)
    CHANGES[change](layer)
    assert_close(fast(x), layer(x))
    assert not torch.allclose(before, layer(x))


def test_each_graph_sees_a_change_that_another_saw_first():
    layer, x = nn.Linear(8, 8), torch.randn(4, 8)
    first, second = compiled(lambda x: layer(x) + 1), compiled(lambda x: layer(x) * 2)
    first(x), second(x)
    layer.weight.data.neg_()
    assert_close((first(x), second(x)), (layer(x) + 1, layer(x) * 2))


def test_a_change_in_inference_mode_is_seen(loads):
    with torch.inference_mode():
        layer, x = nn.Linear(8, 8), torch.randn(4, 8)
        fast = compiled(layer)
        fast(x)
        layer.weight.neg_()
        assert_close(fast(x), layer(x))
    assert [len(names) for names in loads] == [2, 2]


def test_memory_that_numpy_can_write_is_no_constant(loads):
    layer, x = nn.Linear(8, 8), torch.randn(4, 8)
    weight, bias = layer.weight.detach().numpy(), torch.randn(8).numpy().copy()
    layer.bias.data = torch.from_numpy(bias)
    fast = compiled(layer)
    fast(x)
    weight += 1
    bias += 1
    assert_close(fast(x), layer(x))
    assert loads == [[]]


@pytest.mark.parametrize("mmap", [False, True])
def test_loaded_weights_are_constants(loads, tmp_path, mmap):
    layer, x = nn.Linear(8, 8), torch.randn(4, 8)
    torch.save(layer.state_dict(), tmp_path / "layer.pt")
    expected = layer(x)
    layer.load_state_dict(torch.load(tmp_path / "layer.pt", mmap=mmap), assign=True)
    fast = compiled(layer)
    assert_close(fast(x), expected)
    layer.bias.data.add_(1)
    assert_close(fast(x), expected + 1)
    assert [len(names) for names in loads] == [2, 2]


def test_modules_that_share_a_graph_keep_their_own_weights(loads):
    layers, x = [nn.Linear(8, 8) for _ in range(3)], torch.randn(4, 8)
    fast = compiled(lambda layer, x: layer(x))
    with torch._dynamo.config.patch(error_on_recompile=True):
        for layer in layers * 2:
            assert_close(fast(layer, x), layer(x))
    assert len(loads) == 3


def test_a_weight_that_keeps_changing_becomes_an_argument(loads, caplog):
    layer, x = nn.Linear(8, 8), torch.randn(4, 8)
    fast = compiled(layer)
    with caplog.at_level(logging.INFO, "braze"):
        for _ in range(10):
            layer.bias.add_(1)
            assert_close(fast(x), layer(x))
    assert [len(names) for names in loads] == [2, 2, 2, 1]
    assert "bias" in caplog.text


def test_code_goes_with_its_module(monkeypatch):
    models = []

    class Model(braze._native.Model):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            models.append(weakref.ref(self))

    monkeypatch.setattr("braze._dynamo.executable.Model", Model)
    layer, fast = nn.Linear(8, 8), compiled(lambda layer, x: layer(x))
    fast(layer, torch.randn(4, 8))
    storage = weakref.ref(layer.weight.untyped_storage())
    assert models[0]() is not None
    del layer
    gc.collect()
    assert storage() is None and models[0]() is None


def test_options(loads):
    agrees(lambda x: x + 1, torch.ones(2), mode="reduce-overhead")
    agrees(nn.Linear(8, 8), torch.randn(4, 8), options={"freeze_weights": False, "threads": 1})
    assert loads == [[], []]
    with pytest.raises(Exception, match="not .'thread'."):
        compiled(lambda x: x + 1, options={"thread": 1})(torch.ones(2))


# Writes and aliases


class Stateful(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.BatchNorm1d(4)
        self.total = nn.Buffer(torch.zeros(4))
        self.calls = nn.Buffer(torch.zeros(()))
        self.last = nn.Buffer(torch.zeros(4))

    def forward(self, x):
        self.total[1:] += x[0, 1:]
        self.calls.data.add_(1)
        self.last = self.last / 2 + x[1]
        return self.norm(x) + self.total * self.calls + self.last


def test_buffers_are_written():
    ours, theirs = Stateful(), Stateful()
    fast = compiled(ours)
    for x in torch.randn(4, 3, 4):
        assert_close(fast(x), theirs(x))
    assert_close(ours.state_dict(), theirs.state_dict())


def test_results_alias_what_they_do_in_pytorch():
    layer = nn.Linear(3, 3)

    def function(x, y):
        return x.mul_(2), x[1:].t(), y.view(torch.int32), layer.weight[0], layer.bias * 2

    x, y, fast = torch.ones(4, 3)[1:], torch.ones(2), compiled(function)
    same, view, bits, row, fresh = fast(x, y)
    assert same is x and x._version == 1 and y._version == 0
    assert view.untyped_storage() is x.untyped_storage()
    assert (view.stride(), view.storage_offset()) == ((1, 3), 6)
    for result in view, bits, row, fresh:
        result.zero_()
    assert x.tolist() == [[2] * 3, [0] * 3, [0] * 3]
    assert not y.any() and not layer.weight[0].any()
    assert_close(fast(x, y)[-1], layer.bias * 2)


def test_arguments_may_overlap():
    def function(a, b):
        a.add_(1)
        return b * 2

    fast, x = compiled(function), torch.zeros(4)
    assert fast(torch.zeros(3), torch.zeros(3)).tolist() == [0, 0, 0]
    assert fast(x[:3], x[1:]).tolist() == [2, 2, 0]


def test_as_strided_sees_all_of_an_arguments_storage():
    def function(x):
        return x.as_strided((2,), (1,), 1) + 1, x.as_strided((3,), (1,))

    x = torch.arange(6.0)[3:4]
    assert_close(compiled(function)(x), function(x))


# What graphs hold


def test_open_sizes_and_numbers():
    layer = nn.Linear(6, 6)

    def function(x, count, scale):
        y = layer(x).view(x.size(0) * 2, 3)[:count] * scale
        return y + torch.arange(y.size(0))[:, None], max(x.size(0) // 2, 2), torch.tensor(x.shape)

    fast = compiled(function, dynamic=True)
    for rows in 3, 5, 8, 1:
        arguments = torch.randn(rows, 6), rows + 1, rows / 2
        assert_close(fast(*arguments), function(*arguments))


def test_sizes_that_depend_on_data():
    def function(x):
        count = (x > 0).sum().item()
        torch._check(count >= 0)
        return x[x > 0], x.new_ones(count)

    agrees(function, torch.randn(9))


def test_graph_breaks():
    def function(x):
        x = x.sin()
        return x.cos() if x.sum() > 0 else x.t() * 2

    agrees(function, torch.ones(2, 3), fullgraph=False)
    agrees(function, -torch.ones(2, 3), fullgraph=False)


@pytest.mark.filterwarnings("ignore:Dynamo does not know how to trace")
def test_a_scripted_model_is_a_graph_break():
    layer, x = nn.Linear(16, 16), torch.ones(16)
    module, function = braze.script(layer), braze.script(lambda x, dtype: layer(x).to(dtype))
    fast = compiled(lambda x: function(module(x + 1), x.dtype) * 2, fullgraph=False)
    for _ in range(2):
        assert_close(fast(x), layer(layer(x + 1)) * 2)
        layer.weight.mul_(2)


class Negating(torch.Tensor):
    @classmethod
    def __torch_function__(cls, function, types, args=(), kwargs=None):
        result = super().__torch_function__(function, types, args, kwargs or {})
        return result.neg() if function is torch.Tensor.add else result


def test_a_subclass_with_its_own_functions():
    assert compiled(lambda x: x.add(1))(torch.ones(1).as_subclass(Negating)).tolist() == [-2]


def test_constants():
    def function(x):
        y = x.to("cpu", torch.float64)[..., None, ::2, :].masked_fill(x[0, 0, 0] > 9, -torch.inf)
        z = torch.full(torch.Size([2]), -(2**63), device=x.device, layout=torch.strided)
        turned = x[None].contiguous(memory_format=torch.channels_last)
        return y, z, turned, x * 1j, torch.einsum("abc->cab", x), x.mT + torch.tensor([1.5, 2, 3])

    agrees(function, torch.randn(2, 3, 4))


def test_augmented_assignments():
    def function(x):
        x |= 9
        x **= 2
        x //= 3
        x <<= 2
        x %= 37
        x ^= 5
        x &= 30
        x >>= 1
        return x

    agrees(function, torch.arange(9))


def test_operators_by_their_schemas():
    aten = torch.ops.aten

    def function(x):
        y = aten._softmax.default(aten.slice.Tensor(x, 1, 1, 2**63 - 1), 1, False)
        y = aten._to_copy.default(y, dtype=torch.float64, layout=torch.strided)
        return aten.index.Tensor(y, [None, torch.tensor([1, 0])]), aten.softmax.int(x, 0, y.dtype)

    agrees(function, torch.randn(3, 4))


def test_transformer_layers():
    layer = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True).eval()
    agrees(lambda x: layer(x).contiguous(), torch.randn(2, 5, 8))


def test_autocast():
    layer, x = nn.Linear(8, 8), torch.randn(4, 8)

    def function(x):
        outer = layer(x)
        with torch.autocast("cpu", torch.float16, cache_enabled=False):
            inner = layer(x)
        with torch.autocast("cpu", enabled=False):
            return outer, inner, layer(x)

    fast = compiled(function)
    assert_close(fast(x), function(x), atol=2e-3, rtol=0)
    with torch.autocast("cpu", cache_enabled=False):
        assert_close(fast(x), function(x), atol=2e-2, rtol=0)


def test_higher_order_operators():
    layer = nn.Linear(3, 3)

    def function(x):
        chosen = torch.cond(x.sum() > 0, lambda x: layer(x), lambda x: -x, (x,))
        start = torch.tensor(0), x.clone()
        _, grown = torch.while_loop(lambda i, y: i < 3, lambda i, y: (i + 1, layer(y) + x), start)
        _, sums = torch._higher_order_ops.scan(lambda a, b: (a + b, a * b), torch.ones(3), x)
        mapped = torch._higher_order_ops.map(lambda row: row.flip(0), x)
        kept = torch.utils.checkpoint.checkpoint(layer, x, use_reentrant=False)
        return chosen, grown, sums, mapped, kept

    agrees(function, torch.rand(4, 3))
    agrees(function, -torch.rand(4, 3))


def test_vmap_and_functions_that_dynamo_does_not_look_into():
    @torch.compiler.allow_in_graph
    def opaque(x, shift):
        return x.flip(0) * torch.tensor([1.0, 2, 3]) + shift

    def function(x, y):
        table = torch.vmap(torch.vmap(torch.dot, (None, 0)), (0, None))(x, y)
        return opaque(table, x.size(0)), torch.from_numpy(numpy.maximum(x.numpy(), 0))

    fast = compiled(function)
    for rows in 2, 4, 5:
        arguments = torch.randn(rows, 6), torch.randn(3, 6)
        assert_close(fast(*arguments), function(*arguments))


def test_random_numbers_follow_the_seed():
    fast, x = compiled(lambda x: F.dropout(x, 0.5) + torch.rand(64)), torch.ones(64)
    torch.manual_seed(1)
    first, second = fast(x), fast(x)
    torch.manual_seed(1)
    assert torch.equal(fast(x), first) and not torch.equal(first, second)


def test_a_graph_that_draws_nothing_leaves_the_generator_alone():
    fast = compiled(lambda x: F.scaled_dot_product_attention(x, x, F.dropout(x, 0.5, False)))
    state = torch.get_rng_state()
    fast(torch.ones(1, 2, 2))
    assert torch.equal(torch.get_rng_state(), state)


# Gradients and errors


class Clip(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        return x.clamp(0, 1)

    @staticmethod
    def backward(context, gradient):
        return gradient


def test_gradients_are_refused():
    layer, x = nn.Linear(3, 3), torch.randn(2, 3)

    def enables(x):
        with torch.enable_grad():
            return layer(x)

    def writes(x):
        x += layer.bias

    assert innermost(refusal_of(enables, x)) == place_in(enables, "layer(x)")
    with torch.enable_grad():
        assert "torch.no_grad()" in str(refusal_of(layer, x))
        assert "gradients" in str(refusal_of(writes, x))


def test_a_call_that_needs_no_gradient_runs_while_they_are_on():
    layer = nn.Linear(3, 3)

    def function(x):
        with torch.inference_mode():
            inferred = layer(x)
        clipped = Clip.apply(layer(x)).detach()
        torch.set_grad_enabled(False)
        return inferred, clipped, layer(x)

    x = torch.randn(2, 3, requires_grad=True)
    with torch.enable_grad():
        results = compiled(function)(x)
        assert not torch.is_grad_enabled()
    assert_close(results, (layer(x), layer(x).clamp(0, 1), layer(x)))


def test_what_is_unsupported_names_the_users_line():
    @torch.library.custom_op("test::twice", mutates_args=())
    def twice(x: torch.Tensor) -> torch.Tensor:
        return x * 2

    twice.register_fake(torch.empty_like)

    def custom(x):
        return twice(x + 1)

    def narrow(x):
        y = x + 1
        return y.to(torch.float8_e4m3fn)

    def elsewhere(x):
        return x.to("meta")

    def turns(x):
        return x.contiguous().t_()

    for function, text, cause in [
        (turns, "t_()", "an input's sizes"),
        (custom, "twice(", "test.twice"),
        (narrow, "y.to(", "float8_e4m3fn"),
        (elsewhere, "x.to(", "on meta"),
    ]:
        error = refusal_of(function, torch.ones(2, 2))
        assert cause in str(error) and innermost(error) == place_in(function, text)


def test_another_default_dtype_is_refused():
    torch.set_default_dtype(torch.float64)
    try:
        assert "default dtype" in str(refusal_of(lambda x: x / 2, torch.arange(3)))
    finally:
        torch.set_default_dtype(torch.float32)


def test_a_fault_in_a_call_names_the_users_line():
    def look_up(table, rows):
        return table[rows] * 2

    def outer(table, rows):
        return look_up(table + 1, rows)

    with pytest.raises(IndexError) as caught:
        compiled(outer)(torch.ones(3), torch.tensor([7]))
    assert innermost(caught.value) == place_in(look_up, "table[rows]")
    assert "look_up(table + 1, rows)" in str(caught.value)
