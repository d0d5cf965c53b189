"""Times programs under Braze and under its peers in turns, and prints a table.

Modules run on their random initial weights. docs/performance.md says what to install.
"""

import argparse
import json
import os
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections import defaultdict
from pathlib import Path

import torch
from chart import draw
from peers import PEERS, Runner, Wrapper
from safetensors.torch import save_file

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = "benchmarks/programs.py"
ROUNDS = 5
WARM_CALLS = 3
# Long enough for the threads of the last turn to stop spinning.
PAUSE_SECONDS = 0.25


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
        "Recurrence, 50 steps": (PROGRAMS, "recurrence", [normal(50, 1, 64), normal(64, 64)]),
        "ResNet-18, one image": ("examples/resnet18.py", "model.network", [normal(1, 3, 224, 224)]),
        "MiniLM, 128 tokens": (
            "examples/minilm.py",
            "model",
            [integers(30000, (1, 128)), torch.ones(1, 128, dtype=torch.int64)],
        ),
    }


def median_ms(run: Runner, seconds: float) -> float:
    time.sleep(PAUSE_SECONDS)
    times = []
    run()
    end = time.perf_counter() + seconds
    while (start := time.perf_counter()) < end:
        run()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def set_up_peers(file: str, entry: str, arguments: list[torch.Tensor]) -> dict[str, Runner]:
    runners = {}
    for name, set_up in PEERS.items():
        module = Wrapper(eval(entry, runpy.run_path(str(ROOT / file)))).eval()
        try:
            run = set_up(module, tuple(arguments))
            for _ in range(WARM_CALLS):
                run()
            runners[name] = run
        except Exception as error:
            print(f"{name} cannot run {file} {entry}: {str(error)[:200]}", file=sys.stderr)
    return runners


def compare(
    file: str, entry: str, arguments: list[torch.Tensor], options: argparse.Namespace
) -> dict[str, float]:
    """Milliseconds: for Braze's first call, its later calls, and those of each peer that runs."""
    runners = set_up_peers(file, entry, arguments)
    rounds = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        inputs = Path(folder) / "inputs.safetensors"
        save_file({str(i): x.clone() for i, x in enumerate(arguments)}, inputs)
        command = [options.braze, "bench", ROOT / file, "--entry", entry, "--json"]
        command += ["--seconds", str(options.seconds), "--threads", str(options.threads)]
        command += [f"{inputs}:{i}" for i in range(len(arguments))]
        for _ in range(ROUNDS):
            time.sleep(PAUSE_SECONDS)
            braze = json.loads(
                subprocess.check_output(command, env=os.environ | {"BRAZE_CACHE_DIR": "off"})
            )
            rounds["first"].append(braze["first_call_ms"])
            rounds["Braze"].append(braze["median_ms"])
            for name, run in runners.items():
                rounds[name].append(median_ms(run, options.seconds))
    return {name: statistics.median(times) for name, times in rounds.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--braze", default=ROOT / "build" / "braze")
    parser.add_argument("--seconds", type=float, default=0.3, help="of each turn")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--chart", type=Path, metavar="FILE.svg")
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    torch.set_grad_enabled(False)
    torch.manual_seed(0)
    warnings.simplefilter("ignore")
    print(f"| Program | Braze | {' | '.join(PEERS)} | Ratio | First call |")
    print("|---" * (len(PEERS) + 4) + "|")
    ratios = {}
    for name, case in cases().items():
        times = compare(*case, options)
        ratios[name] = {peer: times[peer] / times["Braze"] for peer in PEERS if peer in times}
        cells = [f"{times[who]:.3g}" if who in times else "fails" for who in ["Braze", *PEERS]]
        cells += [f"**{min(ratios[name].values()):.2f}**", f"{times['first']:.0f}"]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    if options.chart:
        draw(ratios, options.chart)


if __name__ == "__main__":
    main()
