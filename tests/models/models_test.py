"""Runs model files written for PyTorch, and compares the results with what PyTorch recorded.

$BRAZE names the executable, and $BRAZE_DEVICE the device.
A model here is never changed to suit Braze.
"""

import json
import math
import os
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

from cases import CASES, FOLDER, TOLERANCE

BRAZE = Path(os.environ.get("BRAZE", FOLDER.parents[1] / "build" / "braze")).resolve()
FORMATS = {"F32": "f", "I64": "q"}


def load(path):
    """Maps each name in a safetensors file to its dtype, shape and flat values."""
    content = path.read_bytes()
    (size,) = struct.unpack_from("<Q", content)
    table = json.loads(content[8 : 8 + size])
    table.pop("__metadata__", None)
    tensors = {}
    for name, entry in table.items():
        layout = f"<{math.prod(entry['shape'])}{FORMATS[entry['dtype']]}"
        values = struct.unpack_from(layout, content, 8 + size + entry["data_offsets"][0])
        tensors[name] = entry["dtype"], entry["shape"], values
    return tensors


class Models(unittest.TestCase):
    def run_case(self, case):
        output = Path(self.enterContext(tempfile.TemporaryDirectory())) / "result.safetensors"
        command = [BRAZE, "run", case.source, "--entry", case.entry, "--output", output]
        command += ["--weights", case.weights, "--inputs", case.inputs]
        command += ["--device", os.environ.get("BRAZE_DEVICE", "cpu")]
        command += [f"{name}={value!r}" for name, value in case.literals.items()]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300)
        self.assertEqual(done.returncode, 0, done.stderr)
        return load(output)

    def assert_close(self, got, expected, name):
        rms = math.sqrt(sum(value * value for value in expected) / max(len(expected), 1))
        for i, (a, b) in enumerate(zip(got, expected, strict=True)):
            bound = TOLERANCE * (abs(b) + rms) if isinstance(b, float) else 0
            self.assertLessEqual(abs(a - b), bound, f"element {i} of output {name}: {a}, not {b}")

    def check(self, case):
        got, expected = self.run_case(case), load(case.outputs)
        self.assertEqual(got.keys(), expected.keys())
        for name, (dtype, shape, values) in expected.items():
            self.assertEqual(got[name][:2], (dtype, shape), f"output {name}")
            self.assert_close(got[name][2], values, name)


for case in CASES:
    setattr(Models, f"test_{case.name}", lambda self, case=case: self.check(case))

if __name__ == "__main__":
    unittest.main()
