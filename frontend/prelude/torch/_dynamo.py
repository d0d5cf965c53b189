"""The older names of what is in `torch.compiler`."""

from torch.compiler import allow_in_graph, assume_constant_result, disable, is_compiling
