"""What models ask of `torch.onnx`."""


def is_in_onnx_export() -> bool:
    return False
