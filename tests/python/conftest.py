import os
import subprocess
import sys
import textwrap

import pytest
import torch


@pytest.fixture(autouse=True)
def inference():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


@pytest.fixture
def python(tmp_path):
    """Runs a program as a script in another Python, and gives what it prints."""

    def run(text, **variables):
        (tmp_path / "main.py").write_text(textwrap.dedent(text))
        done = subprocess.run(
            [sys.executable, "main.py"],
            cwd=tmp_path,
            env=os.environ | variables,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run
