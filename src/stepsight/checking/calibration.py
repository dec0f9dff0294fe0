"""How far a model and a page's own clues are believed on a real site, where nearly every picture is right."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from stepsight.align.arrays import log_normalised
from stepsight.align.repairs import REPAIR_SHARES
from stepsight.checking.clues import Clues
from stepsight.features.encoder import Array
from stepsight.models.base import AffinityModel, Evidence

WRONG_PICTURES = 1 / 300
"""Assumed before looking."""
_SHOWS_A_NEIGHBOUR = 0.15  # on each side: a picture between two steps may show either


@dataclass(frozen=True, kw_only=True)
class Weights:
    """The factor of each log-weight. `python -m benchmarks.real_sites fit` gives them."""

    fit: float = 0.21
    fit_nearby: float = 0.60
    """Of the model's fit to a step or to its neighbours."""
    links: float = 1.28
    cover: float = 0.61
    foreign: float = 0.53
    foreign_bias: float = 0.20
    name: float = 1.40
    description: float = 0.87
    name_and_description: float = 2.27
    numbering: float = 4.41
    original: float = 5.0
    """By rule, since the sites have too few translations that differ."""


ON_A_SITE = Weights()
_AT_FACE_VALUE = replace(ON_A_SITE, fit=1, fit_nearby=0, links=1, cover=1, foreign=1, foreign_bias=0)


def calibration(model: AffinityModel, seen: Evidence) -> tuple[Weights, Mapping[str, float]]:
    """The weights, and the chance of each repair. A judge and a user's own model bring their own calibration."""
    if seen.opinions or not model.affinity.__module__.startswith("stepsight."):
        return _AT_FACE_VALUE, REPAIR_SHARES
    return ON_A_SITE, repair_shares(len(seen.fit))


def weighed(evidence: Evidence, clues: Clues, weights: Weights) -> Evidence:
    """Linear in the weights."""
    steps = log_normalised(evidence.fit[:, :-1])
    foreign = evidence.fit[:, -1] + steps[:, 0] - evidence.fit[:, 0]
    fit = weights.fit * steps + weights.fit_nearby * _with_neighbours(steps)
    fit += sum(getattr(weights, name) * clue for name, clue in vars(clues).items())
    return replace(
        evidence,
        fit=np.column_stack([fit, weights.foreign * foreign + weights.foreign_bias]),
        links=weights.links * evidence.links,
        cover=weights.cover * evidence.cover,
    )


def repair_shares(pictures: int) -> dict[str, float]:
    """The chance that a procedure with so many pictures needs each kind of repair."""
    wrong = 1 - (1 - WRONG_PICTURES) ** pictures
    return {kind: wrong * share / sum(REPAIR_SHARES.values()) for kind, share in REPAIR_SHARES.items()}


def _with_neighbours(fit: Array) -> Array:
    padded = np.pad(fit, ((0, 0), (1, 1)), "edge")
    sides = np.logaddexp(padded[:, :-2], padded[:, 2:]) + np.log(_SHOWS_A_NEIGHBOUR)
    return np.logaddexp(fit + np.log(1 - 2 * _SHOWS_A_NEIGHBOUR), sides)
