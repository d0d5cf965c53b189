"""Checks the pretrained examples against PyTorch and transformers, on the published weights.

python examples/verify.py [--braze build/braze] [resnet18] [gpt2] [minilm]

Needs torch, transformers, scikit-image and huggingface_hub, and downloads about 700 MB once.
"""

import argparse
import json
import runpy
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import skimage.data
import torch
import torch.nn.functional as F
import transformers
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file, save_file

TOLERANCE = 1e-4
STEPS = 32

# scikit-image's photographs, each with the ImageNet class of what it shows.
PHOTOS = {"chelsea": (285, "Egyptian cat"), "coffee": (967, "espresso")}
PROMPTS = [
    "Alan Turing theorized that computers would one day become",
    "The",
    "def fibonacci(n):\n    if n < 2:\n        return",
    "In the autumn the harbour emptied, the boats were hauled up on the shingle, and the keeper "
    "of the lighthouse, who had not spoken to anyone since June, walked into town to",
    "Thanks for reading, and see you next week!",
]
SENTENCES = [
    "A cat sleeps on the sofa.",
    "The kitten is taking a nap on the couch in the living room.",
    "Interest rates rose again.",
    "Yes",
    "A compiler translates a program from one language into another, and usually tries to make "
    "it faster on the way without changing what it computes.",
]

# What was measured, and whether that is within its limit.
Finding = tuple[str, bool]


@dataclass
class Example:
    braze: str
    source: Path
    repository: str

    @property
    def weights(self) -> str:
        return hf_hub_download(self.repository, "model.safetensors")

    def in_pytorch(self) -> Any:
        model = runpy.run_path(str(self.source))["model"]
        model.load_state_dict(load_file(self.weights))
        return model.eval()

    def in_braze(self, entry: str, *arguments: str, **tensors: torch.Tensor) -> Any:
        with tempfile.TemporaryDirectory() as folder:
            inputs = Path(folder, "inputs.safetensors")
            save_file(tensors, inputs)
            command = [self.braze, "run", self.source, *arguments, "--entry", entry, "--json"]
            command += ["--weights", self.weights, "--inputs", inputs]
            run = subprocess.run(command, stdout=subprocess.PIPE, check=True)
        return json.loads(run.stdout, object_hook=decode)


def decode(value: dict[str, Any]) -> torch.Tensor | dict[str, Any]:
    """Reads a dict or a tensor in the output of `braze run --json`."""
    if "dict" in value:
        return dict(value["dict"])
    data = [float(element) for element in value["data"]]  # NaN and infinities are strings
    return torch.tensor(data, dtype=getattr(torch, value["dtype"])).view(value["shape"])


def compare(what: str, actual: torch.Tensor, expected: torch.Tensor) -> Finding:
    if actual.shape != expected.shape:
        return f"{what} have shape {list(actual.shape)}, not {list(expected.shape)}", False
    difference = (actual - expected).abs().max().item()
    return f"{what} differ by at most {difference:.1e}", difference <= TOLERANCE


def check_resnet18(example: Example) -> Iterator[Finding]:
    model = example.in_pytorch()
    for name, (label, subject) in PHOTOS.items():
        photo = torch.from_numpy(getattr(skimage.data, name)())
        logits = example.in_braze("model.logits", photo=photo)
        yield compare(f"{name}: logits", logits, model.logits(photo))
        actual = example.in_braze("model", photo=photo)["classes"].tolist()
        expected = model(photo)["classes"].tolist()
        yield f"{name}: top five {actual}, PyTorch's {expected}", actual == expected
        yield f"{name}: first class {actual[0]}, and {subject} is {label}", actual[0] == label


def check_gpt2(example: Example) -> Iterator[Finding]:
    tokenizer = transformers.AutoTokenizer.from_pretrained(example.repository)
    reference = transformers.GPT2LMHeadModel.from_pretrained(example.repository)
    model = example.in_pytorch()
    for text in PROMPTS:
        batch = tokenizer(text, return_tensors="pt")
        prompt = batch.input_ids[0]
        expected = reference.generate(**batch, max_new_tokens=STEPS, do_sample=False)
        expected = expected[0, len(prompt) :].tolist()
        results = {
            "Braze": example.in_braze("model", f"steps={STEPS}", prompt=prompt),
            "PyTorch": model(prompt, STEPS),
        }
        for runner, actual in results.items():
            same = sum(a == e for a, e in zip(actual, expected, strict=False))
            report = f"{same} of {len(expected)} tokens from {runner} are transformers'"
            yield f"prompt of {len(prompt)}: {report}", actual == expected


def check_minilm(example: Example) -> Iterator[Finding]:
    tokenizer = transformers.AutoTokenizer.from_pretrained(example.repository)
    reference = transformers.AutoModel.from_pretrained(example.repository)
    batch = tokenizer(SENTENCES, padding=True, return_token_type_ids=False, return_tensors="pt")
    mask = batch.attention_mask.unsqueeze(-1)
    expected = F.normalize((reference(**batch).last_hidden_state * mask).sum(1) / mask.sum(1))
    yield compare(
        "Braze's and transformers' embeddings", example.in_braze("model", **batch), expected
    )
    yield compare("PyTorch's and transformers' embeddings", example.in_pytorch()(**batch), expected)


CHECKS = {
    "resnet18": ("timm/resnet18.a1_in1k", check_resnet18),
    "gpt2": ("openai-community/gpt2", check_gpt2),
    "minilm": ("sentence-transformers/all-MiniLM-L6-v2", check_minilm),
}


@torch.inference_mode()
def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("examples", nargs="*", help=f"some of {', '.join(CHECKS)}; by default all")
    parser.add_argument("--braze", default="build/braze", help="the binary; by default %(default)s")
    options = parser.parse_args()
    if unknown := set(options.examples) - set(CHECKS):
        parser.error(f"no example is named {min(unknown)}")
    if not shutil.which(options.braze):
        parser.error(f"cannot run {options.braze}: build Braze, or name the binary with --braze")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()

    failures = 0
    for name in options.examples or CHECKS:
        repository, check = CHECKS[name]
        example = Example(options.braze, Path(__file__).with_name(f"{name}.py"), repository)
        try:
            for report, passed in check(example):
                print(f"{'ok' if passed else 'FAIL':4} {name}: {report}", flush=True)
                failures += not passed
        except subprocess.CalledProcessError as error:
            print(f"FAIL {name}: braze ended with status {error.returncode}", flush=True)
            failures += 1
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
