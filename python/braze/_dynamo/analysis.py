"""What a graph does besides computing its results. Dynamo's fake tensors show most of it."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.fx import GraphModule, Node
from torch.fx.operator_schemas import normalize_function
from torch.utils._pytree import tree_leaves

from braze._dynamo.errors import refusal

# Random functions that are no operators, and so have no tag that says it.
_RANDOM_FUNCTIONS = ("dropout", "fractional_max_pool", "gumbel_softmax", "multi_head_attention")
# Each of these arguments turns randomness off, if it is zero or false.
_RANDOM_SWITCHES = ("train", "training", "dropout", "dropout_p")


@dataclass(frozen=True)
class Alias:
    """A result that shares the memory of an input."""

    result: int
    of: int
    is_same_object: bool


class Analysis:
    """Inputs are known by position: first the arguments, then the graph's own tensors."""

    def __init__(self, module: GraphModule) -> None:
        arguments = module.graph.find_nodes(op="placeholder")
        attributes = [node for node in module.graph.nodes if node.op == "get_attr"]
        own = [node for node in attributes if isinstance(attribute_of(node), Tensor)]
        self.own_tensors: list[Tensor] = [attribute_of(node) for node in own]
        self.inputs: list[Node] = arguments + own
        self.fakes = {
            position: fake
            for position, node in enumerate(self.inputs)
            if isinstance(fake := example_of(node), Tensor)
        }
        if torch.get_default_dtype() != torch.float32:
            raise refusal(f"{torch.get_default_dtype()} as the default dtype is not supported")
        nodes = list(_all_nodes(module))
        for node in nodes:
            _require_plain_tensors(node)
            self._require_same_inputs(node)
        results: list[Node] = list(module.graph.output_node().args[0])

        self.aliases = list(self._aliases_in(results))
        self.is_random = any(map(_is_random, nodes))
        switches = module.graph.find_nodes(op="call_function", target=torch._C._set_grad_enabled)
        self.final_grad_mode: bool | None = switches[-1].args[0] if switches else None

        storages = {_storage_of(fake) for node in nodes for fake in _written_by(node)}
        self.written = [i for i, fake in self.fakes.items() if _storage_of(fake) in storages]
        self._require_no_gradients(results)

        measured = {_storage_of(fake) for node in nodes for fake in _measured_by(node)}
        self.whole = {i for i, fake in self.fakes.items() if _storage_of(fake) in measured}
        """The inputs of which the graph may need all the storage, and not just the view."""

        aliased = {_storage_of(self.fakes[alias.of]) for alias in self.aliases}
        self.weights = [
            position
            for position, fake in self.fakes.items()
            if (position >= len(arguments) or _belongs_to_model(self.inputs[position]))
            and _has_fixed_layout(fake)
            and _storage_of(fake) not in storages | aliased | measured
        ]

    def _aliases_in(self, results: list[Node]) -> Iterator[Alias]:
        by_identity = {id(fake): position for position, fake in self.fakes.items()}
        by_storage = {_storage_of(fake): position for position, fake in self.fakes.items()}
        for index, result in enumerate(map(example_of, results)):
            if id(result) in by_identity:
                yield Alias(index, by_identity[id(result)], is_same_object=True)
            elif isinstance(result, Tensor) and _storage_of(result) in by_storage:
                yield Alias(index, by_storage[_storage_of(result)], is_same_object=False)

    def _require_same_inputs(self, node: Node) -> None:
        if _has_tag(node, torch.Tag.inplace_view):
            if any(example_of(node) is fake for fake in self.fakes.values()):
                raise refusal("changing an input's sizes or strides is not supported", node)

    def _require_no_gradients(self, results: list[Node]) -> None:
        if torch.autograd.forward_ad._current_level >= 0:
            raise refusal("forward-mode differentiation is not supported")
        aliases = {alias.result: alias for alias in self.aliases}
        recorded = [
            self.inputs[position]
            for position, fake in self.fakes.items()
            if _has_new_version(fake) and fake.grad_fn is not None
        ]
        for index, node in enumerate(results):
            result, alias = example_of(node), aliases.get(index)
            if not isinstance(result, Tensor) or not result.requires_grad:
                continue
            # Under `no_grad`, a view of a parameter says that it requires one, but records nothing.
            if alias is None or (not alias.is_same_object and result.grad_fn is not None):
                recorded.append(node)
        if recorded:
            raise refusal(
                "this needs gradients, which Braze does not compute; call the model under "
                "`torch.no_grad()` or `torch.inference_mode()`",
                recorded[-1],
            )


def example_of(node: object) -> object:
    """Dynamo and `make_fx` each have their own name for it."""
    return node.meta.get("example_value", node.meta.get("val")) if isinstance(node, Node) else node


def attribute_of(node: Node) -> object:
    return torch.fx.graph_module._get_attr(node.graph.owning_module, str(node.target))


def _all_nodes(module: GraphModule) -> Iterator[Node]:
    for each in module.modules():
        if isinstance(each, GraphModule):
            yield from each.graph.nodes


def _tensors_of(node: Node) -> list[Tensor]:
    return [leaf for leaf in tree_leaves(example_of(node)) if isinstance(leaf, Tensor)]


def _name_of(node: Node) -> str:
    """Of what it calls, without an overload's."""
    if not node.op.startswith("call"):
        return ""
    return getattr(node.target, "__name__", str(node.target)).partition(".")[0]


def _has_tag(node: Node, tag: torch.Tag) -> bool:
    """Whether any operator of its name has."""
    packet = getattr(torch.ops.aten, _name_of(node), None) if _name_of(node) else None
    overloads = packet.overloads() if isinstance(packet, torch._ops.OpOverloadPacket) else []
    return any(tag in getattr(packet, overload).tags for overload in overloads)


def _storage_of(fake: Tensor) -> int:
    return int(fake.untyped_storage()._cdata)


def _require_plain_tensors(node: Node) -> None:
    for fake in _tensors_of(node):
        if fake.device.type != "cpu":
            raise refusal(f"torch.compile with a tensor on {fake.device} is not supported", node)
        if fake.layout != torch.strided or fake.is_nested:
            raise refusal("a sparse, nested or oneDNN tensor is not supported", node)
        if torch._C._functorch.is_functorch_wrapped_tensor(fake):
            raise refusal("this transform of torch.func is not supported", node)
        if not isinstance(fake, torch._subclasses.FakeTensor) and node.op == "placeholder":
            raise refusal(f"the tensor subclass {type(fake).__name__} is not supported", node)


def _has_new_version(fake: Tensor) -> bool:
    return not fake.is_inference() and fake._version > 0


def _written_by(node: Node) -> list[Tensor]:
    name = _name_of(node)
    if "batch_norm" in name or "instance_norm" in name:
        # These update their running statistics without a new version.
        default = node.kwargs.get(
            "training", node.kwargs.get("use_input_stats", "instance" in name)
        )
        if (node.args[5] if len(node.args) > 5 else default) is True:
            return [fake for each in node.all_input_nodes[1:] for fake in _tensors_of(each)]
    # An inference tensor has no version to tell by.
    return [
        fake
        for fake in _tensors_of(node)
        if _has_new_version(fake) or (fake.is_inference() and node.op == "placeholder")
    ]


def _measured_by(node: Node) -> list[Tensor]:
    """The tensors whose place in their storage matters to the node."""
    name = _name_of(node)
    is_measuring = "as_strided" in name or "storage_offset" in name
    return _tensors_of(node.all_input_nodes[0]) if is_measuring else []


def _belongs_to_model(node: Node) -> bool:
    """Dynamo marks parameters, and the buffers and other tensors of modules."""
    return "_dynamo_static_input_type" in node.meta.get("tensor_dict", {})


def _has_fixed_layout(fake: Tensor) -> bool:
    is_plain = not fake.is_conj() and not fake.is_neg()
    return is_plain and all(type(count) is int for count in (*fake.shape, *fake.stride()))


def _is_random(node: Node) -> bool:
    """It errs towards yes, which costs only a number from PyTorch's generator."""
    name = _name_of(node)
    is_tagged = _has_tag(node, torch.Tag.nondeterministic_seeded)
    if not is_tagged and not any(part in name for part in _RANDOM_FUNCTIONS):
        return False
    arguments = _named_arguments(node)
    switches = (*_RANDOM_SWITCHES, "p") if "dropout" in name else _RANDOM_SWITCHES
    return all(arguments.get(switch, True) != 0 for switch in switches)


def _named_arguments(node: Node) -> dict[str, object]:
    """With the defaults. Empty if it is not plain which overload is meant."""
    if not callable(node.target):
        return {}
    try:
        bound = normalize_function(
            node.target, node.args, dict(node.kwargs), normalize_to_only_use_kwargs=True
        )
    except RuntimeError:
        return {}
    return {} if bound is None else bound.kwargs
