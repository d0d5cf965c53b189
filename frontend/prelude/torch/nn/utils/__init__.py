"""Reparametrised weights, and batches of sequences."""

from torch.nn.utils._weight_norm import remove_weight_norm as remove_weight_norm
from torch.nn.utils._weight_norm import weight_norm as weight_norm
