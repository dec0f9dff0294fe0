"""The graph's node-based edges as a reader follows them: by entity, through the steps and the photos."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stepsight.features.encoder import Array
from stepsight.models.tmeg.graph.objects import GraphRules, Objects, ground, same_objects
from stepsight.models.tmeg.graph.text import Mention


@dataclass(frozen=True)
class Box:
    photo: int
    corners: tuple[float, ...]
    entities: dict[str, float]
    """Those with a phrase that is grounded here, each with its score, the surest first."""
    same: tuple[int, ...]
    """The boxes in other photos that are taken for the same object."""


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


def trace(
    mentions: Sequence[Mention],
    phrases: Array,
    photos: Sequence[Objects],
    rules: GraphRules,
    least_share: float = 0,
    may_ground: Array | None = None,
) -> Trace:
    """`phrases` holds a vector for each mention. A grounding must score `least_share` of its photo's best."""
    boxes: list[Box] = []
    alike = same_objects(photos, rules) if photos else np.zeros((0, 0))
    for number, photo in enumerate(photos):
        grounded = ground(phrases, photo, rules)
        if may_ground is not None:
            grounded *= may_ground[number, [step for step, _ in mentions], None]
        grounded[grounded < least_share * grounded.max(initial=0)] = 0
        for corners, scores in zip(photo.boxes, grounded.T, strict=True):
            named: dict[str, float] = {}
            for mention in np.argsort(-scores)[: np.count_nonzero(scores)]:
                named.setdefault(mentions[mention][1].entity, float(scores[mention]))
            boxes.append(Box(number, tuple(corners.tolist()), named, tuple(np.flatnonzero(alike[len(boxes)]).tolist())))
    return Trace(mentions, boxes)
