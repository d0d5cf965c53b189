"""Times one small operator through the Python package, the C++ interface and TorchScript.

scripts/python benchmarks/call_overhead.py
"""

import inspect
import json
import statistics
import subprocess
import sys
import tempfile
import timeit
import warnings
from collections.abc import Callable

import braze
import torch

ROUNDS = 7
CALLS = 20_000


def add(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    return x + y


def time_in_python(function: Callable[..., object], x: object, y: object) -> float:
    return 1e6 * timeit.timeit("function(x, y)", globals=locals(), number=CALLS) / CALLS


def time_in_cpp(source: str) -> float:
    command = [sys.executable, "-m", "braze", "bench", source, "f32[8]", "f32[8]"]
    report = subprocess.check_output([*command, "--seconds", "0.1", "--json"])
    return 1e3 * float(json.loads(report)["median_ms"])


def main(source: str) -> None:
    x, y = torch.randn(8), torch.randn(8)
    compiled = braze.script(add)
    with warnings.catch_warnings(action="ignore"):
        scripted = torch.jit.script(add)
    torch.testing.assert_close(compiled(x, y), scripted(x, y))
    ways = {
        "Braze from C++": lambda: time_in_cpp(source),
        "Braze, PyTorch's tensors": lambda: time_in_python(compiled, x, y),
        "Braze, NumPy's arrays": lambda: time_in_python(compiled, x.numpy(), y.numpy()),
        "TorchScript": lambda: time_in_python(scripted, x, y),
        "Eager PyTorch": lambda: time_in_python(add, x, y),
    }
    rounds = [{name: way() for name, way in ways.items()} for _ in range(ROUNDS)]
    for name in ways:
        times = [each[name] for each in rounds]
        print(f"{name:26} median {statistics.median(times):.2f} µs, least {min(times):.2f} µs")


if __name__ == "__main__":
    with tempfile.NamedTemporaryFile("w", suffix=".py") as file:
        file.write(inspect.getsource(add))
        file.flush()
        main(file.name)
