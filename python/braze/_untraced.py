"""Keeps Dynamo out of the package, when `torch.compile` is given code that calls a scripted model.

`torch.compiler.disable` would import Dynamo, which takes a second, and add to each call.
"""

import functools
import inspect
from typing import Any

import torch


@functools.cache
def keep_from_dynamo(owner: Any) -> None:
    """Each function of a class or a module of ours, with all that it calls."""
    frames = torch._C._dynamo.eval_frame
    if not hasattr(frames, "_FrameExecStrategy"):
        return
    skip = frames._FrameExecStrategy(frames._FrameAction.SKIP, frames._FrameAction.SKIP)
    for each in vars(owner).values():
        if inspect.isfunction(each) and each.__module__.startswith("braze."):
            frames.set_code_exec_strategy(each.__code__, skip)
