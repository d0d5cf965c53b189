"""Takes each barrier out of generated reductions in turn, which must make them fail.

Runs under the emulator.
"""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from compare import BRAZE


class Barriers(unittest.TestCase):
    def assert_needs_each_barrier(self, formula, argument):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        program, log = folder / "reduce.py", folder / "log"
        program.write_text(f"def reduce(x):\n    return {formula}\n")

        def run(**settings):
            settings = {f"BRAZE_EMULATOR_{name}": str(value) for name, value in settings.items()}
            command = [BRAZE, "run", program, argument, "--device", "cuda"]
            return subprocess.run(
                command, env=os.environ | settings, capture_output=True, text=True
            )

        whole = run(LOG=log)
        self.assertEqual(whole.returncode, 0, whole.stderr)
        lines = re.findall(r"a barrier in line (\d+)", log.read_text())
        self.assertTrue(lines, "the kernel has no barrier")
        for line in lines:
            with self.subTest(line=line):
                broken = run(DROP_BARRIER=line)
                self.assertEqual(broken.returncode, 1)
                self.assertIn("a race", broken.stderr)

    def test_along_rows(self):
        self.assert_needs_each_barrier("x.softmax(1)", "f32[2,4096]")

    def test_down_columns(self):
        self.assert_needs_each_barrier("x.sum(0), x.amax(0)", "f32[256,32]")


if __name__ == "__main__":
    unittest.main()
