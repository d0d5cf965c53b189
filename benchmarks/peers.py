"""Other ways to run a PyTorch program on a CPU, each set up for the lowest latency in float32."""

import ctypes
import io
from collections.abc import Callable
from typing import Any

import onnxruntime
import openvino
import torch

Arguments = tuple[torch.Tensor, ...]
Runner = Callable[[], Any]


class Wrapper(torch.nn.Module):
    def __init__(self, call: Callable[..., Any]) -> None:
        super().__init__()
        self.call = call
        self.owner = getattr(call, "__self__", None)  # Of a method, with its weights.

    def forward(self, *arguments: torch.Tensor) -> object:
        return self.call(*arguments)


def eager(module: Wrapper, arguments: Arguments) -> Runner:
    return lambda: module(*arguments)


def torchscript(module: Wrapper, arguments: Arguments) -> Runner:
    traced = torch.jit.optimize_for_inference(torch.jit.trace(module, arguments))
    return lambda: traced(*arguments)


def inductor(module: Wrapper, arguments: Arguments) -> Runner:
    torch.compiler.reset()
    # With conda's PyTorch, Inductor's test for vector instructions fails to link, and it then
    # quietly generates scalar code.
    ctypes.CDLL("libtorch_cpu.so", ctypes.RTLD_GLOBAL)
    torch._inductor.config.cpp.vec_isa_ok = True
    torch._inductor.config.freezing = True
    compiled = torch.compile(module)
    return lambda: compiled(*arguments)


def exported(module: Wrapper, arguments: Arguments) -> bytes:
    file = io.BytesIO()
    torch.onnx.export(module, arguments, file, dynamo=False)
    return file.getvalue()


def onnx_runtime(module: Wrapper, arguments: Arguments) -> Runner:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(exported(module, arguments), options)
    binding = session.io_binding()
    for port, x in zip(session.get_inputs(), arguments, strict=True):
        binding.bind_cpu_input(port.name, x.numpy())
    for port in session.get_outputs():
        binding.bind_output(port.name)
    return lambda: session.run_with_iobinding(binding)


def open_vino(module: Wrapper, arguments: Arguments) -> Runner:
    core = openvino.Core()
    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_PRECISION_HINT": "f32",
        "INFERENCE_NUM_THREADS": torch.get_num_threads(),
    }
    model = core.compile_model(core.read_model(exported(module, arguments)), "CPU", settings)
    request = model.create_infer_request()
    request.infer([x.numpy() for x in arguments])
    return lambda: request.infer(share_outputs=True)


PEERS: dict[str, Callable[[Wrapper, Arguments], Runner]] = {
    "Eager": eager,
    "TorchScript": torchscript,
    "Inductor": inductor,
    "ONNX Runtime": onnx_runtime,
    "OpenVINO": open_vino,
}
