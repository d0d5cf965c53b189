"""`torch.cpu.amp`, the older spelling of `torch.amp` for one device."""

from typing import Any

from torch import amp, bfloat16


class autocast(amp.autocast):
    def __init__(
        self, enabled: bool = True, dtype: Any = bfloat16, cache_enabled: Any = True
    ) -> None:
        super().__init__("cpu", dtype, enabled)
