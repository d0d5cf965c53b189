"""`torch.linalg`. Each public name of its modules loads when it is first used."""

from torch._support.lazy import lazy_exports


class LinAlgError(RuntimeError):
    """A matrix is singular, not positive-definite, or otherwise unfit."""


__getattr__ = lazy_exports(__name__)
