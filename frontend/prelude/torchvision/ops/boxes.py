"""Boxes, which are (x1, y1, x2, y2) unless a format is given."""

from collections.abc import Sequence

import torch
from _braze import unsupported
from torch import Tensor


def nms(boxes: Tensor, scores: Tensor, iou_threshold: float) -> Tensor:
    return torch.ops.torchvision.nms(boxes, scores, iou_threshold)


def batched_nms(boxes: Tensor, scores: Tensor, idxs: Tensor, iou_threshold: float) -> Tensor:
    if boxes.numel() == 0:
        return torch.zeros(0, dtype=torch.int64)
    # Each class moves to a place of its own. In float64, that leaves its overlaps as they were.
    boxes = boxes.double()
    offsets = idxs * (boxes.max() - boxes.min() + 1).ceil()
    return nms(boxes + offsets[:, None], scores.double(), iou_threshold)


def remove_small_boxes(boxes: Tensor, min_size: float) -> Tensor:
    return (boxes[..., 2:] - boxes[..., :2] >= min_size).all(-1).nonzero()[:, 0]


def clip_boxes_to_image(boxes: Tensor, size: Sequence[int]) -> Tensor:
    x, y = boxes[..., 0::2].clamp(0, size[1]), boxes[..., 1::2].clamp(0, size[0])
    return torch.stack((x, y), -1).reshape(boxes.shape)


def box_convert(boxes: Tensor, in_fmt: str, out_fmt: str) -> Tensor:
    for name in in_fmt, out_fmt:
        if name in ("xywhr", "cxcywhr", "xyxyxyxy"):
            unsupported("a rotated box")
        if name not in ("xyxy", "xywh", "cxcywh"):
            raise ValueError(f"box_convert: there is no format '{name}'")
    if in_fmt == out_fmt:
        return boxes.clone()
    low, high = boxes[..., :2], boxes[..., 2:]
    if in_fmt != "xyxy":
        low, high = (low, low + high) if in_fmt == "xywh" else (low - high / 2, low + high / 2)
    if out_fmt == "xyxy":
        return torch.cat((low, high), -1)
    return torch.cat((low if out_fmt == "xywh" else (low + high) / 2, high - low), -1)


def masks_to_boxes(masks: Tensor) -> Tensor:
    lows, highs = [], []
    for is_used in (masks != 0).any(1), (masks != 0).any(2):
        places = torch.arange(is_used.size(1))
        lows.append(is_used.byte().argmax(1))
        highs.append((is_used * places).amax(1))
    return torch.stack(lows + highs, 1).float()


# Overlaps


def _corners(boxes: Tensor, fmt: str = "xyxy") -> tuple[Tensor, Tensor]:
    """In a dtype that holds their products."""
    if boxes.itemsize < 4:
        boxes = boxes.float() if boxes.is_floating_point() else boxes.int()
    boxes = box_convert(boxes, fmt, "xyxy")
    return boxes[..., :2], boxes[..., 2:]


def _area(low: Tensor, high: Tensor) -> Tensor:
    return (high[..., 0] - low[..., 0]) * (high[..., 1] - low[..., 1])


def box_area(boxes: Tensor, fmt: str = "xyxy") -> Tensor:
    return _area(*_corners(boxes, fmt))


class _Pairs:
    """Each box of one set against each box of another."""

    def __init__(self, boxes1: Tensor, boxes2: Tensor, fmt: str = "xyxy") -> None:
        low1, high1 = self.first = _corners(boxes1.unsqueeze(-2), fmt)
        low2, high2 = self.second = _corners(boxes2.unsqueeze(-3), fmt)
        low = low1.maximum(low2)
        shared = _area(low, high1.minimum(high2).maximum(low))
        self.union = _area(low1, high1) + _area(low2, high2) - shared
        self.iou = shared / self.union
        self.hull = low1.minimum(low2), high1.maximum(high2)

    def distance_iou(self, eps: float) -> Tensor:
        apart = (self.first[0] + self.first[1] - self.second[0] - self.second[1]) / 2
        diagonal = self.hull[1] - self.hull[0]
        return self.iou - apart.square().sum(-1) / (diagonal.square().sum(-1) + eps)


def box_iou(boxes1: Tensor, boxes2: Tensor, fmt: str = "xyxy") -> Tensor:
    return _Pairs(boxes1, boxes2, fmt).iou


def generalized_box_iou(boxes1: Tensor, boxes2: Tensor) -> Tensor:
    pairs = _Pairs(boxes1, boxes2)
    hull = _area(*pairs.hull)
    return pairs.iou - (hull - pairs.union) / hull


def distance_box_iou(boxes1: Tensor, boxes2: Tensor, eps: float = 1e-7) -> Tensor:
    return _Pairs(boxes1, boxes2).distance_iou(eps)


def complete_box_iou(boxes1: Tensor, boxes2: Tensor, eps: float = 1e-7) -> Tensor:
    pairs = _Pairs(boxes1, boxes2)
    sides = [high - low for low, high in (pairs.first, pairs.second)]
    first, second = [(side[..., 0] / side[..., 1]).atan() for side in sides]
    skew = ((first - second) * (2 / torch.pi)).square()
    return pairs.distance_iou(eps) - skew * skew / (1 - pairs.iou + skew + eps)
