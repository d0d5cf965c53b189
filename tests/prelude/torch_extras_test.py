"""What models ask about their surroundings. All holds in PyTorch too."""

import torch
import torch.fx


def test_the_version_compares_as_numbers():
    assert torch.__version__ >= "2.3" and torch.__version__ < (10, 0)
    assert torch.__version__.split(".")[0] == torch.__version__[0] == "2"


@torch.fx.wrap
def double(x):
    return 2 * x


def test_marks_for_other_compilers_change_nothing():
    with torch.autocast("cpu", enabled=False), torch.amp.autocast("cuda"):
        assert double(torch.ones(1)).item() == 2
    assert not (torch.compiler.is_compiling() or torch.onnx.is_in_onnx_export())
    assert not (torch.distributed.is_initialized() or torch._C._get_tracing_state())
    assert not torch.overrides.has_torch_function((torch.ones(1), 1))


def main():
    test_the_version_compares_as_numbers()
    test_marks_for_other_compilers_change_nothing()
