"""The parts of Module that few programs use, and that the others need not load."""

from torch._support.lazy import lazy_exports

__getattr__ = lazy_exports(__name__)
