"""Comparing a compiled model with PyTorch."""

import copy
import io
import math
import os
import statistics
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from braze._crossing import attributes_of, is_tensor
from braze._files import load
from braze._library import Library
from braze._script import script
from braze._scripted import Scripted

# Of the largest magnitude in a tensor.
_TOLERANCES = {"bfloat16": 5e-2, "float16": 1e-2, "float64": 1e-9, "complex128": 1e-9}
_TOLERANCE = 1e-4
_SECONDS = 0.25


@dataclass(frozen=True)
class Verification:
    """It is true if the results match."""

    matches: bool
    """Whether all else is equal, and floats to 1e-4 of their tensor's largest (more for halves)."""
    max_error: float
    """The largest absolute difference. It is infinite where sizes, dtypes or structures differ."""
    where: str
    """Which part has it, such as "result['logits']", or "args[0]" for a write in place."""
    pytorch_ms: float
    braze_ms: float
    first_call_ms: float
    """Braze's, with compiling."""

    def __bool__(self) -> bool:
        return self.matches

    def __str__(self) -> str:
        return (
            f"{'matches' if self.matches else 'DIFFERS FROM'} PyTorch: "
            f"largest error {self.max_error:.2g} in {self.where}\n"
            f"PyTorch {self.pytorch_ms:.3g} ms, Braze {self.braze_ms:.3g} ms "
            f"({self.pytorch_ms / self.braze_ms:.2f}x); first call {self.first_call_ms:.0f} ms"
        )


def verify(
    model: Any, /, *args: Any, reference: Callable[..., Any] | None = None, **kwargs: Any
) -> Verification:
    """Calls a model in Braze and in PyTorch, compares the results, and times both.

    `model` is whatever `script` or `load` takes or gives. Where no Python object or archive stands
    behind it, `reference` is what to compare with. Both run on copies of modules and arguments.
    """
    import torch

    if isinstance(model, os.PathLike) or (isinstance(model, str) and os.path.isfile(model)):
        model = load(model)
    elif not isinstance(model, (Scripted, Library)):
        model = script(model)
    theirs = _reference_of(model) if reference is None else reference
    ours = copy.deepcopy(model)
    inputs = {"args": args, "kwargs": kwargs}
    with torch.no_grad():
        expected, _ = _call(theirs, _copied(inputs, torch.tensor))
        actual, first = _call(ours, _copied(inputs, copy.copy))
        parts = list(_differences(actual, expected, ""))
        times = _time(theirs, _copied(inputs, torch.tensor)), _time(ours, inputs)
    worst = max(parts, key=lambda part: (not part[0], part[1]), default=(True, 0.0, "result"))
    return Verification(*worst, *times, first)


def _reference_of(model: Any) -> Any:
    import torch

    eager = copy.deepcopy(model).as_eager() if hasattr(type(model), "as_eager") else None
    if eager is not None:
        return _own_copy(eager)
    if "__wrapped__" in vars(model):
        return _own_copy(model.__wrapped__)
    is_archive = isinstance(model, Scripted) and isinstance(model._runner.program.code, bytes)
    if not is_archive or model._runner.changed_paths():
        raise TypeError("PyTorch cannot run this model as it is now; give `reference=`")
    program = model._runner.program
    assert isinstance(program.code, bytes)
    with warnings.catch_warnings(action="ignore"):
        found = torch.jit.load(io.BytesIO(program.code), "cpu").eval()
    if program.weights is not None:
        found.load_state_dict(_copied(program.weights, torch.tensor))
    for name in filter(None, (model._path or program.entry).split(".")):
        found = getattr(found, name)
    return found


def _own_copy(model: Any) -> Any:
    """So that timing it leaves the user's objects alone, unless one cannot be copied."""
    try:
        return copy.deepcopy(model)
    except (TypeError, RuntimeError):
        return model


def _copied(value: Any, convert_array: Callable[[Any], Any]) -> Any:
    if is_tensor(value):
        return value.detach().clone() if hasattr(value, "detach") else convert_array(value.copy())
    if type(value) in (list, tuple):
        return type(value)(_copied(item, convert_array) for item in value)
    if type(value) is dict:
        return {key: _copied(item, convert_array) for key, item in value.items()}
    return copy.deepcopy(value)


def _call(function: Any, inputs: dict[str, Any]) -> tuple[dict[str, Any], float]:
    start = time.perf_counter()
    result = function(*inputs["args"], **inputs["kwargs"])
    return {"result": result, **inputs}, 1000 * (time.perf_counter() - start)


def _time(function: Any, inputs: dict[str, Any]) -> float:
    times: list[float] = []
    end = time.perf_counter() + _SECONDS
    while len(times) < 3 or (time.perf_counter() < end and len(times) < 1000):
        times.append(_call(function, _copied(inputs, copy.copy))[1])
    return statistics.median(times)


def _differences(actual: Any, expected: Any, where: str) -> Iterator[tuple[bool, float, str]]:
    """For each part: whether it matches, its largest error, and its name."""
    if is_tensor(expected) or isinstance(expected, (float, complex)):
        yield *_compared(actual, expected), where
        return
    ours, theirs = _parts_of(actual), _parts_of(expected)
    if ours is None or theirs is None:
        if ours is not theirs or is_tensor(actual) or actual != expected:
            yield False, math.inf, where
    elif ours.keys() != theirs.keys():
        yield False, math.inf, where
    else:
        for key in theirs:
            yield from _differences(ours[key], theirs[key], f"{where}[{key!r}]" if where else key)


def _parts_of(value: Any) -> Mapping[Any, Any] | None:
    if isinstance(value, (list, tuple)):
        return dict(enumerate(value))
    if isinstance(value, Mapping):
        return value
    is_record = not any("__eq__" in vars(cls) for cls in type(value).__mro__[:-1])
    is_record |= hasattr(value, "__dataclass_fields__")
    return (attributes_of(value) or None) if is_record and not callable(value) else None


def _as_tensor(value: Any) -> Any:
    import torch

    if isinstance(value, (float, complex)):
        # It has most likely come out of a float32 tensor.
        return torch.tensor(value)
    if not is_tensor(value) or isinstance(value, torch.Tensor):
        return value
    if value.dtype.name == "bfloat16":
        return torch.tensor(value.astype("float32")).bfloat16()
    return torch.tensor(value.copy())


def _compared(actual: Any, expected: Any) -> tuple[bool, float]:
    import torch

    ours, theirs = _as_tensor(actual), _as_tensor(expected)
    if not is_tensor(ours) or ours.shape != theirs.shape or ours.dtype != theirs.dtype:
        return False, math.inf
    differs = (ours != theirs) & ~(ours.isnan() & theirs.isnan())
    if not differs.any():
        return True, 0.0
    wide = torch.complex128 if theirs.is_complex() else torch.float64
    gaps = (ours[differs].to(wide) - theirs[differs].to(wide)).abs()
    error = float(gaps.nan_to_num(math.inf, math.inf).max())
    if not (theirs.is_floating_point() or theirs.is_complex()):
        return False, error
    scale = float(theirs.abs().nan_to_num(0, 0).max())
    return error <= scale * _TOLERANCES.get(
        str(theirs.dtype).removeprefix("torch."), _TOLERANCE
    ), error
