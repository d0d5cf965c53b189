"""The wrapper that shares a batch among devices. There is one, so it only adds its name."""

from typing import Any

from torch.nn.modules.module import Module


class DataParallel(Module):
    def __init__(
        self, module: Module, device_ids: Any = None, output_device: Any = None, dim: int = 0
    ) -> None:
        super().__init__()
        self.module, self.device_ids = module, []

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        return self.module(*inputs, **kwargs)
