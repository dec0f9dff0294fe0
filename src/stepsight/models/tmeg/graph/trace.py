"""The graph's node-based edges as a reader follows them: by entity, through the steps and the pictures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from stepsight.features.encoder import Array
from stepsight.models.tmeg.graph.objects import GraphRules, Objects, same_objects
from stepsight.models.tmeg.graph.phrases import Mention


@dataclass(frozen=True)
class Box:
    photo: int
    corners: tuple[float, ...]
    entities: dict[str, float]
    """Those with a phrase that is grounded here, each with its score, the surest first."""
    same: tuple[int, ...]
    """The boxes in other photos that are taken for the same object."""
    text: str
    """Of a screenshot's line."""


@dataclass(frozen=True)
class Trace:
    mentions: Sequence[Mention]
    boxes: Sequence[Box]

    @property
    def entities(self) -> dict[str, tuple[int, int]]:
        """In how many steps each is named and in how many photos it is seen, the best to follow first."""
        steps: dict[str, set[int]] = {}
        for step, phrase in self.mentions:
            steps.setdefault(phrase.entity, set()).add(step)
        counts = {
            e: (len(own), len({box.photo for box in self.boxes if e in box.entities})) for e, own in steps.items()
        }
        return dict(sorted(counts.items(), key=lambda pair: (-min(pair[1]), -sum(pair[1]))))


def entities_of(mentions: Sequence[Mention], named: Array) -> list[dict[str, float]]:
    """For each object of `named` [mentions, objects], as `Box.entities`."""
    found: list[dict[str, float]] = [{} for _ in named.T]
    for own, scores in zip(found, named.T, strict=True):
        for mention in np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)]:
            own.setdefault(mentions[mention][1].entity, float(scores[mention]))
    return found


def trace(
    mentions: Sequence[Mention],
    photos: Sequence[Objects],
    entities: Sequence[Sequence[Mapping[str, float]]],
    rules: GraphRules,
) -> Trace:
    """Of two mentions that overlap, the first is kept. `entities` are `entities_of` each photo."""
    kept: dict[int, list[Mention]] = {}
    for step, phrase in mentions:
        if not phrase.overlaps(other for _, other in kept.setdefault(step, [])):
            kept[step].append((step, phrase))
    shown = sorted((mention for own in kept.values() for mention in own), key=lambda each: (each[0], each[1].start))
    marked = {phrase.entity for _, phrase in shown}
    boxes: list[Box] = []
    alike = same_objects(photos, rules) if photos else np.zeros((0, 0))
    for number, (photo, names) in enumerate(zip(photos, entities, strict=True)):
        for corners, own, text in zip(photo.boxes, names, photo.texts or [""] * len(photo), strict=True):
            named = {entity: score for entity, score in own.items() if entity in marked}
            same = tuple(np.flatnonzero(alike[len(boxes)]).tolist())
            boxes.append(Box(number, tuple(corners.tolist()), named, same, text))
    return Trace(shown, boxes)
