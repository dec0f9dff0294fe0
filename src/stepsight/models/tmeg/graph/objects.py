"""The visual nodes of a photo, which of them a phrase names, and which of them recur in other photos."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from stepsight.features.boxes import iou
from stepsight.features.detector import phrase_scores
from stepsight.features.encoder import Array, Arrays
from stepsight.models.tmeg.graph.phrases import Mention
from stepsight.models.tmeg.graph.screens import Grounding, Screen

WHOLE_PHOTO = (0, 0, 1, 1)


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
    """One picture's object nodes."""

    boxes: Array
    vectors: Array
    """Their distance tells whether two are one thing. Lines have none: their `labels` tell."""
    detections: Arrays = field(default_factory=dict)
    labels: tuple[str, ...] = ()
    texts: tuple[str, ...] = ()

    @classmethod
    def detected(cls, detections: Arrays, rules: GraphRules, scene: Array | None = None) -> "Objects":
        """The surest of a `Detector`'s.

        A class vector tells only the kind of thing. The photo's `scene`, joined to it, tells two bowls apart.
        """
        count = min(rules.objects_per_photo, int((detections["scores"] >= rules.least_object_score).sum()))
        vectors = detections["classes"][:count].astype(np.float32)
        if scene is not None:
            vectors = np.hstack([vectors, np.tile(scene, (count, 1))])
        return cls(detections["boxes"][:count], vectors, detections)

    @classmethod
    def whole(cls, scene: Array) -> "Objects":
        """Without a detector, a photo is one object, which no phrase names."""
        return cls(np.array([WHOLE_PHOTO], np.float32), scene[None])

    @classmethod
    def of_lines(cls, screen: Screen, lines: Sequence[int]) -> "Objects":
        boxes = np.array([screen.lines[n].box for n in lines], np.float32).reshape(-1, 4)
        labels, texts = tuple(screen.labels[n] for n in lines), tuple(screen.lines[n].text for n in lines)
        return cls(boxes, np.zeros((0, 0), np.float32), {}, labels, texts)

    def __len__(self) -> int:
        return len(self.boxes)


def ground(phrases: Array, objects: Objects, rules: GraphRules) -> Array:
    """[phrases, objects]: the score of a phrase's best box at each object that overlaps that box enough, else 0."""
    if not phrases.size or not len(objects) or not objects.detections:
        return np.zeros((len(phrases), len(objects)), np.float32)
    scores = phrase_scores(phrases, objects.detections["classes"], objects.detections["calibration"])
    best = scores.max(1, keepdims=True)
    overlaps = iou(objects.detections["boxes"][scores.argmax(1)], objects.boxes)
    return best * ((best >= rules.least_grounding_score) & (overlaps > rules.iou_threshold))


def ground_in_lines(mentions: Sequence[Mention], groundings: Sequence[Grounding], lines: Sequence[int]) -> Array:
    """[mentions, lines]: 1 where the phrase's words stand in the line."""
    named = np.zeros((len(mentions), len(lines)), np.float32)
    rows = {(step, phrase.start, phrase.end): row for row, (step, phrase) in reversed(list(enumerate(mentions)))}
    for grounding in groundings:
        step, phrase = grounding.mention
        if grounding.line in lines and (row := rows.get((step, phrase.start, phrase.end))) is not None:
            named[row, lines.index(grounding.line)] = 1
    return named


def same_objects(photos: Sequence[Objects], rules: GraphRules) -> Array:
    """[objects, objects] over all the pictures in turn: whether two, in different ones, are taken for one thing."""
    photo_of = np.repeat(np.arange(len(photos)), [len(photo) for photo in photos])
    apart = photo_of[:, None] != photo_of
    numbers = {"": 0}
    labels = np.array([numbers.setdefault(own, len(numbers)) for p in photos for own in p.labels or [""] * len(p)], int)
    same, things = (labels[:, None] == labels) & apart, np.ix_(labels == 0, labels == 0)
    if apart[things].any():
        vectors = np.concatenate([photo.vectors for photo in photos if len(photo.vectors)])
        lengths = (vectors**2).sum(1)
        squared = lengths[:, None] + lengths - 2 * vectors @ vectors.T
        squared = np.maximum(squared, squared.T)  # rounding must not link one way only
        same[things] &= squared <= np.quantile(squared[apart[things]], rules.distance_quantile)
    return same
