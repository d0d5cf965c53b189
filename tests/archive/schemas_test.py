"""Scripts and traces the operator table, so that operators are called by their schemas.

scripts/oracle tests/archive/schemas_test.py [TEXT ...]
"""

import argparse
import io
import linecache
import random
import sys
import tempfile
import warnings
from pathlib import Path

import torch
from support import braze, difference, result_of

# isort: split
from operators_test import IMPORTS
from table import read_lines

LINES_PER_ARCHIVE = 12
# What differs from run to run, and static quantisation, which Braze lacks in archives.
LEFT_OUT = "random", "quantization"


def function_of(variant, name):
    source, scope = IMPORTS + variant.definition(name), {"__name__": "table"}
    linecache.cache[name] = len(source), None, source.splitlines(True), name
    exec(compile(source, name, "exec"), scope)
    return scope[name]


def archive_of(calls):
    """A module whose `forward` gives the results of the functions for their arguments."""
    # Instances of one class would share their `forward`.
    module, scope, results = type("Lines", (torch.nn.Module,), {})(), {}, []
    for i, (function, arguments) in enumerate(calls):
        scope[f"function{i}"] = function
        for j, x in enumerate(arguments):
            module.register_buffer(f"x{i}_{j}", x.clone())
        spelled = ", ".join(f"self.x{i}_{j}" for j in range(len(arguments)))
        results.append(f"function{i}({spelled}),")
    scripted = torch.jit.script(module)
    source = f"def forward(self):\n    return ({' '.join(results)})\n"
    scripted._c._define(scripted._concrete_type, source, scope.get)
    saved = io.BytesIO()
    torch.jit.save(scripted, saved)
    return saved.getvalue()


def run_in_pytorch(archive):
    with torch.jit.optimized_execution(False):
        return torch.jit.load(io.BytesIO(archive)).forward()


def compiled(line, number):
    """The line as a scripted function if PyTorch can make and run one, else as a traced one."""
    variant = list(line.variants(0))[-1]
    function, arguments = function_of(variant, f"line{number}"), list(variant.arguments.values())
    copies = tuple(x.clone() for x in arguments)
    for make in torch.jit.script, lambda f: torch.jit.trace(f, copies, check_trace=False):
        try:
            call = make(function), arguments
            return call, run_in_pytorch(archive_of([call]))[0]
        except Exception:  # Whatever the reason, no archive can hold this form of the line.
            continue
    return None


def faults_of(batch, path):
    path.write_bytes(archive_of([call for _, call, _ in batch]))
    done = braze("run", path, "--json", "--threads", 1, "--reference")
    if done.returncode != 0 and len(batch) > 1:
        halves = batch[: len(batch) // 2], batch[len(batch) // 2 :]
        return [fault for half in halves for fault in faults_of(half, path)]
    if done.returncode != 0:
        return [(batch[0][0], done.stderr.partition("\n")[0])]
    pairs = zip(batch, result_of(done), strict=True)
    found = [(line, difference(got, want, line.tolerance())) for (line, _, want), got in pairs]
    return [(line, text) for line, text in found if text]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", nargs="*", help="keep the lines whose place or code has one")
    parser.add_argument("--sample", type=int, help="keep so many lines")
    options = parser.parse_args()
    warnings.simplefilter("ignore")

    texts = options.texts or [""]
    lines = [x for x in read_lines() if any(text in f"{x.place} {x.code}" for text in texts)]
    lines = [x for x in lines if "raises" not in x.comment and not x.place.startswith(LEFT_OUT)]
    if options.sample:
        lines = random.Random(0).sample(lines, options.sample)
    cases = [(line, *made) for i, line in enumerate(lines) if (made := compiled(line, i))]
    failed = 0
    with tempfile.TemporaryDirectory() as folder:
        for first in range(0, len(cases), LINES_PER_ARCHIVE):
            batch = cases[first : first + LINES_PER_ARCHIVE]
            for line, text in faults_of(batch, Path(folder, "lines.pt")):
                failed += 1
                print(f"{line.place}: {line.code}\n    {text}", flush=True)
    print(
        f"{len(cases) - failed} passed, {failed} failed, {len(lines) - len(cases)} fit no archive"
    )
    return int(failed > 0 or not cases)


if __name__ == "__main__":
    sys.exit(main())
