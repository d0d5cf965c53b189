"""Compares each line of the table (see table.py) with PyTorch. $BRAZE names the executable.

scripts/oracle tests/operators/operators_test.py [TEXT ...]
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import safetensors.torch
import torch
from table import read_lines

BRAZE = Path(os.environ.get("BRAZE", Path(__file__).parents[2] / "build" / "braze")).resolve()
IMPORTS = "import torch\nimport torch.nn.functional as F\nfrom torch import nn\n"
# Times the magnitude of an element plus that of a typical one. Both sides may round a half.
TOLERANCES = {torch.float16: 4e-3, torch.bfloat16: 3e-2, torch.float32: 2e-5, torch.float64: 1e-10}


def ask_pytorch(variant):
    """The result, or the exception."""
    scope = {}
    exec(IMPORTS + variant.definition("run"), scope)
    try:
        with torch.no_grad():
            return scope["run"](*(tensor.clone() for tensor in variant.arguments.values()))
    except (RuntimeError, IndexError, ValueError, TypeError, AssertionError) as error:
        return error


def ask_braze(variants, flags):
    """Runs the variants as one program, which returns the list of their results."""
    tensors = {name: x for variant in variants for name, x in variant.arguments.items()}
    # safetensors has no complex128.
    passed = {
        name: f"torch.view_as_complex({name})" for name in tensors if tensors[name].is_complex()
    }
    source, calls = IMPORTS, ""
    for i, variant in enumerate(variants):
        source += variant.definition(f"run{i}")
        calls += f"run{i}({', '.join(passed.get(name, name) for name in variant.arguments)}), "
    source += f"def main({', '.join(tensors)}):\n    return [{calls}]\n"
    with tempfile.TemporaryDirectory() as folder:
        program, inputs = Path(folder, "line.py"), Path(folder, "inputs.safetensors")
        program.write_text(source)
        stored = {
            name: torch.view_as_real(x) if name in passed else x for name, x in tensors.items()
        }
        safetensors.torch.save_file(stored, inputs)
        command = [BRAZE, "run", program, "--inputs", inputs, "--json", "--threads", "1", *flags]
        return subprocess.run(command, capture_output=True, text=True, timeout=600)


def decoded(data):
    if isinstance(data, list):
        return [decoded(item) for item in data]
    if not isinstance(data, dict):
        return data
    if "float" in data:
        return float(data["float"])
    if "complex" in data:
        return complex(*map(float, decoded(data["complex"])))
    if "dict" in data:
        return dict(decoded(data["dict"]))
    dtype = getattr(torch, data["dtype"])
    elements = data["data"]
    if dtype.is_complex:
        elements = [complex(float(real), float(imag)) for real, imag in elements]
    elif dtype.is_floating_point:
        elements = list(map(float, elements))
    return torch.tensor(elements, dtype=dtype).reshape(data["shape"])


def tensor_difference(got, expected, tolerance):
    if (got.dtype, got.shape) != (expected.dtype, expected.shape):
        return f"{got.dtype}{list(got.shape)}, not {expected.dtype}{list(expected.shape)}"
    agrees = got == expected
    if expected.is_floating_point() or expected.is_complex():
        tolerance = max(tolerance, TOLERANCES[expected.dtype.to_real()])
        wide = torch.promote_types(expected.dtype, torch.float64)
        got, expected = got.to(wide), expected.to(wide)
        sizes = expected[expected.isfinite()].abs()
        typical = sizes.clamp(max=1e3).mean().item() if sizes.numel() else 0
        agrees = torch.isclose(got, expected, tolerance, tolerance * typical, equal_nan=True)
    if agrees.all():
        return None
    at = tuple((~agrees).nonzero()[0].tolist())
    return f"element {list(at)} is {got[at].item()}, not {expected[at].item()}"


def difference(got, expected, tolerance):
    if isinstance(expected, dict) and isinstance(got, dict):
        got, expected = list(map(list, got.items())), list(expected.items())
    if isinstance(expected, tuple | list) and isinstance(got, list) and len(got) == len(expected):
        found = (difference(a, b, tolerance) for a, b in zip(got, expected, strict=True))
        return next((f"item {i}: {text}" for i, text in enumerate(found) if text), None)
    if isinstance(expected, torch.Tensor) and isinstance(got, torch.Tensor):
        return tensor_difference(got, expected, tolerance)
    if type(got) is type(expected) and isinstance(got, float | complex):
        return tensor_difference(torch.tensor(got), torch.tensor(expected), tolerance)
    return None if type(got) is type(expected) and got == expected else f"{got}, not {expected}"


def check_results(line, answers, flags):
    done = ask_braze([variant for variant, _ in answers], flags)
    if done.returncode != 0 and len(answers) > 1:
        return [fault for answer in answers for fault in check_results(line, [answer], flags)]
    if done.returncode != 0:
        return [(answers[0][0], f"status {done.returncode}: {done.stderr.partition(chr(10))[0]}")]
    results = decoded(json.loads(done.stdout.splitlines()[-1]))
    return [
        (variant, text)
        for (variant, expected), got in zip(answers, results, strict=True)
        if (text := difference(got, expected, line.tolerance()))
    ]


def check_refusal(variant, error, flags):
    done = ask_braze([variant], flags)
    if done.returncode == 1 and "line.py:" in done.stderr:
        return []
    return [(variant, f"status {done.returncode}, where PyTorch says: {str(error)[:120]}")]


def check(line, answers, flags):
    """What is wrong with the line, for each variant."""
    results = [pair for pair in answers if not isinstance(pair[1], Exception)]
    errors = [pair for pair in answers if isinstance(pair[1], Exception)]
    if "raises" in line.comment and results:
        return [(results[0][0], "PyTorch accepts it")]
    if "raises" not in line.comment and not results:
        return [(errors[0][0], f"PyTorch refuses it: {errors[0][1]}")]
    faults = check_results(line, results, flags) if results else []
    for variant, error in errors:
        # Braze may have a dtype for which PyTorch merely lacks a kernel.
        if "raises" in line.comment or "not implemented for" not in str(error):
            faults += check_refusal(variant, error, flags)
    return faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", nargs="*", help="keep the lines whose place or code has one")
    parser.add_argument("--seed", type=int, default=0, help="draws other arguments")
    parser.add_argument("--sample", type=int, help="keep so many lines")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)

    texts = options.texts or [""]
    lines = [x for x in read_lines() if any(text in f"{x.place} {x.code}" for text in texts)]
    if options.sample:
        lines = random.Random(options.seed).sample(lines, options.sample)
    failed = 0
    with ThreadPoolExecutor(options.jobs) as pool:
        checks = []
        for line in lines:
            answers = [(variant, ask_pytorch(variant)) for variant in line.variants(options.seed)]
            checks.append(pool.submit(check, line, answers, ["--device", options.device]))
        for line, pending in zip(lines, checks, strict=True):
            if faults := pending.result():
                failed += 1
                print(f"{line.place}: {line.code}")
                print(
                    "".join(f"    {each.label}: {text}\n" for each, text in faults),
                    end="",
                    flush=True,
                )
    print(f"{len(lines) - failed} passed, {failed} failed")
    return int(failed > 0 or not lines)


if __name__ == "__main__":
    sys.exit(main())
