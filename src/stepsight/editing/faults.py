"""Finds photos at the wrong step, by comparing a guide as written with its best repairs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from stepsight.align.arrays import log_normalised
from stepsight.align.repairs import repair_gains
from stepsight.features.store import Features, Picture
from stepsight.models.base import AffinityModel, Reading
from stepsight.models.puzzle import Instruction

DEFAULT_THRESHOLD = 0.5


@dataclass(frozen=True)
class Fault:
    kind: Literal["swapped", "misplaced", "foreign"]
    photo: int
    confidence: float
    step: int | None = None
    other: int | None = None


def find_faults(
    steps: Sequence[Instruction],
    placed: Sequence[tuple[int, Picture]],
    model: AffinityModel,
    features: Features,
    threshold: float = DEFAULT_THRESHOLD,
) -> list[Fault]:
    if not placed:
        return []
    evidence = model.evidence(steps, [picture for _, picture in placed], features, Reading.PUBLISHED)
    gains = repair_gains(evidence.fit, evidence.cover, evidence.links, np.eye(len(steps))[[s for s, _ in placed]])
    a, b = map(int, np.unravel_index(gains.swap.argmax(), gains.swap.shape))
    faults = []
    if (confidence := float(1 / (1 + np.exp(min(4 - gains.swap[a, b], 50))))) >= threshold:
        faults += [Fault("swapped", a, confidence, placed[b][0], b), Fault("swapped", b, confidence, placed[a][0], a)]
    for photo, gain in enumerate(gains.remove):
        if not faults and (confidence := float(1 / (1 + np.exp(2 - gain)))) >= threshold:
            faults.append(Fault("foreign", photo, confidence))
    return faults


def log_fit(
    steps: Sequence[Instruction], placed: Sequence[tuple[int, Picture]], model: AffinityModel, features: Features
) -> float:
    """How much better than chance the photos fit their steps, for comparing two readings of one page."""
    if not placed:
        return 0.0
    fit = model.evidence(steps, [picture for _, picture in placed], features, Reading.PUBLISHED).fit
    return float(
        (log_normalised(fit[:, :-1])[np.arange(len(placed)), [s for s, _ in placed]] + np.log(len(steps))).sum()
    )
