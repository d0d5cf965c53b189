"""Lets PyTorch spell out, in its own operators, the parts of a graph that have no name in Braze.

Those are each `vmap`, which Dynamo records as a series of changes of mode, and Python functions
that it has not looked into, such as NumPy's and those that are `allow_in_graph`.
"""

import inspect
import operator
from collections.abc import Iterator
from typing import Any

import torch
from torch._functorch import predispatch
from torch._ops import OpOverload, OpOverloadPacket
from torch.fx import GraphModule, Interpreter, Node
from torch.fx.experimental.proxy_tensor import make_fx

from braze._dynamo.analysis import example_of
from braze._dynamo.spelling import INTERNALS, Unspellable, function_name

# PyTorch's other unnamed functions may change some mode, which a trace would lose.
_PURE_MODULES = ("torch._dynamo.utils", "torch.masked")


def retrace_opaque_parts(module: GraphModule) -> None:
    for each in list(module.modules()):
        if isinstance(each, GraphModule):
            for part in list(_opaque_parts(each)):
                _replace(each, part)


def _opaque_parts(module: GraphModule) -> Iterator[list[Node]]:
    part: list[Node] = []
    depth = 0
    for node in module.graph.nodes:
        depth += node.target is predispatch._vmap_increment_nesting
        if depth > 0 or _is_opaque(node):
            part.append(node)
        elif part:
            yield part
            part = []
        depth -= node.target is predispatch._vmap_decrement_nesting


def _is_opaque(node: Node) -> bool:
    if node.op != "call_function" or node.target in INTERNALS:
        return False
    if inspect.isbuiltin(node.target) or isinstance(node.target, (OpOverload, OpOverloadPacket)):
        return False
    try:
        function_name(node.target)
    except Unspellable:
        home = getattr(node.target, "__module__", None) or ""
        return not home.startswith("torch.") or home.startswith(_PURE_MODULES)
    return False


def _replace(module: GraphModule, part: list[Node]) -> None:
    """With a call of a subgraph."""
    inside = set(part)
    read = dict.fromkeys(each for node in part for each in node.all_input_nodes)
    inputs = [node for node in read if node not in inside]
    outputs = [node for node in part if not inside.issuperset(node.users)]

    def run(*values: Any) -> list[Any]:
        interpreter = Interpreter(module)
        interpreter.env = dict(zip(inputs, values, strict=True))
        for node in part:
            interpreter.env[node] = interpreter.run_node(node)
        return [interpreter.env[node] for node in outputs]

    name = f"retraced_{part[0].name}"
    # Dynamo offers back ends a fake mode that need not be the one of its examples.
    with torch._guards.tracing(None):
        traced = make_fx(run, tracing_mode="symbolic")(*map(example_of, inputs))
    module.add_submodule(name, traced)
    graph = module.graph
    with graph.inserting_before(part[0]):
        call = graph.call_function(torch.ops.higher_order.wrap, (graph.get_attr(name), *inputs))
        call.stack_trace = next(filter(None, (node.stack_trace for node in part)), None)
        for index, output in enumerate(outputs):
            result = graph.call_function(operator.getitem, (call, index))
            output.replace_all_uses_with(result, propagate_meta=True)
    for node in reversed(part):
        graph.erase_node(node)
