"""Each kind of program that `torch.jit.save` writes gives PyTorch's results."""

import math
import struct
import unittest
from enum import Enum
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from support import Case, braze, repack
from torch import Tensor, nn
from torch.nn.utils import parametrizations, rnn


def network():
    layers = nn.Conv2d(3, 4, 3, padding=1), nn.BatchNorm2d(4), nn.ReLU(True), nn.MaxPool2d(2)
    model = nn.Sequential(*layers, nn.Upsample(scale_factor=1.5, mode="bilinear"), nn.Dropout())
    model[1].running_mean.normal_()
    return model


class Stream(nn.Module):
    def __init__(self):
        super().__init__()
        self.cell, self.state, self.steps = nn.GRUCell(3, 4), torch.zeros(0), 0

    def forward(self, x: Tensor) -> Tensor:
        self.state = self.cell(x, self.state if len(self.state) else None)
        self.steps += 1
        return self.state

    @torch.jit.export
    def run(self, xs: Tensor) -> tuple[Tensor, int]:
        with torch.no_grad():
            outputs = [self.forward(xs[i]) for i in range(0, xs.size(0), 2)]
        return torch.stack(outputs), self.steps


class Restored(nn.Module):
    def __init__(self):
        super().__init__()
        self.table, self.gain = torch.randn(4), 3.0

    @torch.jit.export
    def __getstate__(self):
        return self.table, self.gain, self.training

    @torch.jit.export
    def __setstate__(self, state: tuple[Tensor, float, bool]):
        state[0][1:].add_(1)
        self.table, self.gain, self.training = state[0], float(state[0][2]) * state[1], state[2]

    def forward(self, x: Tensor) -> Tensor:
        return x * self.gain + self.table


class Colour(Enum):
    RED = "r"
    BLUE = "b"


class Pair(NamedTuple):
    value: Tensor
    label: str


class Mean:
    def __init__(self):
        self.total, self.count = torch.zeros(1), 0

    def __enter__(self):
        self.count += 1

    def __exit__(self, kind: Any, value: Any, trace: Any):
        self.total = self.total / self.count


@torch.jit.interface
class Expert(nn.Module):
    def forward(self, input: Tensor) -> Tensor:  # noqa: A002
        pass


class Module(nn.Module):
    """Its name is one of the serialised code's own."""

    def __init__(self):
        super().__init__()
        self.experts = nn.ModuleList([nn.Linear(3, 3), nn.Softplus()])
        self.named = nn.ModuleDict({"a": nn.Tanh(), "b": nn.Linear(3, 3)})
        self.colour, self.mean, self.sizes = Colour.BLUE, Mean(), {"é": [1, 2]}

    def forward(self, x: Tensor, index: int, key: str, extra: int | list[int] | None) -> Pair:
        first: Expert = self.experts[index]
        second: Expert = self.named[key]
        future = torch.jit.fork(second.forward, first.forward(x))
        with self.mean, self.mean:
            self.mean.total = self.mean.total + torch.jit.wait(future)
        if torch.jit.isinstance(extra, list[int]):
            self.mean.total += extra[0]
        return Pair(self.mean.total, f"{self.colour.name} {self.colour.value} {self.sizes}")


class Aliases(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("pool", torch.randn(6, 3))
        self.register_buffer("row", self.pool[2])
        self.register_buffer("spread", self.pool[2, 1].expand(3))
        self.register_buffer("flags", torch.tensor([True, False, True]))

    def forward(self, x: Tensor) -> Tensor:
        self.row.add_(x)
        return (self.pool.sum(0) + self.spread)[self.flags]


class Attributes(nn.Module):
    def __init__(self):
        super().__init__()
        self.place, self.kind, self.unused = (
            torch.device("cpu"),
            torch.float64,
            torch.eye(2).to_sparse(),
        )
        self.turn, self.waves = 1 + 2j, torch.randn(3, dtype=torch.complex64)
        self.numbers = [2**40, -70000], [1.5], [True], [torch.ones(1)]

    def forward(self, x: Tensor):
        return x.to(self.place, self.kind), self.waves * self.turn, self.numbers


class Packed(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(3, 4, bidirectional=True)

    def forward(self, x: Tensor, lengths: Tensor):
        output, state = self.lstm(rnn.pack_padded_sequence(x, lengths, enforce_sorted=False))
        return rnn.pad_packed_sequence(output), state


class Attention(nn.Module):
    def __init__(self):
        super().__init__()
        self.attention = nn.MultiheadAttention(8, 2, batch_first=True)

    def forward(self, x: Tensor, padding: Tensor):
        return self.attention(x, x, x, key_padding_mask=padding)


def old_arithmetic(n: Tensor):
    return n / 4, n.clone().div_(-3), n / 2.0, torch.full([2], 7), 7 / len(n)


def numbers(a: int, b: float):
    powers = a**2, b**a, math.sqrt(b) != math.sqrt(b), a / 0.0, round(b), math.floor(b)
    return powers, a // -2, a % -2, b // 0.1, max(a, b), math.log(a, 2), str(b * 4), str([b, 0.1])


def strings(text: str):
    pieces = len(text), text.upper(), text.find("t"), text[1:3], [ord(c) for c in text]
    shown = "%d-%s" % (len(text), "a")  # noqa: UP031
    return pieces, shown, "".join([c for c in text]), text.split("é"), text.strip(), text.isalpha()


def containers(items: list[int], x: Tensor):
    table = {str(item): item for item in items}
    del table["1"]
    parts = x.chunk(2)
    parts.append(x)
    for item in items:
        if item > 2:
            return table.popitem(), sorted(items)[::-1], parts
    raise KeyError("none is large")


def sized(x: Tensor):
    rows = x.size(0) // 2
    rows += 1
    return x[:rows].reshape(-1, x.size(1) * 2 - x.size(1)) / x.size(1) ** 0.5, x.size(0) % 3


class Programs(Case):
    def test_scripted_traced_and_frozen(self):
        model, example = network().eval(), torch.randn(1, 3, 6, 6)
        frozen = torch.jit.freeze(torch.jit.script(model))
        for program in model, torch.jit.trace(model, example), frozen:
            self.assert_agrees(self.saved(program), torch.randn(2, 3, 9, 8))

    def test_saved_in_training_mode_on_a_gpu_and_repacked(self):
        cpu, cuda = [b"X" + struct.pack("<I", len(name)) + name for name in (b"cpu", b"cuda:0")]
        path = repack(self.saved(network().train()), lambda _, data: data.replace(cpu, cuda))
        self.assert_agrees(path, torch.randn(2, 3, 4, 4))

    def test_state_whose_rank_changes(self):
        self.assert_agrees(self.saved(Stream()), torch.randn(7, 2, 3), method="run")

    def test_a_submodules_method(self):
        model, x = nn.Sequential(nn.ELU(), nn.Sequential(nn.Tanh())), torch.randn(3)
        for entry in "1", "1.0.forward":
            self.assert_gives(x.tanh(), self.saved(model), x, flags=["--entry", entry])

    def test_setstate(self):
        self.assert_agrees(self.saved(Restored()), torch.randn(4))

    def test_interfaces_enums_and_classes(self):
        path = self.saved(Module())
        self.assert_agrees(path, torch.randn(3), 0, "a", [5])
        self.assert_agrees(path, torch.randn(3), 1, "b", 5)

    def test_views_of_one_storage(self):
        self.assert_agrees(self.saved(Aliases()), torch.randn(3))

    def test_attributes_of_every_kind(self):
        self.assert_agrees(self.saved(Attributes()), torch.randn(2))

    def test_packed_sequences(self):
        self.assert_agrees(self.saved(Packed()), torch.randn(4, 3, 3), torch.tensor([2, 4, 1]))

    def test_the_encoders_nested_tensors(self):
        layer = nn.TransformerEncoderLayer(8, 2, 12, batch_first=True)
        path = self.saved(nn.TransformerEncoder(layer, 1))
        for mask in [False, False, True], [False, True, False]:
            self.assert_agrees(path, torch.randn(2, 3, 8), None, torch.tensor([mask, mask]))

    def test_fused_attention(self):
        arguments = torch.randn(2, 3, 8), torch.tensor([[False, False, True], [False] * 3])
        self.assert_agrees(self.saved(torch.jit.trace(Attention().eval(), arguments)), *arguments)

    def test_weight_norm_in_a_trace(self):
        model, x = parametrizations.weight_norm(nn.ConvTranspose1d(2, 3, 3)), torch.randn(1, 2, 5)
        self.assert_agrees(self.saved(torch.jit.trace(model, x)), x)

    def test_quantised_weights_stay_int8(self):
        quantization = torch.ao.quantization
        kinds = {
            "0": quantization.default_dynamic_qconfig,
            "1": quantization.per_channel_dynamic_qconfig,
            "2": quantization.float16_dynamic_qconfig,
        }
        model = nn.Sequential(*[nn.Linear(16, 16) for _ in kinds])
        path = self.saved(quantization.quantize_dynamic(model, kinds))
        self.assert_agrees(path, torch.randn(2, 16), tolerance=3e-2)
        self.assertIn(
            "i8 x 256", braze("inspect", path, "f32[2,16]", "--stage", "optimized").stdout
        )

    def test_older_meanings(self):
        path = self.saved(old_arithmetic)
        for version in b"3", b"4", b"5":
            repack(path, lambda name, data, v=version: v if name.endswith("version") else data)
            self.assert_agrees(path, torch.tensor([-9.0, 7, 2]))
        path = self.saved(torch.jit.CompilationUnit("def f(n):\n return n / 4, n.div_(-3)\n").f)
        repack(path, lambda name, data: b"3" if name.endswith("version") else data)
        self.assert_agrees(path, torch.tensor([-9, 7, 2]))

    def test_the_stft_of_2021(self):
        def spectrum(x):
            return torch.ops.aten.stft(x, 8, 2, 8, None, False, None)

        x = torch.randn(20)
        expected = torch.view_as_real(torch.stft(x, 8, 2, center=False, return_complex=True))
        self.assert_gives(expected, self.saved(spectrum), x)

    def test_numbers_strings_and_containers(self):
        self.assert_agrees(self.saved(numbers), 7, -2.5)
        self.assert_agrees(self.saved(strings), " été\r")
        self.assert_agrees(self.saved(containers), [2, 1, 5, 4], torch.randn(4))

    def test_the_type_of_an_empty_list_is_never_guessed(self):
        def asking(other, value):
            source = f"""
def f(n: int):
    x: Union[List[int], {other}] = [n] * abs(n)
    if n < 0:
        x = {value}
    return isinstance(x, List[int])
"""
            return self.saved(torch.jit.CompilationUnit(source).f)

        self.assert_agrees(asking("str", "'a'"), 0)
        self.assert_agrees(asking("List[str]", "['a']"), -1)
        self.assert_refuses(3, "type of an empty list", "run", asking("List[str]", "['a']"), 0)

    def test_a_traces_sizes_are_known(self):
        path = self.saved(torch.jit.trace(sized, torch.randn(4, 3)))
        self.assert_agrees(path, torch.randn(7, 5))
        heads = torch.jit.trace(lambda x: F.relu(x.view(x.size(0) * 2, -1)), torch.randn(3, 4))
        graph = braze("inspect", self.saved(heads), "f32[5,4]", "--stage", "optimized").stdout
        self.assertIn("[10, 2]", graph)


if __name__ == "__main__":
    unittest.main()
