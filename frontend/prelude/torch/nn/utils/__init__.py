"""Reparametrised weights, and batches of sequences."""

from torch.nn._lazy import lazy_exports

__getattr__ = lazy_exports(
    "torch.nn.utils",
    {"_weight_norm": "weight_norm remove_weight_norm", "_spectral_norm": "spectral_norm"},
)
