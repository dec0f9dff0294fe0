"""Fits the weights so that the repair that each planted fault needs, or none, is likeliest."""

from dataclasses import fields, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from benchmarks.real_sites.planting import PICTURES_A_ROUND, Case, cases_of, report
from stepsight.align.arrays import NEVER, log_normalised
from stepsight.align.repairs import repair_gains
from stepsight.checking.calibration import ON_A_SITE, Weights, weighed
from stepsight.features.encoder import Array

_NAMES = [field.name for field in fields(Weights) if field.name != "original"]
_NOTHING = Weights(**{field.name: 0.0 for field in fields(Weights)})
_PLANTED = 0.03
"""The share of cases with each fault. It is low, so that doubting a sound procedure costs much."""
_DECAY = 1e-4


class Choice(NamedTuple):
    gains: Array
    """[repairs, weights]. The first repair is to change nothing."""
    prior: Array
    right: int
    weight: float


def main(sites: list[Path]) -> None:
    cases = [case for site in sites for case in cases_of(site)]
    choices = _choices(cases)
    print("\n".join(f"{name} = {weight:.2f}" for name, weight in vars(_fitted(choices)).items()))
    without = {
        site.name: _fitted([choice for choice, case in zip(choices, cases, strict=True) if case.site != site.name])
        for site in sites
    }
    print("each site with the weights of the others")
    report(cases, [case.confidences(without[case.site]) for case in cases])


def _choices(cases: list[Case]) -> list[Choice]:
    repairs = [case.repair for case in cases]
    sound = [_rounds(case) for case in cases if not case.repair]
    return [
        _choice(
            case,
            _PLANTED / repairs.count(case.repair) if case.repair else (1 - 3 * _PLANTED) * _rounds(case) / sum(sound),
        )
        for case in cases
    ]


def _rounds(case: Case) -> int:
    return -(-len(case.shown.placed) // PICTURES_A_ROUND)


def _choice(case: Case, weight: float) -> Choice:
    at = np.eye(len(case.shown.steps))[case.shown.at]
    units = (weighed(case.seen, case.clues, replace(_NOTHING, **{name: 1.0})) for name in _NAMES)
    each = [repair_gains(unit.fit, unit.cover, unit.links, at) for unit in units]
    gains, prior, right = [np.zeros((1, len(_NAMES)))], [np.log([1 - 3 * _PLANTED])], 0
    for repair in ("swap", "move", "remove"):
        own = np.stack([getattr(one, repair) for one in each], -1)
        possible = own[..., 0] > NEVER
        if repair == "swap":
            possible = np.triu(possible)
        if repair == case.repair:
            where = sorted(case.where) if repair == "swap" else case.where
            right = sum(map(len, gains)) + np.argwhere(possible).tolist().index(list(where))
        gains.append(own[possible])
        prior.append(np.full(possible.sum(), np.log(_PLANTED / max(possible.sum(), 1))))
    return Choice(np.concatenate(gains), np.concatenate(prior), right, weight)


def _fitted(choices: list[Choice]) -> Weights:
    def loss(weights: Array) -> tuple[float, Array]:
        total, slope = _DECAY * weights @ weights, 2 * _DECAY * weights
        for choice in choices:
            chances = log_normalised(choice.gains @ weights + choice.prior)
            total -= choice.weight * chances[choice.right]
            slope += choice.weight * (np.exp(chances) @ choice.gains - choice.gains[choice.right])
        return total, slope

    bounds = [(None if name == "foreign_bias" else 0, None) for name in _NAMES]
    best = minimize(loss, np.full(len(_NAMES), 0.5), jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-5).x
    return replace(ON_A_SITE, **dict(zip(_NAMES, best.tolist(), strict=True)))
