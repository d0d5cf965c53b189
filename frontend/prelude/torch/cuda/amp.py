"""`torch.cuda.amp`, which PyTorch turns off where CUDA is not available."""

from contextlib import AbstractContextManager, ContextDecorator
from typing import Any


class autocast(AbstractContextManager, ContextDecorator):
    def __init__(self, enabled: bool = True, dtype: Any = None, cache_enabled: bool = True) -> None:
        pass


def custom_fwd(fwd: Any = None, *, cast_inputs: Any = None) -> Any:
    return custom_fwd if fwd is None else fwd


def custom_bwd[F](bwd: F) -> F:
    return bwd
