"""`torchvision.ops`."""

from torch._support.lazy import lazy_exports

from torchvision.ops.roi_align import roi_align as roi_align

__getattr__ = lazy_exports(__name__)
