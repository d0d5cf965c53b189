"""Pooling of regions."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn


def roi_align(
    input: Tensor,
    boxes: Tensor | Sequence[Tensor],
    output_size: int | Sequence[int],
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
    aligned: bool = False,
) -> Tensor:
    if not isinstance(boxes, Tensor):
        boxes = torch.cat([nn.functional.pad(own, (1, 0), value=i) for i, own in enumerate(boxes)])
    bins = (output_size, output_size) if isinstance(output_size, int) else output_size
    pool = torch.ops.torchvision.roi_align
    return pool(input, boxes, spatial_scale, bins[0], bins[1], sampling_ratio, aligned)


class RoIAlign(nn.Module):
    def __init__(
        self,
        output_size: int | Sequence[int],
        spatial_scale: float,
        sampling_ratio: int,
        aligned: bool = False,
    ) -> None:
        super().__init__()
        self.output_size, self.spatial_scale = output_size, spatial_scale
        self.sampling_ratio, self.aligned = sampling_ratio, aligned

    def forward(self, input: Tensor, rois: Tensor | Sequence[Tensor]) -> Tensor:
        settings = self.output_size, self.spatial_scale, self.sampling_ratio, self.aligned
        return roi_align(input, rois, *settings)
