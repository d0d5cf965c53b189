"""Has Braze run a program, in a process that serves many and is replaced if it crashes.

A message in either direction is a line of JSON, followed by the bytes of the storages whose lengths
it lists. A tensor names one of those, so the arguments keep their strides and their overlaps.
"""

import contextlib
import json
import os
import platform
import signal
import subprocess
import tempfile
from pathlib import Path

import torch
from program import name_of, view_of

EMULATE = Path(__file__).parents[1] / "cuda" / "emulate"
# Vectors of 16 and 32 bytes, and of whatever this machine has.
TARGETS = ("x86-64", "x86-64-v3", "native") if platform.machine() == "x86_64" else ("native",)
# Guard pages catch stray accesses but replace the arena, so stretches of seeds take turns.
GUARDS = (
    {},
    {"BRAZE_GUARD_PAGES": "after"},
    {},
    {"BRAZE_GUARD_PAGES": "before"},
    {"BRAZE_GUARD_PAGES": "after"},
)
STRETCH = 25
LARGE = 4096  # Elements. Smaller programs would start threads only to compile.


class Refused(Exception):
    """Braze says that it does not support the program."""


class Failed(Exception):
    """Braze reports an error in a valid program, or crashes."""


def bytes_of(storage):
    return torch.empty(0, dtype=torch.uint8).set_(storage).numpy()


def encode(value, storages):
    if not isinstance(value, torch.Tensor):
        return value
    return {
        "storage": storages.setdefault(value.untyped_storage(), len(storages)),
        "dtype": name_of(value.dtype),
        "sizes": value.shape,
        "strides": value.stride(),
        "offset": value.storage_offset(),
    }


def decode(data, storages):
    if not isinstance(data, dict):
        return data
    storage, dtype = storages[data["storage"]], getattr(torch, data["dtype"])
    return view_of(storage, dtype, data["offset"], data["sizes"], data["strides"])


def examples_for(program):
    """One example with open sizes if that can stand for all the calls, or else one for each."""
    columns = list(zip(*(call.values() for call in program.calls), strict=True))
    tensors = {i: column for i, column in enumerate(columns) if torch.is_tensor(column[0])}
    everything = [x for column in tensors.values() for x in column]
    are_apart = len({x.untyped_storage() for x in everything}) == len(everything)
    if not are_apart or any(x.stride() != x.new_empty(x.shape).stride() for x in everything):
        return [{"call": i, "open_sizes": []} for i in range(len(program.calls))]
    open_sizes = [
        {"name": "_".join(map(str, ("n", *sizes))), "argument": i, "dim": dim}
        for i, column in tensors.items()
        for dim, sizes in enumerate(zip(*(x.shape for x in column), strict=True))
        if len(set(sizes)) > 1
    ]
    return [{"call": 0, "open_sizes": open_sizes}]


class Runner:
    def __init__(self, build):
        self.build = Path(build).resolve()
        self.process = None
        self.guards = {}

    def run(self, program, way):
        """For each call, its results and then its arguments as it left them."""
        guards = GUARDS[program.seed // STRETCH % len(GUARDS)]
        if guards != self.guards:
            self.close()
            self.guards = guards
        storages = {}
        is_large = any(x.numel() >= LARGE for x in program.tensors())
        request = {
            "source": program.source(),
            "weights": {name: encode(x, storages) for name, x in program.weights.items()},
            "calls": [[encode(x, storages) for x in call.values()] for call in program.calls],
            "storages": [storage.nbytes() for storage in storages],
            "threads": 3 if is_large and way != "reference" else 1,
            "reference": way == "reference",
            "cuda": way == "cuda",
        }
        if way != "library":
            return self.ask(request, storages)
        with tempfile.TemporaryDirectory() as folder:
            request["library"] = {
                "path": f"{folder}/librandom.so",
                "target": TARGETS[program.seed % len(TARGETS)],
                "examples": examples_for(program),
            }
            return self.ask(request, storages)

    def ask(self, request, storages):
        emulator = {"BRAZE_EMULATOR_BUILD": self.build, "BRAZE_CUDA_NO_CACHING": "1"}
        self.process = self.process or subprocess.Popen(
            [EMULATE, self.build / "tests" / "random" / "random_runner"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | emulator | self.guards,
        )
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.write(json.dumps(request).encode() + b"\n")
            self.process.stdin.writelines(map(bytes_of, storages))
            self.process.stdin.flush()
        line = self.process.stdout.readline()
        if not line:
            status = self.close()
            cause = signal.strsignal(-status) if status < 0 else f"status {status}"
            raise Failed(f"crash: {cause}")
        reply = json.loads(line)
        made = [torch.UntypedStorage(length) for length in reply["storages"]]
        for storage in made:
            self.process.stdout.readinto(bytes_of(storage))
        if "refusal" in reply:
            raise Refused(reply["refusal"])
        if "error" in reply:
            raise Failed(reply["error"])
        return [[decode(each, made) for each in outcome] for outcome in reply["outcomes"]]

    def close(self):
        """Ends the process, and gives its status."""
        process, self.process = self.process, None
        if process is None:
            return 0
        process.communicate()
        return process.returncode
