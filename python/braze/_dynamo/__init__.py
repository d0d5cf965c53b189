"""The back end of `torch.compile(model, backend="braze")`, which docs/torch-compile.md describes.

Dynamo hands over each FX graph that it captures. `retracing` replaces what has no name in Braze,
`analysis` finds what the graph does to its inputs, `source` prints it as Python, and `executable`
has Braze compile that with the weights built in.
"""

import os
from collections.abc import Mapping, Sequence

import torch
from torch.fx import GraphModule
from torch.types import py_sym_types

from braze._dynamo.executable import Executable
from braze._dynamo.retracing import retrace_opaque_parts


def backend(
    module: GraphModule,
    examples: Sequence[object],
    *,
    mode: str | None = None,
    options: Mapping[str, int] | None = None,
) -> Executable:
    """Each `mode` gives the same code."""
    settings = dict(options or {})
    threads = settings.pop("threads", torch.get_num_threads())
    if threads == len(os.sched_getaffinity(0)):
        threads = 0  # Graphs that ask for all the CPUs share their workers.
    freezes_weights = bool(settings.pop("freeze_weights", True))
    if settings:
        raise TypeError(f"Braze's options are 'threads' and 'freeze_weights', not {list(settings)}")
    retrace_opaque_parts(module)
    executable = Executable(module, threads, freezes_weights)
    # Now rather than in the first call, so that Dynamo's `suppress_errors` can fall back to eager.
    # A subclass's `__torch_function__` is part of the graph, and Dynamo turns it off in calls too.
    with torch._C.DisableTorchFunctionSubclass():
        executable.prepare([x.node.hint if isinstance(x, py_sym_types) else x for x in examples])
    return executable
