"""The repairs that a guide needs by a model alone, at the calibration that it was trained to."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from stepsight.align.repairs import log_chances
from stepsight.features.encoder import Array
from stepsight.models.base import Evidence

MOST_REPAIRS = 20  # for one guide; each costs a pass over all pairs of its photos


@dataclass(frozen=True)
class Repair:
    """Photos and steps are indices from 0."""

    kind: Literal["swapped", "misplaced", "foreign"]
    photo: int
    confidence: float
    """The chance that the photo is wrong where it stands. Two swapped photos share that of the surer one."""
    step: int | None = None
    """Where it fits better."""
    other: int | None = None
    """The photo that it is swapped with."""


def likeliest_repairs(evidence: Evidence, at: Array, threshold: float) -> list[Repair]:
    """Makes the likeliest repair and looks again, so that one wrong photo does not cast doubt on its neighbours."""
    at, kept = at.copy(), np.arange(len(at))
    steps = np.eye(evidence.fit.shape[1] - 1)
    repairs: list[Repair] = []
    for _ in range(min(len(at), MOST_REPAIRS)):
        _, chances = log_chances(
            evidence.fit[kept], evidence.cover, evidence.links[:, kept][..., kept], steps[at[kept]]
        )
        open_to_doubt = ~np.isin(kept, [repair.photo for repair in repairs])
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
            repairs += [Repair("swapped", a, confidence, int(at[a]), b) for a, b in ((photo, other), (other, photo))]
        elif kind == 1:
            at[photo] = chances.move[row].argmax()
            repairs.append(Repair("misplaced", photo, confidence, int(at[photo])))
        else:
            kept = np.delete(kept, row)
            repairs.append(Repair("foreign", photo, confidence))
    return repairs
