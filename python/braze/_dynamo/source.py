"""Prints an FX graph as Python for Braze, with one line for each node."""

from collections.abc import Collection

import torch
from torch import SymInt, Tensor
from torch.fx import GraphModule, Node

from braze._dynamo.analysis import Analysis, attribute_of, example_of
from braze._dynamo.errors import refusal
from braze._dynamo.spelling import (
    IMPORTS,
    INTERNALS,
    Unspellable,
    expression,
    function_name,
    listed,
)

ENTRY = "forward"

_REBUILD = "{x} = {x}[0].as_strided({x}[1].shape, {x}[1].stride(), {x}[2])"


def with_storage(x: Tensor) -> tuple[Tensor, Tensor, int]:
    """A view at the start of its storage would cross without the rest."""
    count = x.untyped_storage().nbytes() // x.itemsize
    return x.as_strided((count,), (1,), 0), x, x.storage_offset()


class Source:
    """Its entry takes the inputs at `passed`, then a seed if the graph is random.

    The frozen inputs are globals, under the names of their nodes. One that is needed whole comes as
    `with_storage` gives it.
    """

    def __init__(self, module: GraphModule, analysis: Analysis, frozen: Collection[int]) -> None:
        self._lines = list(IMPORTS)
        self._nodes: dict[int, Node] = {}
        self._subgraphs: dict[GraphModule, str] = {}
        _require_closed_autocast(module)

        sizes = _sizes_of_tensors(analysis)
        self.passed = [i for i in range(len(analysis.inputs)) if i not in frozen and i not in sizes]
        parameters = [analysis.inputs[position].name for position in self.passed]
        body = [(_REBUILD.format(x=analysis.inputs[i].name), None) for i in sorted(analysis.whole)]
        body += [(f"{analysis.inputs[i].name} = {size}", None) for i, size in sizes.items()]
        if analysis.is_random:
            parameters.append("__seed__")
            body.append(("torch.manual_seed(__seed__)", None))
        statements = self._statements_of(module, analysis.inputs)
        if torch.is_autocast_enabled("cpu"):
            body.append((f"with torch.autocast('cpu', {torch.get_autocast_dtype('cpu')}):", None))
            statements = [("    " + text, node) for text, node in statements]
        self._define(ENTRY, parameters, [*body, *statements])
        self.text = "\n".join(self._lines) + "\n"

    def node_at(self, line: int) -> Node | None:
        return self._nodes.get(line)

    def _define(
        self, name: str, parameters: list[str], body: list[tuple[str, Node | None]]
    ) -> None:
        self._lines += ["", f"def {name}({', '.join(parameters)}):"]
        for text, node in body:
            self._lines.append("    " + text)
            if node is not None:
                self._nodes[len(self._lines)] = node

    def _name_of(self, subgraph: GraphModule) -> str:
        if subgraph not in self._subgraphs:
            name = self._subgraphs[subgraph] = f"__subgraph_{len(self._subgraphs)}__"
            inputs = subgraph.graph.find_nodes(op="placeholder")
            body = self._statements_of(subgraph, inputs)
            self._define(name, [node.name for node in inputs], [*body])
        return self._subgraphs[subgraph]

    def _statements_of(self, module: GraphModule, inputs: list[Node]) -> list[tuple[str, Node]]:
        given = set(inputs)
        return [(self._statement(node), node) for node in module.graph.nodes if node not in given]

    def _statement(self, node: Node) -> str:
        try:
            if node.op == "output":
                return f"return {expression(node.args[0])}"
            return f"{node.name} = {self._value_of(node)}"
        except Unspellable as what:
            raise refusal(f"{what} is not supported", node) from None

    def _value_of(self, node: Node) -> str:
        if node.op == "get_attr":
            found = attribute_of(node)
            return self._name_of(found) if isinstance(found, GraphModule) else expression(found)
        if node.op == "call_module":
            raise Unspellable(
                f"a {type(attribute_of(node)).__name__} that Dynamo did not look into"
            )
        keywords = [f"{name}={expression(value)}" for name, value in node.kwargs.items()]
        arguments = [*map(expression, node.args), *keywords]
        if isinstance(node.target, str):
            return f"{arguments[0]}.{node.target}({', '.join(arguments[1:])})"
        if node.target in INTERNALS:
            return INTERNALS[node.target].format(listed(node.args))
        return f"{function_name(node.target)}({', '.join(arguments)})"


def _sizes_of_tensors(analysis: Analysis) -> dict[int, str]:
    """Dynamo passes open sizes and strides as ints too. Braze gains by knowing whose they are."""
    spellings: dict[str, str] = {}
    for position, fake in analysis.fakes.items():
        name = analysis.inputs[position].name
        for method, counts in ("size", fake.shape), ("stride", fake.stride()):
            for dim, count in enumerate(counts):
                if isinstance(count, SymInt):
                    spellings.setdefault(str(count), f"{name}.{method}({dim})")
    return {
        position: spellings[str(count)]
        for position, count in enumerate(map(example_of, analysis.inputs))
        if isinstance(count, SymInt) and str(count) in spellings
    }


def _require_closed_autocast(module: GraphModule) -> None:
    """A block that outlasts the graph would have to change PyTorch's own state."""
    for node in module.graph.find_nodes(op="call_function", target=torch.amp._enter_autocast):
        if not node.users:
            raise refusal("an autocast block that is never left is not supported", node)
