"""What the tests of the command's limits share. $BRAZE names the executable."""

import os
import resource
import subprocess
import tempfile
import textwrap
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BRAZE = Path(os.environ.get("BRAZE", ROOT / "build" / "braze")).resolve()
os.environ["BRAZE_CACHE_DIR"] = "off"


def cap() -> None:
    """8 GB and 10 s of CPU time, unless a sanitizer needs far more of both."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if "BRAZE_SANITIZER" not in os.environ:
        resource.setrlimit(resource.RLIMIT_AS, (8 * 10**9, 8 * 10**9))
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


class LimitsTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def program(self, source):
        (self.folder / "program.py").write_text("import torch\n" + textwrap.dedent(source))
        return "program.py"

    def start(self, *words, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen(
            [BRAZE, *words], cwd=self.folder, text=True, **{"preexec_fn": cap} | pipes | options
        )
        self.addCleanup(process.kill)
        return process

    def braze(self, *words, status=0, **options):
        """Gives its standard output, or if it is to fail its standard error."""
        process = self.start(*words, **options)
        output, errors = process.communicate(timeout=300)
        self.assertEqual(process.returncode, status, errors[-2000:])
        return errors if status else output

    def files(self):
        return sorted(os.listdir(self.folder))
