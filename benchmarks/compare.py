"""Times programs under Braze and under eager PyTorch in turns, and prints a table.

Needs torch and safetensors. Modules run on their random initial weights.
"""

import argparse
import json
import os
import runpy
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import torch
from safetensors.torch import save_file

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = "benchmarks/programs.py"
ROUNDS = 5


def cases() -> dict[str, tuple[str, str, list[torch.Tensor]]]:
    """By name: the file, the entry and its arguments."""
    normal, integers = torch.randn, torch.randint
    return {
        "GELU times sigmoid, 1024 x 1024": (PROGRAMS, "gated", [*normal(2, 1024, 1024)]),
        "Sum and layer norm, 1024 x 1024": (PROGRAMS, "normalised_sum", [*normal(2, 1024, 1024)]),
        "Log-softmax and NLL, 256 x 16384": (
            PROGRAMS,
            "classification_loss",
            [normal(256, 16384), integers(16384, (256,))],
        ),
        "Two-layer MLP, one row": (PROGRAMS, "small_mlp()", [normal(1, 32)]),
        "Recurrence, 200 steps": (PROGRAMS, "recurrence", [normal(200, 1, 64), normal(64, 64)]),
        "ResNet-18, one photograph": (
            "examples/resnet18.py",
            "model",
            [integers(256, (300, 451, 3), dtype=torch.uint8)],
        ),
        "MiniLM, 128 tokens": (
            "examples/minilm.py",
            "model",
            [integers(30000, (1, 128)), torch.ones(1, 128, dtype=torch.int64)],
        ),
    }


def median_ms(call: Callable[..., object], arguments: list[torch.Tensor], seconds: float) -> float:
    times = []
    with torch.inference_mode():
        call(*arguments)
        end = time.perf_counter() + seconds
        while (start := time.perf_counter()) < end:
            call(*arguments)
            times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def compare(
    file: str, entry: str, arguments: list[torch.Tensor], options: argparse.Namespace
) -> tuple[float, float, float]:
    """Braze's first call, its later calls, and PyTorch's, in milliseconds."""
    call = eval(entry, runpy.run_path(str(ROOT / file)))
    if isinstance(call, torch.nn.Module):
        call.eval()
    rounds = []
    with tempfile.TemporaryDirectory() as folder:
        inputs = Path(folder) / "inputs.safetensors"
        save_file({str(i): x.clone() for i, x in enumerate(arguments)}, inputs)
        command = [options.braze, "bench", ROOT / file, "--entry", entry, "--json"]
        command += ["--seconds", str(options.seconds), "--threads", str(options.threads)]
        command += [f"{inputs}:{i}" for i in range(len(arguments))]
        for _ in range(ROUNDS):
            braze = json.loads(
                subprocess.check_output(command, env=os.environ | {"BRAZE_CACHE_DIR": "off"})
            )
            eager = median_ms(call, arguments, options.seconds)
            rounds.append((braze["first_call_ms"], braze["median_ms"], eager))
    first, later, eager = (statistics.median(column) for column in zip(*rounds, strict=True))
    return first, later, eager


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--braze", default=ROOT / "build" / "braze")
    parser.add_argument("--seconds", type=float, default=0.5, help="of each turn")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    torch.manual_seed(0)
    print("| Program | Braze, ms | Eager PyTorch, ms | Ratio | Braze's first call, ms |")
    print("|---|---|---|---|---|")
    for name, case in cases().items():
        first, later, eager = compare(*case, options)
        print(f"| {name} | {later:.3g} | {eager:.3g} | {eager / later:.1f} | {first:.0f} |")


if __name__ == "__main__":
    main()
