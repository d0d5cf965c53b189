"""`torch.distributed`, as in a build of PyTorch without it."""


def is_available() -> bool:
    return False


is_initialized = is_available
