"""The examples, each with the arguments of a call on its random initial weights.

As a program, this compares those that it is given by name on the CPU and on the GPU.
"""

import sys
from pathlib import Path

from compare import difference, result_of

FOLDER = Path(__file__).resolve().parents[2] / "examples"
EXAMPLES = {
    "demo": [FOLDER / "demo.py", "f32[8,128]"],
    "resnet18": [FOLDER / "resnet18.py", "u8[300,451,3]", "--entry", "model.logits"],
    "minilm": [FOLDER / "minilm.py", "i64[1,128]", "i64[1,128]"],
    "gpt2": [FOLDER / "gpt2.py", "i64[16]"],
}

if __name__ == "__main__":
    for name in sys.argv[1:]:
        if text := difference(result_of(EXAMPLES[name], "cuda"), result_of(EXAMPLES[name], "cpu")):
            sys.exit(f"{name}: {text}")
