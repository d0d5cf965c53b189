"""The layers as functions. Each topic is loaded when one of its names is first used."""

from torch._support.lazy import lazy_exports

__getattr__ = lazy_exports(__name__)
