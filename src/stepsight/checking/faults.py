"""Finds photos at the wrong step, by comparing a guide as written with its repairs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from stepsight.align.repairs import REPAIR_SHARES, log_chances
from stepsight.features.encoder import Array
from stepsight.features.store import Features, Picture
from stepsight.models.base import AffinityModel, Evidence, Reading
from stepsight.models.puzzle import Instruction

DEFAULT_THRESHOLD = 0.4  # left 92% of the training guides without a finding, with their sources held out
MOST_REPAIRS = 20  # for one guide; each costs a pass over all pairs of its photos


@dataclass(frozen=True)
class Fault:
    """Photos and steps are indices from 0."""

    kind: Literal["swapped", "misplaced", "foreign"]
    photo: int
    confidence: float
    """The chance that the photo is wrong where it stands. Two swapped photos share that of the surer one."""
    step: int | None = None
    """Where it fits better."""
    other: int | None = None
    """The photo that it is swapped with."""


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
    return faults_in(evidence, np.array([step for step, _ in placed]), threshold)


def faults_in(
    evidence: Evidence, at: Array, threshold: float, shares: Mapping[str, float] = REPAIR_SHARES
) -> list[Fault]:
    """Makes the likeliest repair and looks again, so that one wrong photo does not cast doubt on its neighbours."""
    at, kept = at.copy(), np.arange(len(at))
    steps = np.eye(evidence.fit.shape[1] - 1)
    faults: list[Fault] = []
    for _ in range(min(len(at), MOST_REPAIRS)):
        _, chances = log_chances(
            evidence.fit[kept], evidence.cover, evidence.links[:, kept][..., kept], steps[at[kept]], shares
        )
        open_to_doubt = ~np.isin(kept, [fault.photo for fault in faults])
        swaps = 2 * np.exp(chances.swap) * open_to_doubt  # each pair stands there twice
        kinds = np.stack([swaps.sum(1), np.exp(chances.move).sum(1), np.exp(chances.remove)], 1)
        row = int(np.where(open_to_doubt, kinds.sum(1), -1).argmax())
        photo, confidence = int(kept[row]), min(float(kinds[row].sum()), 1.0)
        if confidence < threshold or not open_to_doubt[row]:
            break
        kind = kinds[row].argmax()
        if kind == 0:
            other = int(kept[swaps[row].argmax()])
            at[[photo, other]] = at[[other, photo]]
            faults += [Fault("swapped", a, confidence, int(at[a]), b) for a, b in ((photo, other), (other, photo))]
        elif kind == 1:
            at[photo] = chances.move[row].argmax()
            faults.append(Fault("misplaced", photo, confidence, int(at[photo])))
        else:
            kept = np.delete(kept, row)
            faults.append(Fault("foreign", photo, confidence))
    return faults
