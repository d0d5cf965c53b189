import re
import runpy
from pathlib import Path

import torch

DOCUMENT = Path(__file__).parents[2] / "docs" / "python.md"


def test_the_documents_code_runs(tmp_path, monkeypatch):
    blocks = re.findall(r"^```python\n(.*?)^```$", DOCUMENT.read_text(), re.MULTILINE | re.DOTALL)
    (tmp_path / "blocks.py").write_text("\n".join(blocks))
    monkeypatch.chdir(tmp_path)
    with torch.enable_grad():
        assert runpy.run_path(str(tmp_path / "blocks.py"), run_name="__main__")["report"].matches
    assert (tmp_path / "net.h").exists()
