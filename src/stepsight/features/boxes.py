"""Boxes as (left, top, right, bottom), each from 0 to 1."""

import numpy as np

from stepsight.features.encoder import Array


def area(boxes: Array) -> Array:
    return (boxes[..., 2:] - boxes[..., :2]).clip(0).prod(-1)


def iou(these: Array, those: Array) -> Array:
    """[these, those]: intersection over union."""
    a, b = these[:, None], those[None]
    shared = area(np.concatenate([np.maximum(a[..., :2], b[..., :2]), np.minimum(a[..., 2:], b[..., 2:])], -1))
    return shared / np.maximum(area(a) + area(b) - shared, 1e-9)


def suppress_overlaps(boxes: Array, scores: Array, most_overlap: float, limit: int) -> Array:
    """Indices of the boxes to keep, the best first. Empty boxes are dropped."""
    waiting = np.argsort(-scores, kind="stable")
    waiting = waiting[area(boxes[waiting]) > 0]
    kept: list[int] = []
    while len(waiting) and len(kept) < limit:
        best, waiting = waiting[0], waiting[1:]
        kept.append(best)
        waiting = waiting[iou(boxes[[best]], boxes[waiting])[0] <= most_overlap]
    return np.array(kept, dtype=int)
