"""Draws random programs, and compares what Braze makes of each with eager PyTorch.

    scripts/build random_runner
    scripts/oracle tests/random/programs_test.py --seeds 0:20000 --jobs 2

Each program runs optimised and as the reference. Some also run as a compiled library, or under the
CUDA emulator. A seed alone decides its program. One that fails is shrunk and printed.
"""

import argparse
import collections
import contextlib
import functools
import multiprocessing
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import safetensors.torch
import torch
from generate import generate
from judge import Judge
from program import INVALID
from runner import STRETCH, Failed, Refused, Runner
from shrink import shrunk

# One program in so many runs in each way.
WAYS = {"optimised": 1, "reference": 1, "library": 23, "cuda": 29}
MOST_REFUSED = 0.02  # Of the programs. More would leave too little compared.
MOST_SKIPPED = 0.001  # Of the rounded elements.


def keep(program, folder):
    """As files for `braze run`, in which each argument is contiguous and on its own."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "program.py").write_text(str(program))
    files = {f"call{i}": call for i, call in enumerate(program.calls)}
    for name, values in (files | {"weights": program.weights}).items():
        tensors = {
            key: x.clone(memory_format=torch.contiguous_format)
            for key, x in values.items()
            if torch.is_tensor(x) and x.dtype != torch.complex128
        }
        safetensors.torch.save_file(tensors, folder / f"{name}.safetensors")


class Batch:
    """Checks some seeds with one runner, and collects counts and what there is to say."""

    def __init__(self, options):
        self.options = options
        self.runner = Runner(options.build)
        self.counts = collections.Counter()
        self.text = ""

    def check(self, seed):
        judge = generate(seed)
        self.counts["programs"] += 1
        if self.options.show:
            self.text += f"# Seed {seed}\n{judge.program}\n"
        for way in self.options.ways or [way for way in WAYS if seed % WAYS[way] == 0]:
            try:
                fault = self.fault_of(judge, way, self.counts)
            except Refused as refusal:
                self.counts["refused"] += 1
                self.text += f"Seed {seed} is refused, {way}: {str(refusal).splitlines()[0]}\n"
                continue
            self.counts[way] += 1
            if fault:
                self.counts["failed"] += 1
                self.report(judge.program, way, fault)
                return

    def fault_of(self, judge, way, counts):
        try:
            outcomes = self.runner.run(judge.program, way)
        except Failed as failure:
            return str(failure)
        return judge.difference(outcomes, counts)

    def fault_in(self, program, way):
        """The same for a program that the shrinker has made, and which may be invalid."""
        try:
            return self.fault_of(Judge(program), way, collections.Counter())
        except (*INVALID, AttributeError, SyntaxError, Refused):
            return None

    def report(self, program, way, fault):
        if not self.options.whole:
            program = shrunk(program, functools.partial(self.fault_in, way=way))
            fault = self.fault_in(program, way) or fault
        if self.options.keep:
            keep(program, self.options.keep / str(program.seed))
        self.text += f"Seed {program.seed} fails, {way}: {fault}\n\n{program}\n"


def check(seeds, options):
    batch = Batch(options)
    with contextlib.closing(batch.runner):
        for seed in seeds:
            if batch.counts["failed"] < options.failures:
                batch.check(seed)
    return batch.counts, batch.text


def summary(counts):
    ways = ", ".join(f"{counts[way]} {way}" for way in WAYS)
    return (
        f"{counts['programs']} programs, {counts['failed']} failed, {counts['refused']} refused."
        f" Compared: {ways}. Elements: {counts['exact']} exact, {counts['rounded']} rounded,"
        f" {counts['skipped']} skipped as ill-conditioned."
    )


def seed_range(text):
    first, _, end = text.partition(":")
    return range(int(first), int(end or int(first) + 1))


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seeds", type=seed_range, default="0:500", help="SEED or FIRST:END")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[2] / "build")
    parser.add_argument("--ways", nargs="+", choices=WAYS, help="run every program in these")
    parser.add_argument("--failures", type=int, default=1, help="stop after so many")
    parser.add_argument("--whole", action="store_true", help="do not shrink")
    parser.add_argument("--show", action="store_true", help="print every program")
    parser.add_argument("--keep", type=Path, help="a folder for failing programs and their data")
    return parser.parse_args()


def set_up_pytorch():
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    # Its plain kernels follow the definitions, and compile nothing for each new shape.
    torch.backends.mkldnn.enabled = False
    torch.backends.nnpack.set_flags(False)


def main():
    options = parse_options()
    set_up_pytorch()
    batches = [options.seeds[i : i + STRETCH] for i in range(0, len(options.seeds), STRETCH)]
    counts, start = collections.Counter(), time.monotonic()
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("fork")) as pool:
        for more, text in pool.map(functools.partial(check, options=options), batches):
            counts += more
            print(text, end="", flush=True)
            if counts["failed"] >= options.failures:
                pool.shutdown(cancel_futures=True)
                break
            if counts["programs"] % (10 * STRETCH) == 0:
                print(f"{time.monotonic() - start:.0f} s: {summary(counts)}", flush=True)
    print(summary(counts))
    is_thin = (
        counts["refused"] > MOST_REFUSED * counts["programs"]
        or counts["skipped"] > MOST_SKIPPED * counts["rounded"]
    )
    if is_thin:
        print("Too much was refused or skipped.")
    return int(counts["failed"] > 0 or is_thin)


if __name__ == "__main__":
    sys.exit(main())
