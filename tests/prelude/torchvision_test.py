"""`torchvision.ops` against plain definitions. Every assertion holds with torchvision too."""

import torch
from torchvision import ops


def random_boxes(count):
    corners = torch.rand(count, 2) * 40
    return torch.cat([corners, corners + torch.rand(count, 2) * 20 + 1], 1)


def is_greedy(kept, overlaps, scores, threshold):
    """Whether just those boxes are kept, best first, that no better kept box overlaps."""
    is_kept = torch.zeros_like(scores, dtype=torch.bool).index_fill(0, kept, True)
    is_covered = ((overlaps > threshold) & (scores > scores[:, None]) & is_kept).any(1)
    return bool((is_kept != is_covered).all() & (scores[kept].diff() <= 0).all())


def test_nms_is_greedy():
    boxes, scores, classes = random_boxes(200), torch.randperm(200) / 200, torch.arange(200) % 3
    overlaps = ops.box_iou(boxes, boxes)
    assert is_greedy(ops.nms(boxes, scores, 0.3), overlaps, scores, 0.3)
    kept = ops.batched_nms(boxes, scores, classes, 0.3)
    assert is_greedy(kept, overlaps * (classes == classes[:, None]), scores, 0.3)
    assert ops.nms(boxes[:0], scores[:0], 0.3).shape == (0,)


def test_nms_keeps_an_overlap_at_the_threshold():
    boxes = torch.tensor([[0.0, 0, 2, 2], [0, 0, 2, 1]])
    assert ops.nms(boxes, torch.tensor([1.0, 2]), 0.5).tolist() == [1, 0]
    assert ops.nms(boxes, torch.tensor([1.0, 1]), 0.5 - 1e-12).tolist() == [0]


def test_roi_align_of_a_plane_gives_its_value_at_each_centre():
    y, x = torch.arange(20.0)[:, None], torch.arange(30.0)
    images = torch.stack([2 * y + 3 * x, y - x])[:, None]
    rois = torch.tensor([[0, 4, 6, 40, 30], [1, 10, 2, 13, 5]]).float()
    centres_y = rois[:, 2:3] + (torch.arange(2) + 0.5) * (rois[:, 4:5] - rois[:, 2:3]) / 2
    centres_x = rois[:, 1:2] + (torch.arange(3) + 0.5) * (rois[:, 3:4] - rois[:, 1:2]) / 3
    for samples, aligned in (2, False), (-1, True):
        y, x = [centres / 2 - 0.5 * aligned for centres in (centres_y[..., None], centres_x)]
        expected = torch.stack([2 * y[0] + 3 * x[0], y[1] - x[1]])[:, None]
        pooled = ops.roi_align(images, rois, (2, 3), 0.5, samples, aligned)
        assert torch.allclose(pooled, expected, atol=1e-4)


def test_roi_align_sees_zeros_outside():
    boxes = [torch.tensor([[-8.0, 0, 8, 4]])]
    assert ops.roi_align(torch.ones(1, 1, 8, 8), boxes, (1, 2), 1.0, 2).flatten().tolist() == [0, 1]


def test_boxes():
    a, b = torch.tensor([[0.0, 0, 4, 2]]), torch.tensor([[2.0, 0, 6, 4]])
    assert ops.box_convert(b, "xyxy", "cxcywh").tolist() == [[4, 2, 4, 4]]
    assert ops.box_convert(b, "xywh", "xyxy").tolist() == [[2, 0, 8, 4]]
    assert ops.clip_boxes_to_image(b, (3, 5)).tolist() == [[2, 0, 5, 3]]
    assert ops.remove_small_boxes(torch.cat([a, b]), 3).tolist() == [1]
    assert ops.masks_to_boxes(torch.eye(4)[None, :, 1:3]).tolist() == [[0, 1, 1, 2]]
    assert abs(ops.generalized_box_iou(a, b).item() - (4 / 20 - 4 / 24)) < 1e-6
    assert abs(ops.distance_box_iou(a, b).item() - (4 / 20 - 5 / 52)) < 1e-6


def main():
    tests = [test for name, test in globals().items() if name.startswith("test_")]
    for test in tests:
        test()
    return len(tests)
