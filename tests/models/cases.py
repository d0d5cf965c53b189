"""The calls that record.py records and models_test.py repeats, and where the records lie."""

from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).resolve().parent
TOLERANCE = 1e-4


class Case(NamedTuple):
    name: str
    program: str
    entry: str = "model"
    literals: dict = {}

    @property
    def source(self):
        return FOLDER / f"{self.program}.py"

    @property
    def weights(self):
        return FOLDER / "records" / f"{self.program}.weights.safetensors"

    @property
    def inputs(self):
        return FOLDER / "records" / f"{self.name}.inputs.safetensors"

    @property
    def outputs(self):
        return FOLDER / "records" / f"{self.name}.outputs.safetensors"


CASES = [
    Case("llama_forward", "llama"),
    Case("llama_generate", "llama", "model.generate"),
    Case("swin_forward", "swin"),
    Case("diffusion_forward", "diffusion"),
    Case("diffusion_sample", "diffusion", "model.sample"),
    Case("speech_forward", "transcriber"),
    Case("speech_greedy", "transcriber", "model.transcribe"),
    Case("speech_beam", "transcriber", "model.transcribe", {"strategy": "beam"}),
    Case("yolo_forward", "yolo"),
    Case("yolo_detect", "yolo", "model.detect", {"conf_thres": 0.3}),
]
