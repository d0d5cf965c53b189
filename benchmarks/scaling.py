"""How the cost of a first run grows with a program, in CPU time and peak memory.

    python3 benchmarks/scaling.py [--scale FACTOR] [CASE ...]

Each case runs at one size and at ten times that, without the kernel cache. The status is 1 if
either cost grows more than 15 times.
"""

import argparse
import json
import os
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

BRAZE = Path(os.environ.get("BRAZE", Path(__file__).resolve().parents[1] / "build" / "braze"))
MOST_GROWTH = 15
HEAD = "import torch\nfrom torch import nn\n"

# A case gives its source for a size, and may write other files to the folder.
Case = Callable[[int, Path], str]


def function(lines: list[str], result: str = "x") -> str:
    return "def model(x):\n" + "".join(f"    {line}\n" for line in [*lines, f"return {result}"])


def layers(count: int, folder: Path) -> str:
    block = "nn.Sequential(nn.Linear(16, 16), nn.LayerNorm(16), nn.ReLU())"
    return f"model = nn.Sequential(*[{block} for _ in range({count})])"


def transformer(count: int, folder: Path) -> str:
    return f"model = nn.TransformerEncoder(nn.TransformerEncoderLayer(16, 2, 32), {count})"


def layers_with_state(count: int, folder: Path) -> str:
    return f"""
class Layer(nn.Module):
    def __init__(self):
        super().__init__()
        self.last = None
        self.history = []

    def forward(self, x):
        self.last = x
        self.history.append(x)
        return x + 1

model = nn.Sequential(*[Layer() for _ in range({count})])
"""


def lines(count: int, folder: Path) -> str:
    return function(["x = x.sin() + x.sum()"] * count)


def pointwise_lines(count: int, folder: Path) -> str:
    return function(["x = x * x + 1"] * count)


def writes(count: int, folder: Path) -> str:
    return function([f"x[{i % 4}] += x[{(i + 1) % 4}]" for i in range(count)])


def branches(count: int, folder: Path) -> str:
    return function(["if x[0, 0] > 0: x = -x"] * count)


def loops(count: int, folder: Path) -> str:
    return function(["for _ in range(20): x = x.sin()"] * count)


def lists(count: int, folder: Path) -> str:
    grow = [
        "rows = []",
        "for i in range(int(x[0, 0] > 0) + 1): rows.append(x[i])",
        "x = x + rows[-1]",
    ]
    return function(grow * count)


def functions(count: int, folder: Path) -> str:
    definitions = "".join(f"def f{i}(x):\n    return x + {i}\n" for i in range(count))
    return definitions + function(["n = 0", *(f"n = f{i}(n)" for i in range(count))], "n")


def variables(count: int, folder: Path) -> str:
    names = [f"v{i}" for i in range(count)]
    return function([f"{name} = x = x.softmax(1)" for name in names], f"[{', '.join(names)}]")


def weights(count: int, folder: Path) -> str:
    table = {
        f"parts.{i}": {"dtype": "F32", "shape": [16], "data_offsets": [64 * i, 64 * i + 64]}
        for i in range(count)
    }
    header = json.dumps(table).encode()
    header += b" " * (-len(header) % 8)
    (folder / "weights").write_bytes(struct.pack("<Q", len(header)) + header + bytes(64 * count))
    return f"""
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.parts = nn.ParameterList([nn.Parameter(torch.randn(16)) for _ in range({count})])

    def forward(self, x):
        return [x * part for part in self.parts]

model = Net()
"""


CASES: dict[Case, int] = {
    layers: 100,
    transformer: 20,
    layers_with_state: 50,
    lines: 500,
    pointwise_lines: 1000,
    writes: 300,
    branches: 200,
    loops: 50,
    lists: 20,
    functions: 2000,
    variables: 300,
    weights: 500,
}


def cost(case: Case, size: int) -> tuple[float, float]:
    """Seconds and megabytes."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "program.py").write_text(HEAD + case(size, folder))
        command = [BRAZE.resolve(), "run", "program.py", "f32[4,16]", "--threads=1", "--output=out"]
        if (folder / "weights").exists():
            command.append("--weights=weights")
        process = subprocess.Popen(command, cwd=folder, env=os.environ | {"BRAZE_CACHE_DIR": "off"})
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{case.__name__} fails at the size {size}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def main() -> int:
    by_name = {case.__name__: case for case in CASES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(by_name))
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size")
    options = parser.parse_args()
    worst = 0.0
    for name in options.cases or by_name:
        size = round(CASES[by_name[name]] * options.scale)
        small, large = cost(by_name[name], size), cost(by_name[name], 10 * size)
        time, memory = large[0] / small[0], large[1] / small[1]
        worst = max(worst, time, memory)
        print(
            f"{name:18} {size:5} -> {10 * size:6}  {small[0]:5.2f} -> {large[0]:6.2f} s"
            f" ({time:4.1f}x)  {small[1]:4.0f} -> {large[1]:5.0f} MB ({memory:4.1f}x)",
            flush=True,
        )
    return int(worst > MOST_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
