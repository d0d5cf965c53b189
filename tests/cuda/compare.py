"""Runs the cases in files on the CPU and on the GPU, and compares the results.

    tests/cuda/emulate python3 tests/cuda/compare.py tests/cuda/cases/sorting.py [--only TEXT]

A case is a function named `case_...` that takes nothing, and returns tensors or numbers, in lists
if it likes. Random numbers are the same on both devices, but `randn` only to within rounding.
$BRAZE names the executable.
"""

import argparse
import json
import math
import os
import re
import subprocess
import sys
from pathlib import Path

BRAZE = Path(os.environ.get("BRAZE", Path(__file__).parents[2] / "build" / "braze")).resolve()
# Times the magnitude of an element plus that of a typical one. Both sides may round a half.
TOLERANCES = {"float16": 4e-3, "bfloat16": 3e-2, "float32": 1e-4, "float64": 1e-10}
TOLERANCES |= {"complex64": TOLERANCES["float32"], "complex128": TOLERANCES["float64"]}


class CommandFailed(Exception):
    pass


def cases_in(file):
    return re.findall(r"^def (case_\w+)\(", Path(file).read_text(), re.MULTILINE)


def calling(cases):
    """The options that make one entry of the cases."""
    return ["--entry", f"lambda: [{', '.join(f'{case}()' for case in cases)}]"]


def result_of(words, device):
    command = [BRAZE, "run", *words, "--device", device, "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0 or done.stderr:
        raise CommandFailed(f"status {done.returncode} on {device}: {done.stderr.strip()}")
    return json.loads(done.stdout.splitlines()[-1])


def numbers_in(tensor):
    data = tensor["data"]
    return list(map(float, sum_of_lists(data) if "complex" in tensor["dtype"] else data))


def sum_of_lists(lists):
    return [item for each in lists for item in each]


def tensor_difference(got, expected):
    if (got["dtype"], got["shape"]) != (expected["dtype"], expected["shape"]):
        return f"{got['dtype']}{got['shape']}, not {expected['dtype']}{expected['shape']}"
    if expected["dtype"] not in TOLERANCES:
        pairs = enumerate(zip(got["data"], expected["data"], strict=True))
        return next(f"element {i} is {a}, not {b}" for i, (a, b) in pairs if a != b)
    tolerance, wanted = TOLERANCES[expected["dtype"]], numbers_in(expected)
    sizes = sorted(abs(value) for value in wanted if math.isfinite(value) and value != 0)
    typical = sizes[len(sizes) // 2] if sizes else 0
    for i, (a, b) in enumerate(zip(numbers_in(got), wanted, strict=True)):
        is_near = math.isfinite(b) and abs(a - b) <= tolerance * (abs(b) + typical)
        if not (is_near or a == b or (math.isnan(a) and math.isnan(b))):
            return f"element {i} is {a}, not {b}"
    return None


def difference(got, expected):
    """The first one, in words, or None."""
    if got == expected:
        return None
    if isinstance(got, dict) and isinstance(expected, dict) and got.keys() == expected.keys():
        if "dtype" in got:
            return tensor_difference(got, expected)
        return difference(list(got.values()), list(expected.values()))
    if isinstance(got, list) and isinstance(expected, list) and len(got) == len(expected):
        found = (difference(a, b) for a, b in zip(got, expected, strict=True))
        return next((f"item {i}: {text}" for i, text in enumerate(found) if text), None)
    if isinstance(got, float) and isinstance(expected, float):
        if math.isclose(got, expected, rel_tol=TOLERANCES["float32"]):
            return None
    return f"{got!s:.200}, not {expected!s:.200}"


def faults_of(file, cases):
    """Runs the cases as one program. Only if that fails does each run alone, to name the cause."""
    words = [file, *calling(cases)]
    try:
        results = zip(cases, result_of(words, "cuda"), result_of(words, "cpu"), strict=True)
    except CommandFailed as failure:
        alone = [faults_of(file, [case]) for case in cases] if len(cases) > 1 else []
        return sum_of_lists(alone) or [f"{', '.join(cases)}: {failure}"]
    return [f"{case}: {text}" for case, a, b in results if (text := difference(a, b))]


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("files", nargs="+")
    parser.add_argument("--only", default="", help="keep the cases whose names have this text")
    options = parser.parse_args()
    count = failed = 0
    for file in options.files:
        cases = [case for case in cases_in(file) if options.only in case]
        faults = faults_of(file, cases) if cases else []
        print("".join(f"{file}: {fault}\n" for fault in faults), end="")
        count, failed = count + len(cases), failed + len(faults)
    print(f"{count - failed} passed, {failed} failed")
    return int(failed > 0 or count == 0)


if __name__ == "__main__":
    sys.exit(main())
