"""`torch.cuda.amp`, the older spelling of `torch.amp` for one device."""

from typing import Any

from torch import amp, float16


class autocast(amp.autocast):
    def __init__(
        self, enabled: bool = True, dtype: Any = float16, cache_enabled: Any = True
    ) -> None:
        super().__init__("cuda", dtype, enabled)


def custom_fwd(fwd: Any = None, *, cast_inputs: Any = None) -> Any:
    return amp.custom_fwd(fwd, device_type="cuda", cast_inputs=cast_inputs)


def custom_bwd[F](bwd: F) -> F:
    return bwd
