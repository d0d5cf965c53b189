"""PyTorch's settings. The compiler decides what they would, so most change nothing."""

from typing import Any

from _braze import class_of, is_instance, unsupported

import torch
from torch._support import common


def _idle(*args: Any, **kwargs: Any) -> None:
    pass


set_num_threads = set_num_interop_threads = set_float32_matmul_precision = _idle
use_deterministic_algorithms = set_anomaly_enabled = set_warn_always = set_default_device = _idle


def set_default_dtype(d: Any) -> None:
    if d is not common.float32:
        unsupported(f"{d} as the default dtype")


def get_float32_matmul_precision() -> str:
    return "highest"


def can_cast(from_: Any, to: Any) -> bool:
    return common.can_cast(from_, to)


def typename(obj: Any) -> str:
    return obj.type() if is_instance(obj, torch.Tensor) else class_of(obj).__name__


def sym_not(a: bool) -> bool:
    return not a


def sym_ite[T](b: bool, t: T, f: T) -> T:
    return t if b else f


sym_int, sym_float, sym_max, sym_min, sym_sum = int, float, max, min, sum

Generator, default_generator = torch.random.Generator, torch.random.default_generator
manual_seed, seed = torch.random.manual_seed, torch.random.seed
get_rng_state, set_rng_state = torch.random.get_rng_state, torch.random.set_rng_state
initial_seed = torch.random.initial_seed
