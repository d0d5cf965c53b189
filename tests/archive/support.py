"""Saves models with PyTorch, and compares what `braze` makes of the files. $BRAZE names it."""

import json
import subprocess
import sys
import tempfile
import unittest
import warnings
import zipfile
from pathlib import Path

import safetensors.torch
import torch

sys.path.append(str(Path(__file__).parents[1] / "operators"))
from operators_test import BRAZE, decoded, difference  # noqa: E402

torch.set_num_threads(1)
torch.set_grad_enabled(False)


def braze(*arguments):
    command = [BRAZE, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=600)


def result_of(done):
    return decoded(json.loads(done.stdout.splitlines()[-1]))


def repack(path, edit):
    """As another zip tool would, so that nothing is aligned. `edit` may drop a record by None."""
    with zipfile.ZipFile(path) as source:
        records = {name: source.read(name) for name in source.namelist()}
    with zipfile.ZipFile(path, "w") as target:
        for name, content in records.items():
            if (edited := edit(name.partition("/")[2], content)) is not None:
                target.writestr(name, edited)
    return path


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.enterContext(warnings.catch_warnings(action="ignore"))
        torch.manual_seed(0)

    def saved(self, program, **options):
        """Scripts the program, unless it is compiled already."""
        torch.jit.save(torch.jit.script(program), str(self.folder / "model.pt"), **options)
        return self.folder / "model.pt"

    def spelled(self, arguments):
        tensors = {str(i): x.contiguous() for i, x in enumerate(arguments) if torch.is_tensor(x)}
        path = self.folder / "inputs.safetensors"
        safetensors.torch.save_file({name: x.clone() for name, x in tensors.items()}, path)
        return [f"{path}:{i}" if str(i) in tensors else repr(x) for i, x in enumerate(arguments)]

    def assert_gives(self, expected, path, *arguments, flags=(), tolerance=1e-4):
        done = braze("run", path, *self.spelled(arguments), "--json", "--threads", 1, *flags)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertIsNone(difference(result_of(done), expected, tolerance))

    def assert_agrees(self, path, *arguments, method="forward", **options):
        """With what PyTorch computes once it has loaded the file."""
        copies = [x.clone() if torch.is_tensor(x) else x for x in arguments]
        with torch.jit.optimized_execution(False):
            expected = getattr(torch.jit.load(path, "cpu").eval(), method)(*copies)
        self.assert_gives(expected, path, *arguments, flags=["--entry", method], **options)

    def assert_refuses(self, status, text, *command):
        done = braze(*command)
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertRegex(done.stderr, text)
        return done
