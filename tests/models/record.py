"""Rewrites records/ with seeded weights, inputs and the outputs of eager PyTorch.

Run by hand after a change to a model or a case. Needs torch and safetensors.
"""

import runpy

import torch
from safetensors.torch import save_file, save_model

from cases import CASES, TOLERANCE

SEED = 0
# Some ten times the rounding error of float32: a result that this upsets is too close to a tie.
JITTER = 1e-6


def utterances():
    return {"features": torch.randn(3, 24, 8), "lengths": torch.tensor([17, 24, 9])}


INPUTS = {
    "llama_forward": lambda: {"tokens": torch.randint(50, (2, 7))},
    "llama_generate": lambda: {"idx": torch.randint(50, (2, 4)), "uniform": torch.rand(2, 12)},
    "swin_forward": lambda: {"x": torch.randn(2, 3, 20, 20)},
    "diffusion_forward": lambda: {"x": torch.randn(2, 2, 8, 8), "t": torch.tensor([31, 4])},
    "diffusion_sample": lambda: {"img": torch.randn(2, 2, 8, 8)},
    "speech_forward": utterances,
    "speech_greedy": utterances,
    "speech_beam": utterances,
    "yolo_forward": lambda: {"x": torch.randn(1, 3, 24, 32)},
    "yolo_detect": lambda: {"im": torch.randn(2, 3, 24, 32)},
}


def randomise(model):
    """Constructors leave zeros and ones, which would hide a parameter that went unused."""
    for name, tensor in model.state_dict().items():
        if not tensor.is_floating_point():
            continue
        if tensor.squeeze().dim() > 1:
            tensor.normal_(std=1.2 * tensor[0].numel() ** -0.5)
        elif "bias" in name or name.endswith("running_mean"):
            tensor.normal_(std=0.1)
        else:
            tensor.uniform_(0.7, 1.3)


def tensors_of(result):
    if isinstance(result, torch.Tensor):
        return [result.clone(memory_format=torch.contiguous_format)]
    return [tensor for item in result for tensor in tensors_of(item)]


def check_stable(model, call, outputs):
    for parameter in model.parameters():
        parameter.mul_(1 + JITTER * torch.randn_like(parameter))
    for got, expected in zip(call(), outputs, strict=True):
        rms = expected.double().square().mean().sqrt().nan_to_num().item()
        torch.testing.assert_close(got, expected, rtol=TOLERANCE, atol=TOLERANCE * rms)


@torch.no_grad()
def record(case):
    scope = runpy.run_path(str(case.source))
    model, entry = scope["model"].eval(), eval(case.entry, scope)
    torch.manual_seed(SEED)
    randomise(model)
    inputs = INPUTS[case.name]()

    def call():
        return tensors_of(entry(**inputs, **case.literals))

    save_model(model, str(case.weights))
    save_file(inputs, case.inputs)
    outputs = call()
    save_file({str(i): tensor for i, tensor in enumerate(outputs)}, case.outputs)
    for _ in range(8):
        check_stable(model, call, outputs)
    print(case.name, *(list(tensor.shape) for tensor in outputs))


if __name__ == "__main__":
    for case in CASES:
        record(case)
