"""`script` of live modules."""

import copy
import dataclasses
import enum
import pickle
import warnings
import weakref

import braze
import pytest
import torch
from torch import nn
from torch.nn.utils import parametrizations, parametrize, prune
from torch.testing import assert_close


class Kind(enum.IntEnum):
    PLAIN = 0
    GATED = 1


@dataclasses.dataclass
class Config:
    width: int = 4
    kind: Kind = Kind.GATED


class Net(nn.Module):
    limit = 2.0

    def __init__(self):
        super().__init__()
        self.config = Config()
        self.embed = nn.Embedding(5, 4)
        self.blocks = nn.ModuleList([nn.Sequential(nn.Linear(4, 4), nn.BatchNorm1d(4))])
        self.heads = nn.ModuleDict({"a": nn.Linear(4, 5, bias=False)})
        self.heads["a"].weight = self.embed.weight
        self.extra = nn.ParameterList([torch.ones(4)])
        self.register_buffer("offset", torch.ones(4), persistent=False)
        self.activation = torch.tanh
        self.gain = 1.5
        self.log = open(__file__)
        self.log.close()

    def forward(self, ids):
        x = self.embed(ids) + self.offset * self.extra[0]
        for block in self.blocks:
            x = self.activation(block(x)) if self.config.kind == Kind.GATED else x
        return self.heads["a"](x.clamp(max=self.limit)) * self.gain

    def width(self):
        return self.config.width

    @braze.export
    def is_tied(self):
        return self.heads["a"].weight is self.embed.weight


class Stream(nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = nn.Parameter(torch.ones(()))
        self.register_buffer("total", torch.zeros(()))
        self.register_buffer("last", torch.zeros(()))
        self.count = 0
        self.history = []

    def forward(self, x):
        self.total += x * self.scale
        self.last = self.last + x
        self.count += 1
        self.history.append(self.count)
        return self.total.item(), self.last.item(), self.count, len(self.history)


IDS, ONE = torch.tensor([1, 4, 0]), torch.ones(())


@pytest.fixture
def net():
    return Net().eval()


def test_a_module_with_all_kinds_of_attributes(net):
    fast = braze.script(net)
    assert_close(fast(IDS), net(IDS))
    assert (fast.width(), fast.is_tied(), fast.gain, fast.config) == (4, True, 1.5, net.config)
    assert_close(fast.blocks[0](net.embed(IDS)), net.blocks[0](net.embed(IDS)))
    assert not hasattr(fast, "nothing")
    assert isinstance(fast, nn.Module) and isinstance(fast, braze.ScriptModule)
    assert fast.state_dict().keys() == net.state_dict().keys()
    assert fast.embed.weight is net.embed.weight


@pytest.mark.parametrize(
    "change",
    [
        lambda net, fast: net.blocks[0][0].weight[1, 2].add_(1),
        lambda net, fast: net.blocks[0][1].running_mean.data.add_(1),
        lambda net, fast: net.load_state_dict(Net().state_dict()),
        lambda net, fast: fast.load_state_dict(Net().state_dict()),
        lambda net, fast: setattr(net.embed.weight, "data", torch.randn(5, 4)),
        lambda net, fast: net.load_state_dict(Net().state_dict(), assign=True),
        lambda net, fast: setattr(net.blocks[0][0], "bias", nn.Parameter(torch.ones(4))),
        lambda net, fast: (net.double(), fast.double()),
        lambda net, fast: net.double(),
        lambda net, fast: fast.double(),
        lambda net, fast: [each.register_buffer("offset", torch.zeros(4)) for each in (net, fast)],
        lambda net, fast: setattr(fast.config, "kind", Kind.PLAIN),
        lambda net, fast: (setattr(net.config, "kind", 0), setattr(fast, "config", net.config)),
        lambda net, fast: [setattr(each, "gain", 3.0) for each in (net, fast)],
        lambda net, fast: [setattr(each, "activation", torch.relu) for each in (net, fast)],
        lambda net, fast: [setattr(each, "offset", torch.zeros(4)) for each in (net, fast)],
        lambda net, fast: (net.train(), fast.train()),
    ],
)
def test_changes_after_a_call_are_followed(net, change):
    fast = braze.script(net)
    before = fast(IDS)
    change(net, fast)
    assert_close(fast(IDS), net(IDS))
    assert not torch.equal(fast(IDS).float(), before) or before.dtype != fast(IDS).dtype


def test_the_mode_is_the_scripted_modules_own():
    dropout, x = nn.Dropout(0.5), torch.ones(64)
    fast = braze.script(dropout)
    assert fast.training and (fast(x) == 0).any()
    assert_close(fast.eval()(x), x)
    assert dropout.training


def test_weights_that_require_grad_are_refused(net):
    fast = braze.script(net)
    with torch.enable_grad():
        with pytest.raises(braze.UnsupportedError, match="a weight requires grad"):
            fast(IDS)
        assert_close(fast.requires_grad_(False)(IDS), net(IDS))


def test_state_outlasts_new_weights_and_is_copied():
    stream = Stream()
    fast = braze.script(stream)
    assert fast(ONE) == (1, 1, 1, 1)
    stream.scale *= 2
    assert fast(ONE) == (3, 2, 2, 2)
    assert (stream.total, fast.last, fast.count, fast.history) == (3, 2, 2, [1, 2])
    assert fast.state_dict()["last"] == 2
    for twin in (copy.deepcopy(fast), pickle.loads(pickle.dumps(fast))):
        assert twin(ONE) == (5, 3, 3, 3)
        assert twin.count == 3
    assert fast(ONE) == (5, 3, 3, 3)


def test_state_can_be_reset_in_any_way():
    fast = braze.script(Stream())
    fast(ONE)
    fast.total.zero_()
    fast.last.zero_()
    fast.count = 0
    fast.history.clear()
    assert fast(ONE) == (1, 1, 1, 1)
    fast.load_state_dict(Stream().state_dict())
    assert fast(ONE) == (1, 1, 2, 2)


def test_scripted_parts_go_into_other_modules(net):
    expected = net(IDS)
    net.blocks[0] = braze.script(net.blocks[0])
    assert_close(net(IDS), expected)
    assert_close(braze.script(net)(IDS), expected)


def test_what_cannot_change_is_refused(net):
    fast = braze.script(net)
    with pytest.raises(braze.UnsupportedError, match="before scripting"):
        fast.embed = nn.Identity()
    with pytest.raises(braze.UnsupportedError, match="before scripting"):
        fast.blocks[0].add_module("2", nn.ReLU())
    with pytest.raises(braze.UnsupportedError, match="before scripting"):
        fast.embed.register_forward_hook(print)
    with pytest.raises(AttributeError):
        fast.gian = 2.0


def test_hooks():
    model, seen = nn.Sequential(nn.Linear(2, 2), nn.ReLU()), []
    model[0].register_forward_pre_hook(lambda module, args: args[0] + 1)
    model[0].register_forward_hook(lambda module, args, out: seen.append(out.sum()))
    model[1].register_forward_hook(lambda m, args, kwargs, out: out * 2, with_kwargs=True)
    fast, x = braze.script(model), torch.ones(2)
    for _ in range(2):
        seen.clear()
        assert_close(model(x), fast(x))
        assert len(seen) == 2
        assert_close(*seen)


def test_names_that_are_computed():
    class Dynamic(nn.Module):
        def scale_1(self, x):
            return x * 2

        def other(self, x):
            return x * 3

        def forward(self, x, i, name):
            return getattr(self, name)(getattr(self, f"scale_{i}")(x))

    name = "rehto"[::-1]
    fast = braze.script(Dynamic())
    with pytest.raises(braze.UnsupportedError, match="call it once"):
        pickle.loads(pickle.dumps(fast))(ONE, 1, name)
    assert fast(ONE, 1, name) == 6
    assert pickle.loads(pickle.dumps(fast))(ONE, 1, name) == 6


class Symmetric(nn.Module):
    def forward(self, weight):
        return weight + weight.T


def old_weight_norm(layer):
    with warnings.catch_warnings(action="ignore"):
        return nn.utils.weight_norm(layer)


@pytest.mark.parametrize(
    "wrap",
    [
        old_weight_norm,
        nn.utils.spectral_norm,
        parametrizations.weight_norm,
        parametrizations.spectral_norm,
        lambda layer: prune.l1_unstructured(layer, "weight", 0.5),
        lambda layer: parametrize.register_parametrization(layer, "weight", Symmetric()),
    ],
)
def test_parametrizations(wrap):
    layer, x = wrap(nn.Linear(3, 3)).eval(), torch.randn(3)
    assert_close(braze.script(layer)(x), layer(x))


@pytest.mark.parametrize(
    ("make", "sizes"),
    [
        (lambda: nn.LSTM(3, 4, 2, bidirectional=True), (2, 1, 3)),
        (
            lambda: nn.TransformerEncoder(nn.TransformerEncoderLayer(4, 2, 8, batch_first=True), 1),
            (1, 3, 4),
        ),
        (lambda: nn.Sequential(nn.Conv2d(1, 2, 3, padding="same"), nn.MaxPool2d(2)), (1, 1, 4, 4)),
        (lambda: nn.AvgPool1d(2), (1, 1, 4)),
    ],
)
def test_pytorchs_layers(make, sizes):
    layer, x = make().eval(), torch.randn(sizes)
    assert_close(braze.script(layer)(x), layer(x))


def test_verify(net):
    report = braze.verify(net, IDS)
    assert report and report.max_error < 1e-5 and report.braze_ms > 0
    assert str(report).startswith("matches PyTorch")

    def differs(x):
        x += 1 if braze.is_scripting() else 1.5
        return {"same": 1}

    report = braze.verify(differs, ONE)
    assert (bool(report), report.max_error, report.where, ONE) == (False, 0.5, "args[0]", 1)


@pytest.mark.parametrize(
    "copied", [lambda x: x, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_functional_call(copied):
    layer, x = nn.Linear(2, 2), torch.ones(2)
    fast, other = copied(braze.script(layer)), {"weight": torch.eye(2)}
    assert_close(torch.func.functional_call(fast, other, x), x + layer.bias)
    assert_close(fast(x), layer(x))


def test_replaced_weights_are_followed_and_freed():
    layer, x = nn.Linear(2, 2), torch.ones(2)
    fast, first = braze.script(lambda x: layer(x)), weakref.ref(layer.weight)
    twin, before = copy.deepcopy(fast), fast(x)
    layer.load_state_dict(nn.Linear(2, 2).state_dict(), assign=True)
    assert_close((fast(x), twin(x)), (layer(x), before))
    del twin
    assert first() is None


def test_a_buffer_that_the_original_assigns_is_its_own():
    stream = Stream()
    fast = braze.script(stream)
    for count in (1, 2):
        assert stream(ONE)[1] == fast(ONE)[1] == count


class Counting(nn.Module):
    def __init__(self):
        super().__init__()
        self.config = Config()
        setattr(self, "no name", torch.neg)

    def forward(self, x):
        self.config.width += 1
        return getattr(self, "no name", torch.abs)(x) * self.config.width


def test_an_object_that_calls_change_is_never_stale():
    counting = Counting()
    fast = braze.script(counting)
    assert fast(ONE) == -5
    with pytest.raises(braze.UnsupportedError, match="'Config' that was scripted"):
        print(fast.config.width)
    fast.config = Config(0)
    assert fast(ONE) == -1
    assert braze.verify(counting, ONE) and counting.config.width == 4
