"""The visual nodes of a photo, which of them a phrase names, and which of them recur in other photos."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stepsight.features.boxes import iou
from stepsight.features.detector import phrase_scores
from stepsight.features.encoder import Array, Arrays


@dataclass(frozen=True, kw_only=True)
class GraphRules:
    objects_per_photo: int = 36
    least_object_score: float = 0.005
    least_grounding_score: float = 0.01
    """A phrase whose best box scores less is not in the photo."""
    iou_threshold: float = 0.5
    """The paper's lambda_m."""
    distance_quantile: float = 0.05
    """Stands for the paper's lambda_t: this share of the pairs of objects in different photos count as one object."""


@dataclass(frozen=True, eq=False)
class Objects:
    """One photo's object nodes: the surest of its `detections`, which are a `Detector`'s arrays."""

    boxes: Array
    vectors: Array
    detections: Arrays

    @classmethod
    def of(cls, detections: Arrays, rules: GraphRules, scene: Array | None = None) -> "Objects":
        """A class vector tells only the kind of thing. The photo's `scene`, joined to it, tells two bowls apart."""
        count = min(rules.objects_per_photo, int((detections["scores"] >= rules.least_object_score).sum()))
        vectors = detections["classes"][:count].astype(np.float32)
        if scene is not None:
            vectors = np.hstack([vectors, np.tile(scene, (count, 1))])
        return cls(detections["boxes"][:count], vectors, detections)

    def __len__(self) -> int:
        return len(self.boxes)


def ground(phrases: Array, objects: Objects, rules: GraphRules) -> Array:
    """[phrases, objects]: the score of a phrase's best box at each object that overlaps that box enough, else 0."""
    if not len(phrases) or not len(objects):
        return np.zeros((len(phrases), len(objects)), np.float32)
    scores = phrase_scores(phrases, objects.detections["classes"], objects.detections["calibration"])
    best = scores.max(1, keepdims=True)
    overlaps = iou(objects.detections["boxes"][scores.argmax(1)], objects.boxes)
    return best * ((best >= rules.least_grounding_score) & (overlaps > rules.iou_threshold))


def same_objects(photos: Sequence[Objects], rules: GraphRules) -> Array:
    """[objects, objects] over all the photos in turn: whether two, in different photos, are taken for one thing."""
    vectors = np.concatenate([photo.vectors for photo in photos])
    photo_of = np.repeat(np.arange(len(photos)), [len(photo) for photo in photos])
    apart = photo_of[:, None] != photo_of
    if not apart.any():
        return apart
    lengths = (vectors**2).sum(1)
    squared = lengths[:, None] + lengths - 2 * vectors @ vectors.T
    squared = np.maximum(squared, squared.T)  # rounding must not link one way only
    return apart & (squared <= np.quantile(squared[apart], rules.distance_quantile))
