"""Times published transformers in eager PyTorch and through `torch.compile(backend="braze")`.

    pip install . transformers
    python benchmarks/torch_compile.py [distilbert gpt2 vit generate]

The two take turns on the same module. It fails if an element is further from eager's than 1e-4 plus
1e-4 of its size.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import torch
import transformers

TOLERANCE = 1e-4
TOKENS = 128
NEW_TOKENS = 32
# Longer than either's threads spin, so that neither is timed while the other's are awake.
PAUSE_SECONDS = 0.05

Call = Callable[[], torch.Tensor]
Model = transformers.PreTrainedModel


def forward_calls(model: Model, output: str, **inputs: torch.Tensor) -> tuple[Call, Call]:
    compiled = torch.compile(model, backend="braze", fullgraph=True)
    return lambda: model(**inputs)[output], lambda: compiled(**inputs)[output]


def tokens(model: Model, count: int) -> torch.Tensor:
    return torch.randint(1000, model.config.vocab_size, (1, count))


def distilbert() -> tuple[Call, Call]:
    model = transformers.AutoModel.from_pretrained("distilbert/distilbert-base-uncased")
    ids = tokens(model, TOKENS)
    mask = torch.ones_like(ids)
    return forward_calls(model, "last_hidden_state", input_ids=ids, attention_mask=mask)


def gpt2() -> tuple[Call, Call]:
    model = transformers.AutoModelForCausalLM.from_pretrained("openai-community/gpt2")
    return forward_calls(model, "logits", input_ids=tokens(model, TOKENS))


def vit() -> tuple[Call, Call]:
    name = "google/vit-base-patch16-224"
    model = transformers.AutoModelForImageClassification.from_pretrained(name)
    return forward_calls(model, "logits", pixel_values=torch.rand(1, 3, 224, 224) * 2 - 1)


def generate() -> tuple[Call, Call]:
    """Greedy decoding with GPT-2's cache of keys and values. The results are token ids."""
    model = transformers.AutoModelForCausalLM.from_pretrained("openai-community/gpt2")
    prompt = tokens(model, 16)

    def decode_with(forward: Callable[..., Any]) -> torch.Tensor:
        model.forward = forward
        return model.generate(
            prompt,
            attention_mask=torch.ones_like(prompt),
            min_new_tokens=NEW_TOKENS,
            max_new_tokens=NEW_TOKENS,
            pad_token_id=model.config.eos_token_id,
        )

    eager = model.forward
    compiled = torch.compile(eager, backend="braze", fullgraph=True)
    return lambda: decode_with(eager), lambda: decode_with(compiled)


def seconds_of(call: Call) -> float:
    time.sleep(PAUSE_SECONDS)
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def main() -> int:
    cases = {case.__name__: case for case in (distilbert, gpt2, vit, generate)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="|".join(cases), default=list(cases))
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    if unknown := set(options.names) - set(cases):
        parser.error(f"there is no model {unknown.pop()!r}")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()

    print("| Model | Largest element | Error | First call, s | Eager, ms | Braze, ms | Ratio |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    agrees = True
    for name in options.names:
        torch.manual_seed(0)
        torch.compiler.reset()
        eager, compiled = cases[name]()
        with torch.no_grad():
            first = seconds_of(compiled)
            ours, theirs = compiled().double(), eager().double()
            rounds = [(seconds_of(eager), seconds_of(compiled)) for _ in range(options.rounds)]
        before, after = (1000 * statistics.median(times) for times in zip(*rounds, strict=True))
        accuracy = f"{theirs.abs().max():.1f} | {(ours - theirs).abs().max():.1e}"
        figures = f"{first:.1f} | {before:.1f} | {after:.1f} | {before / after:.2f}"
        print(f"| {name} | {accuracy} | {figures} |", flush=True)
        agrees &= torch.allclose(ours, theirs, rtol=TOLERANCE, atol=TOLERANCE)
    return 0 if agrees else 1


if __name__ == "__main__":
    sys.exit(main())
