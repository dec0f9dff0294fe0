"""Proposes a step for each loose photo, around the photos whose steps are known."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from stepsight.align.assignment import link_field, log_assignment
from stepsight.align.chain import log_marginals
from stepsight.features.encoder import Array
from stepsight.features.store import Features, Picture
from stepsight.models.base import AffinityModel, Reading
from stepsight.models.puzzle import Instruction

_PINNED = -1e4  # rules the other steps out, yet stays far from `NEVER`, which order itself uses
_STRAY = 0.3


@dataclass(frozen=True)
class Proposal:
    """Steps are indices from 0, and None is no step."""

    step: int | None
    confidence: float
    runner_up: int | None
    runner_up_confidence: float
    chances: Array | None = field(default=None, compare=False, repr=False)
    """Of each step, and last of none. A pinned photo has no others."""

    def at(self, step: int) -> "Proposal":
        """The same chances, for a photo that stays at that step."""
        if step == self.step:
            return self
        chance = 0.0 if self.chances is None else float(self.chances[step])
        return Proposal(step, chance, self.step, self.confidence, self.chances)


class Placer:
    """Scores once, so that solving again around new pins is quick.

    `anchors` are the photos already in the guide, each with its step. With `in_order`, `loose` is in step order.
    """

    def __init__(
        self,
        steps: Sequence[Instruction],
        loose: Sequence[Picture],
        model: AffinityModel,
        features: Features,
        *,
        in_order: bool,
        anchors: Sequence[tuple[int, Picture]] = (),
    ) -> None:
        self._in_order, self._count, self._steps = in_order, len(loose), len(steps)
        self._anchors = {len(loose) + index: step for index, (step, _) in enumerate(anchors)}
        self.judged: bool | None = None
        if not loose:
            return
        pictures = [*loose, *(picture for _, picture in anchors)]
        self._evidence = model.evidence(steps, pictures, features, Reading.IN_ORDER if in_order else Reading.SHUFFLED)
        self._fit, self.judged = self._evidence.fit.astype(float), self._evidence.judged
        self._gaps = self._evidence.gaps[[*range(self._count), -1]]
        if in_order and anchors:
            # Anchors have no place in the roll's order, so they act on it as they would on a shuffled one.
            unordered = model.evidence(steps, pictures, features, Reading.SHUFFLED)
            anchored = np.zeros((len(pictures), len(steps)))
            anchored[list(self._anchors), list(self._anchors.values())] = 1
            self._fit[:, :-1] += link_field(anchored, unordered.links) - unordered.cover * anchored.any(0)

    def solve(self, pins: Mapping[int, int | None] | None = None) -> list[Proposal]:
        """`pins` gives, by a loose photo's index, the step that it must get."""
        if not self._count:
            return []
        pins = pins or {}
        chances = self.chances(pins)
        return [
            Proposal(pins[photo], 1.0, None, 0.0) if photo in pins else self._proposal(chances[photo])
            for photo in range(self._count)
        ]

    def chances(self, pins: Mapping[int, int | None]) -> Array:
        """[photos, steps + 1]. A photo that is pinned against the order is taken out of it, as if it were foreign."""
        fit, evidence = self._fit.copy(), self._evidence
        against_order = _against_order(pins) if self._in_order else set()
        for photo, step in {**pins, **self._anchors}.items():
            fit[photo] = _PINNED
            fit[photo, -1 if step is None or photo in against_order else step] = 0
        if self._in_order:
            return np.exp(log_marginals(fit[: self._count], self._gaps))
        return np.exp(log_assignment(fit.astype(np.float32), evidence.cover, evidence.links))

    def _proposal(self, chances: Array) -> Proposal:
        # In a long guide, a small chance of being foreign can outweigh each single step.
        ranked = np.argsort(-chances, kind="stable")[:3].tolist()
        if ranked[0] == self._steps and chances[-1] < _STRAY:
            ranked = ranked[1:]
        best, second = ranked[:2]
        step, runner_up = (None if column == self._steps else column for column in (best, second))
        return Proposal(step, min(float(chances[best]), 1.0), runner_up, float(chances[second]), chances)


def _against_order(pins: Mapping[int, int | None]) -> set[int]:
    """The fewest pins without which the rest are in order: all but a longest non-decreasing run."""
    stepped = sorted((photo, step) for photo, step in pins.items() if step is not None)
    ends: list[int] = []
    lengths = []
    for _, step in stepped:
        lengths.append(bisect_right(ends, step))
        ends[lengths[-1] : lengths[-1] + 1] = [step]
    wanted, against = len(ends) - 1, set()
    for (photo, _), length in zip(reversed(stepped), reversed(lengths), strict=True):
        if length == wanted:
            wanted -= 1
        else:
            against.add(photo)
    return against
