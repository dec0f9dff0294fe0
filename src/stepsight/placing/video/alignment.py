"""From the scenes' log-weights to a scene for each step. Shapes are as in `align.chain`."""

from collections.abc import Mapping, Sequence

import numpy as np

from stepsight.align.arrays import NEVER
from stepsight.align.chain import best_alignment, log_marginals, log_partition
from stepsight.features.encoder import Array

_LEAST_CHANCE = 0.2
_AMID = 0.2  # for a scene between two of its step's: a stretch's edges are the least certain, and so are the film's
_AT_AN_EDGE = 0.4
_SLIVER, _LIKELY = 0.15, 0.85  # of the usual step's seconds; and the chance that so brief a step needs
_PINNED, _AGAINST_ORDER = -1e4, -100.0
_ANOTHER_PROCEDURE = 2.0  # log-odds against a film's showing one more


def chances_of(fit: Array, gaps: Array, pins: Mapping[int, int]) -> Array:
    """[scenes, steps + 1]. Of pins that contradict the order, the fewest count as no step."""
    fit = fit.copy()
    for scene, step in pins.items():
        fit[scene] = _PINNED
        fit[scene, [step, -1]] = 0, _AGAINST_ORDER
    return np.exp(log_marginals(fit, gaps))


def best_scenes(chances: Array, looks: Array, seconds: Array) -> dict[int, int]:
    """For each step that is likely enough to be shown, a scene of its own. `looks` is added to each scene's chances."""
    worth = chances + _AMID * _amid(chances) + looks[:, None] - _LEAST_CHANCE / 2
    worth[chances < _LEAST_CHANCE] = -1
    # Skipping costs, so a step that was not filmed tends to take a moment from the end of its neighbour's stretch.
    lengths = seconds @ chances[:, :-1]
    worth[:, :-1][(lengths < _SLIVER * np.median(lengths)) & (chances[:, :-1] < _LIKELY)] = -1
    worth[:, -1] = 0
    steps = best_alignment(worth, np.tile([NEVER, 0], (len(worth) + 1, 1)))
    return {step: scene for scene, step in enumerate(steps.tolist()) if worth[scene, step] > 0}


def confidences(chances: Array) -> Array:
    """The chances, with lower odds at the edge of a stretch: on the training films, that is where stills go wrong."""
    weights = chances.clip(max=1) * (_AT_AN_EDGE + (1 - _AT_AN_EDGE) * _amid(chances))
    return weights / (weights + (1 - chances).clip(0))


def _amid(chances: Array) -> Array:
    """The lesser chance of the two scenes beside each."""
    beside = np.pad(chances, ((1, 1), (0, 0)))
    return np.minimum(beside[:-2], beside[2:])


def stretches(chances: Array, best: Mapping[int, int]) -> dict[int, list[int]]:
    """The scenes of each step. Each one's likeliest step need not be in order, so the best order is taken."""
    worth = chances.copy()
    worth[list(best.values()), list(best)] = len(chances)
    steps = best_alignment(worth, np.zeros((len(chances) + 1, 1)))
    return {step: sorted({scene, *np.flatnonzero(steps == step).tolist()}) for step, scene in best.items()}


def shown_steps(fit: Array, gaps: Array, procedures: Sequence[range]) -> list[int]:
    """The steps of those procedures of a page that the film shows: the likeliest, and any that improve on it."""

    def steps(chosen: Sequence[range]) -> list[int]:
        return sorted(step for procedure in chosen for step in procedure)

    def log_odds(chosen: Sequence[range]) -> float:
        """Against a film that says nothing, since more steps have more alignments."""
        own = fit[:, [*steps(chosen), -1]]
        mute = np.zeros_like(own)
        mute[:, -1] = own[:, -1]
        return float(log_partition(own, gaps) - log_partition(mute, gaps)) - _ANOTHER_PROCEDURE * len(chosen)

    chosen: list[range] = []
    while others := [procedure for procedure in procedures if procedure not in chosen]:
        more = max(([*chosen, procedure] for procedure in others), key=log_odds)
        if chosen and log_odds(more) <= log_odds(chosen):
            break
        chosen = more
    return steps(chosen)
