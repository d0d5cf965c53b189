"""A program with its weights and its calls, and what PyTorch makes of it."""

import re
import textwrap
from dataclasses import dataclass, replace

import torch

HEAD = """\
import torch
import torch.nn.functional as F


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
"""
NAME = re.compile(r"self\.w\d+|\b[a-z]\d+\b")


class Unfit(Exception):
    """The program is not valid, or PyTorch does not define one answer for it."""


# How a drawn program can turn out to be invalid.
INVALID = (Unfit, RuntimeError, ArithmeticError, LookupError, NameError, TypeError, ValueError)


def name_of(dtype):
    return str(dtype).removeprefix("torch.")


def view_of(storage, dtype, offset, sizes, strides):
    return torch.empty(0, dtype=dtype).set_(storage, offset, sizes, strides)


def copied(value, copies):
    """A copy with the same strides. `copies` maps storages to theirs, which keeps overlaps."""
    if not isinstance(value, torch.Tensor):
        return value
    storage = value.untyped_storage()
    if storage not in copies:
        copies[storage] = storage.clone()
    return view_of(
        copies[storage], value.dtype, value.storage_offset(), value.shape, value.stride()
    )


def described(name, call):
    value = call[name]
    if not isinstance(value, torch.Tensor):
        return f"{name} = {value}"
    text = f"{name}: {name_of(value.dtype)}{list(value.shape)}"
    if not value.is_contiguous() or value.storage_offset():
        text += f" strides {list(value.stride())} offset {value.storage_offset()}"
    for other, x in call.items():
        if other < name and torch.is_tensor(x) and x.untyped_storage() is value.untyped_storage():
            return f"{text} in the memory of {other}"
    return text


@dataclass(frozen=True)
class Program:
    seed: int
    body: str  # Statements, the last of which returns a list.
    weights: dict  # Tensors by name.
    calls: list  # For each call, its tensors and ints by name.

    def pruned(self):
        """Without the weights and the arguments that it does not mention."""
        names = set(NAME.findall(self.body))
        return replace(
            self,
            weights={name: x for name, x in self.weights.items() if f"self.{name}" in names},
            calls=[{name: call[name] for name in call if name in names} for call in self.calls],
        )

    def tensors(self):
        values = [x for named in (self.weights, *self.calls) for x in named.values()]
        return list(filter(torch.is_tensor, values))

    def source(self):
        buffers = "".join(
            f'        self.register_buffer("{name}", '
            f"torch.empty({list(x.shape)}, dtype={x.dtype}))\n"
            for name, x in self.weights.items()
        )
        forward = f"    def forward({', '.join(['self', *self.calls[0]])}):\n"
        body = textwrap.indent(self.body, 8 * " ")
        return f"{HEAD}{buffers}\n{forward}{body}\n\n\nmodel = Model()\n"

    def __str__(self):
        calls = (", ".join(described(name, call) for name in call) for call in self.calls)
        return self.source() + "".join(f"# Call with {call}\n" for call in calls)

    def run(self, watch):
        """In PyTorch, under `watch`: for each call, its results and then its arguments."""
        scope = {}
        exec(self.source(), scope)
        model = scope["model"]
        for name, weight in self.weights.items():
            setattr(model, name, weight.clone())
        outcomes = []
        for call in self.calls:
            copies = {}
            arguments = [copied(value, copies) for value in call.values()]
            with watch:
                results = model.forward(*arguments)
            state = {getattr(model, name).untyped_storage() for name in self.weights}
            if any(torch.is_tensor(x) and x.untyped_storage() in state for x in results):
                raise Unfit("a later call may change this one's result")
            outcomes.append(results + arguments)
        return outcomes
