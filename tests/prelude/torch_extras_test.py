"""Complex tensors, and what models ask about their surroundings. All holds in PyTorch too."""

import torch
import torch.fx


def test_complex_arithmetic():
    z = torch.complex(torch.tensor([1.0, 3.0]), torch.tensor([2.0, 4.0]))
    for got, expected in [
        (z * z.flatten()[1:], [[-5, 10], [-7, 24]]),
        (torch.tensor([2.0, 0.0]) * z - 1, [[1, 4], [-1, 0]]),
        (1 - z + z.conj(), [[1, -4], [1, -8]]),
        (torch.polar(z.abs(), z.angle()), [[1, 2], [3, 4]]),
    ]:
        assert torch.allclose(torch.view_as_real(got), torch.tensor(expected).float())


def test_views_of_complex_tensors_share_memory():
    pairs = torch.zeros(2, 3, 2)
    column = torch.view_as_complex(pairs).view(3, 2)[:, 1]
    column.imag.fill_(1)
    assert column.shape == (3,) and pairs.flatten().tolist() == [0, 0, 0, 1] * 3


def test_a_complex_tensor_can_be_a_buffer():
    layer = torch.nn.Module()
    layer.register_buffer("turns", torch.polar(torch.ones(3), torch.zeros(3)), persistent=False)
    assert isinstance(layer.float().turns, torch.Tensor) and layer.turns[1:].shape == (2,)
    assert not isinstance(layer.turns, torch.nn.Parameter)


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
    test_a_complex_tensor_can_be_a_buffer()
    test_the_version_compares_as_numbers()
    test_complex_arithmetic()
    test_views_of_complex_tensors_share_memory()
    test_marks_for_other_compilers_change_nothing()
