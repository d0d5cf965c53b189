"""`torch.distributions`."""

from torch._support.lazy import lazy_exports

__getattr__ = lazy_exports(__name__)
