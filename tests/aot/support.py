"""What the tests of `braze compile` share. $BRAZE names the executable."""

import json
import os
import subprocess
import tempfile
import textwrap
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
BRAZE = Path(os.environ.get("BRAZE", HERE.parents[1] / "build" / "braze")).resolve()


def numbers_in(result):
    if isinstance(result, dict):
        return numbers_in(list(result.values()))
    if isinstance(result, list):
        return [number for item in result for number in numbers_in(item)]
    return [result]


class CompileTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def execute(self, *words, status=0, cwd=".", **environment):
        done = subprocess.run(
            words,
            cwd=self.folder / cwd,
            env=os.environ | environment,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        self.assertEqual(done.returncode, status, done.stderr)
        if status == 0:
            self.assertEqual(done.stderr, "")
        return done.stdout if status == 0 else done.stderr

    def braze(self, *words, **options):
        return self.execute(BRAZE, *words, **options)

    def program(self, source):
        text = "import torch\nfrom torch import nn\n" + textwrap.dedent(source)
        (self.folder / "program.py").write_text(text)
        return "program.py"

    def compile(self, source, *words, **options):
        return self.braze("compile", self.program(source), *words, "-o", "libm0.so", **options)

    def result(self, program, *words, **options):
        return json.loads(self.braze("run", program, *words, "--json", **options).splitlines()[-1])

    def assert_close(self, actual, expected):
        for got, wanted in zip(numbers_in(actual), numbers_in(expected), strict=True):
            if isinstance(wanted, float):
                self.assertAlmostEqual(got, wanted, delta=1e-4 * (1 + abs(wanted)))
            else:
                self.assertEqual(got, wanted)

    def assert_as_source(self, *words, **options):
        """The library gives what its source does."""
        self.assert_close(
            self.result("libm0.so", *words, **options), self.result("program.py", *words)
        )
