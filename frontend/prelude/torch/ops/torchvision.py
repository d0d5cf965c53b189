"""`torch.ops.torchvision`: the operators of detection models. A box is (x1, y1, x2, y2)."""

from _braze import cat, copy, dtype_of, full, gather, iota, pointwise, reduce, routine, sizes_of

from torch._support.common import (
    Tensor,
    cast,
    dense,
    int64,
    operator,
    rank_of,
    require_float,
    require_same_dtype,
    widened,
)


@operator
def nms(dets: Tensor, scores: Tensor, iou_threshold: float) -> Tensor:
    if rank_of(dets) != 2 or rank_of(scores) != 1 or dets.shape != (scores.size(0), 4):
        raise RuntimeError(
            "nms: expected boxes of shape [N, 4] and N scores, "
            f"but got shapes {list(dets.shape)} and {list(scores.shape)}"
        )
    require_float("nms", dets)
    require_same_dtype("nms", dets, scores)
    order = scores.argsort(descending=True)
    return order[routine("tensor.nms", int64, (None,), widened(dets[order]), float(iou_threshold))]


def _taps(start: Tensor, extent: Tensor, bins: int, samples: int, size: int) -> tuple[Tensor, ...]:
    """Along one axis, the pixels that each bin averages, and weights: [regions, bins, taps]."""
    start, step = start[:, None, None], (extent / bins)[:, None, None]
    taps = iota(2 * samples)
    sample, is_upper = cast(taps >> 1, dtype_of(start)), (taps & 1) == 1
    at = start + iota(bins)[:, None] * step + (sample + 0.5) * step / samples
    is_inside = (at >= -1) & (at <= size)
    at = pointwise("where", is_inside, at, 0).clamp(0, size - 1)
    weights = pointwise("where", is_upper, at.frac(), 1 - at.frac()) * is_inside / samples
    return (cast(at, int64) + is_upper).clamp(0, size - 1), weights


def _averaged(
    pixels: Tensor, images: Tensor, boxes: Tensor, bins: tuple[int, int], samples: tuple[int, int]
) -> Tensor:
    """[regions, rows, columns, channels], for boxes of (x, y, width, height)."""
    _, height, width, _ = sizes_of(pixels)
    y, y_weights = _taps(boxes[:, 1], boxes[:, 3], bins[0], samples[0], height)
    x, x_weights = _taps(boxes[:, 0], boxes[:, 2], bins[1], samples[1], width)
    places = images.view(-1, 1, 1, 1, 1), y[:, :, None, :, None], x[:, None, :, None, :]
    weights = y_weights[:, :, None, :, None] * x_weights[:, None, :, None, :]
    terms = gather(pixels, places, False) * weights.unsqueeze(-1)
    return reduce("sum", terms.permute(0, 1, 2, 5, 3, 4), 2)


@operator(compute="float")
def roi_align(
    input: Tensor,
    rois: Tensor,
    spatial_scale: float,
    pooled_height: int,
    pooled_width: int,
    sampling_ratio: int,
    aligned: bool,
) -> Tensor:
    if rank_of(input) != 4 or rank_of(rois) != 2 or rois.size(1) != 5:
        raise RuntimeError(
            "roi_align: expected images and regions of shape [K, 5], "
            f"but got shapes {list(input.shape)} and {list(rois.shape)}"
        )
    require_float("roi_align", input)
    require_same_dtype("roi_align", input, rois)
    corners = rois[:, 1:] * spatial_scale - (0.5 if aligned else 0.0)
    extents = corners[:, 2:] - corners[:, :2]
    boxes = cat([corners[:, :2], extents if aligned else extents.clamp(min=1)], 1)
    images, bins = copy(rois[:, 0], int64), (pooled_height, pooled_width)
    pixels = dense(input.permute(0, 2, 3, 1))
    if sampling_ratio > 0:
        result = _averaged(pixels, images, boxes, bins, (sampling_ratio, sampling_ratio))
        return dense(result.permute(0, 3, 1, 2))

    # Each region takes about a sample for each pixel, so their costs differ widely.
    result = full(dtype_of(input), (rois.size(0), input.size(1), *bins), 0)
    counts = (boxes[:, 3] / bins[0]).ceil().long(), (boxes[:, 2] / bins[1]).ceil().long()
    k = 0
    while k < rois.size(0):
        samples = max(counts[0][k].item(), 0), max(counts[1][k].item(), 0)
        one = _averaged(pixels, images.narrow(0, k, 1), boxes.narrow(0, k, 1), bins, samples)
        result[k] = one[0].permute(2, 0, 1)
        k += 1
    return result
