"""The layers, under the module paths that PyTorch gives them."""

from torch._support.lazy import lazy_exports

__getattr__ = lazy_exports(__name__)
