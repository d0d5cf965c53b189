"""Installs the build that $BRAZE lies in, for tests that use Braze as another project does."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BRAZE", ROOT / "build" / "braze")).parent


class Installed(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        home = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        install = ["cmake", "--install", BUILD, "--prefix", home / "first"]
        subprocess.run(install, check=True, stdout=subprocess.DEVNULL)
        # As a tarball is unpacked anywhere, nothing may depend on where it was installed.
        cls.prefix = (home / "first").rename(home / "prefix")
        [cls.library] = cls.prefix.rglob("libbraze.so")

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def output_of(self, *command, **variables):
        done = subprocess.run(
            command, cwd=self.folder, env=os.environ | variables, capture_output=True, text=True
        )
        self.assertEqual(done.returncode, 0, f"{command}\n{done.stdout}{done.stderr}")
        return done.stdout
