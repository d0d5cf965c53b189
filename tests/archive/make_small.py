"""Writes small.pt, which the C++ tests load: `scripts/oracle tests/archive/make_small.py`."""

import io
import zipfile
from enum import Enum
from pathlib import Path

import torch
from torch import Tensor, nn


class Mode(Enum):
    PLAIN = 1
    DOUBLE = 2


class Accumulator(nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = nn.Parameter(torch.arange(6.0).view(2, 3))
        self.register_buffer("total", torch.zeros(3)[1:])
        self.mode, self.names, self.order = Mode.DOUBLE, {"é": 0.5}, [1, 0]
        self.calls = 0

    def forward(self, x: Tensor, offset: Tensor = torch.tensor(1)) -> Tensor:  # noqa: B008
        self.total += (self.weight * x).sum(1)[self.order] + offset
        self.calls += 1
        return self.total * (2.0 if self.mode == Mode.DOUBLE else self.names["é"])

    @torch.jit.export
    def reset(self, value: float) -> int:
        self.total.fill_(value)
        return self.calls


if __name__ == "__main__":
    saved = io.BytesIO()
    torch.jit.save(torch.jit.script(Accumulator()), saved, _extra_files={"rate.txt": "16000"})
    # Written again without the debug records, which name this machine's folders.
    reader = zipfile.ZipFile(saved)
    writer = torch._C.PyTorchFileWriter(str(Path(__file__).with_name("small.pt")))
    for name in reader.namelist():
        if not name.endswith((".debug_pkl", "version", "byteorder", "serialization_id")):
            record = reader.read(name)
            writer.write_record(name.partition("/")[2], record, len(record))
    writer.set_min_version(10)
    writer.write_end_of_file()
