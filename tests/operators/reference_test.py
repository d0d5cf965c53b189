"""Checks that the lists in docs/operators.md are the prelude's, and that the table calls each name.

scripts/oracle tests/operators/reference_test.py [--write]
"""

import json
import operator
import re
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import torch
from operators_test import BRAZE
from table import read_lines

PAGE = Path(__file__).parents[2] / "docs" / "operators.md"
MARK = "<!-- tests/operators/reference_test.py --write generates the rest. -->\n"
NAMESPACES = ("", "Tensor", "nn.functional", "linalg", "fft", "special", "nn")
# These compute nothing, or need a GPU in PyTorch.
SETTINGS = {
    "cuda",
    "get_autocast_dtype",
    "is_autocast_cpu_enabled",
    "is_grad_enabled",
    "pin_memory",
    "record_stream",
    "seed",
    "set_grad_enabled",
}


def offered_by_pytorch(namespace):
    owner = operator.attrgetter(namespace)(torch) if namespace else torch
    members = {name: getattr(owner, name) for name in dir(owner) if not name.startswith("_")}
    return [name for name, member in members.items() if is_operator(namespace, name, member)]


def is_operator(namespace, name, member):
    if isinstance(member, type):
        return namespace == "nn" and issubclass(member, torch.nn.Module)
    if namespace == "nn.functional":
        return callable(member) and member.__module__.startswith("torch")
    prefix = "" if namespace in ("", "Tensor") else f"{namespace}_"
    return callable(member) and hasattr(torch.ops.aten, prefix + name)


def offered_by_braze(candidates):
    source = "import torch\n\ndef main():\n    return [\n"
    for namespace, names in candidates.items():
        owner = f"torch.{namespace}".rstrip(".")
        source += f"        [name for name in {names} if hasattr({owner}, name)],\n"
    with tempfile.NamedTemporaryFile("w", suffix=".py") as program:
        program.write(source + "    ]\n")
        program.flush()
        found = json.loads(subprocess.check_output([BRAZE, "run", program.name, "--json"]))
    return dict(zip(candidates, found, strict=True))


def is_derived(namespace, name, names):
    """Whether it is the method or the in-place form of a name that is listed anyway."""
    in_place = name.endswith("_") and name[:-1] in {*names[namespace], *names[""]}
    return in_place or (namespace == "Tensor" and name in names[""])


def paragraph(names):
    return textwrap.fill(" ".join(f"`{name}`" for name in names), 104) + "\n"


def lists(supported):
    text = ""
    for namespace, names in supported.items():
        own = [name for name in names if not is_derived(namespace, name, supported)]
        text += f"\n## `{f'torch.{namespace}'.rstrip('.')}`\n\n{paragraph(own)}"
    return text


def untested(supported):
    """Layers and random operators have programs of their own."""
    code = [line.code for line in read_lines()]
    code.append((PAGE.parents[1] / "tests" / "prelude" / "random_test.py").read_text())
    called = SETTINGS | set(re.findall(r"\.(\w+)", "\n".join(code)))
    return [
        f"{namespace}.{name}".lstrip(".")
        for namespace, names in supported.items()
        for name in names
        if namespace != "nn"
        and not is_derived(namespace, name, supported)
        and not {name, name + "_"} & called
    ]


def main():
    candidates = {namespace: offered_by_pytorch(namespace) for namespace in NAMESPACES}
    supported = offered_by_braze(candidates)
    page = PAGE.read_text().partition(MARK)[0] + MARK + lists(supported)
    if sys.argv[1:] == ["--write"]:
        PAGE.write_text(page)
    faults = [f"no line of the table calls {name}" for name in untested(supported)]
    if PAGE.read_text() != page:
        faults.append("docs/operators.md is out of date: run this with --write")
    print("\n".join(faults))
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
