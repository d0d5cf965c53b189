"""torch.nn.Module and the containers. Every assertion holds in PyTorch too."""

import copy
from collections import OrderedDict

import torch
from torch import nn


def message_of(action):
    try:
        action()
    except (AttributeError, KeyError, RuntimeError, TypeError) as error:
        return str(error)
    return ""


class Tied(nn.Module):
    def __init__(self):
        super().__init__()
        self.table = nn.Embedding(4, 2)
        self.register_buffer("saved", torch.ones(2))
        self.register_buffer("scratch", torch.ones(2), persistent=False)
        self.register_buffer("absent", None)
        self.gain = nn.Parameter(torch.ones(1))
        self.head = self.alias = nn.Linear(2, 4, bias=False)
        self.head.weight = self.table.weight


def test_state_dict_names_every_path_and_parameters_each_tensor_once():
    net = Tied()
    assert list(net.state_dict()) == [
        "gain",
        "saved",
        "table.weight",
        "head.weight",
        "alias.weight",
    ]
    assert [name for name, _ in net.named_parameters()] == ["gain", "table.weight"]
    assert [name for name, _ in net.named_buffers()] == ["saved", "scratch"]
    assert [name for name, _ in net.named_modules()] == ["", "table", "head"]
    assert net.get_parameter("alias.weight") is net.get_submodule("table").weight


def test_ties_survive_copies_and_conversions():
    net = Tied()
    twin = copy.deepcopy(net).double()
    assert twin.head.weight is twin.table.weight and twin.head is twin.alias
    assert (twin.gain.dtype, twin.saved.dtype) == (torch.float64, torch.float64)
    assert net.gain.dtype == torch.float32


def test_an_attribute_keeps_its_role():
    net = Tied()
    net.absent = torch.zeros(1)
    assert "absent" in net.state_dict()
    assert "gain" in message_of(lambda: setattr(net, "gain", torch.ones(1)))
    assert "saved" in message_of(lambda: setattr(net, "saved", 3))
    del net.gain
    net._modules["extra"] = nn.Linear(1, 1)
    assert list(net._modules) == ["table", "head", "alias", "extra"] and not net._parameters


def test_loading_names_what_does_not_fit():
    layer = nn.Linear(2, 1)
    keys = layer.load_state_dict({"weight": torch.ones(1, 2), "odd": torch.ones(1)}, strict=False)
    assert (keys.missing_keys, keys.unexpected_keys) == (["bias"], ["odd"])
    assert layer.weight.tolist() == [[1, 1]]
    assert "bias" in message_of(lambda: layer.load_state_dict({"weight": torch.ones(1, 2)}))
    assert "weight" in message_of(lambda: layer.load_state_dict({"weight": torch.ones(2)}, False))


def test_hooks_change_inputs_and_outputs_until_removed():
    layer = nn.ReLU()
    layer.register_forward_pre_hook(lambda module, args: -args[0])
    handle = layer.register_forward_hook(lambda module, args, result: result + 10)
    assert layer(torch.tensor([-1.0, 2.0])).tolist() == [11, 10]
    handle.remove()
    assert layer(torch.tensor([-1.0, 2.0])).tolist() == [1, 0]


def test_containers_name_their_items():
    steps = nn.Sequential(OrderedDict(a=nn.ReLU(), b=nn.Tanh(), c=nn.ELU()))
    assert [name for name, _ in steps[1:].named_children()] == ["b", "c"]
    items = nn.ModuleList(steps)
    items.insert(1, nn.GELU())
    del items[0]
    assert [(n, type(m)) for n, m in items.named_children()][:2] == [("0", nn.GELU), ("1", nn.Tanh)]
    table = nn.ParameterDict({"z": torch.ones(1), "y": torch.ones(1)})
    assert list(table.state_dict()) == ["y", "z"]


def test_repr_shows_the_tree():
    assert repr(nn.Sequential(nn.ModuleList([nn.Linear(2, 3), nn.Linear(2, 3)]))).split("\n") == [
        "Sequential(",
        "  (0): ModuleList(",
        "    (0-1): 2 x Linear(in_features=2, out_features=3, bias=True)",
        "  )",
        ")",
    ]


def test_weight_norm_follows_its_parts():
    x = torch.eye(2)
    layer = nn.utils.weight_norm(nn.Linear(2, 1, bias=False))
    layer.load_state_dict({"weight_g": torch.tensor([[8.0]]), "weight_v": torch.tensor([[0.0, 2]])})
    assert layer(x).tolist() == [[0], [8]]
    assert list(nn.utils.remove_weight_norm(layer).state_dict()) == ["weight"]
    nn.utils.parametrizations.weight_norm(layer)
    assert list(layer.state_dict()) == [f"parametrizations.weight.original{i}" for i in (0, 1)]
    assert layer(x).tolist() == [[0], [8]]


@torch.no_grad()
def main():
    test_state_dict_names_every_path_and_parameters_each_tensor_once()
    test_ties_survive_copies_and_conversions()
    test_an_attribute_keeps_its_role()
    test_loading_names_what_does_not_fit()
    test_hooks_change_inputs_and_outputs_until_removed()
    test_containers_name_their_items()
    test_repr_shows_the_tree()
    test_weight_norm_follows_its_parts()
