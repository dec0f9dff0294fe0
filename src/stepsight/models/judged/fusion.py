"""Turns a judge's chances into log-weights, and adds them to the local ones as far as its exam has earned it trust.

chances   [items, steps + 1]  the judge's, the last column for another guide; all 0 where it has no opinion
"""

from dataclasses import dataclass, replace

import numpy as np

from stepsight.align.arrays import joined, log_normalised, logsumexp
from stepsight.features.encoder import Array
from stepsight.models.base import Evidence


@dataclass(frozen=True)
class Weights:
    """Chosen on training guides, with `python -m benchmarks.judge.tune`."""

    steps: float = 1.5
    foreign: float = 2.25
    local: float = 0.15
    """What is left of the local model's say beside a judge that is fully trusted."""
    doubt: float = 0.03
    """The share of its chances that is spread over all steps, so that no answer rules one out."""
    questions: float = 1.0
    published_steps: float = 1.0
    """For `check`, where a judge that differs from the author is more often wrong than the page is."""
    published_local: float = 0.75

    @property
    def for_published(self) -> "Weights":
        return replace(self, steps=self.published_steps, local=self.published_local)


WEIGHTS = Weights()
_LEAST_UNRELATED = 0.01


def log_weights(chances: Array, weights: Weights = WEIGHTS) -> Array:
    """[items, steps + 1]: the log-chance of each step if the item belongs to the guide, and the log-odds that not."""
    steps, unrelated = chances[:, :-1], chances[:, -1:].clip(_LEAST_UNRELATED, 1 - _LEAST_UNRELATED)
    at_steps = log_normalised(np.log(steps + weights.doubt / steps.shape[1]))
    return joined(at_steps, np.log(unrelated / (1 - unrelated)))


def fused(local: Evidence, chances: Array, trusted: float, weights: Weights = WEIGHTS) -> Evidence:
    share = trusted * chances.any(1, keepdims=True)
    kept = 1 - share * (1 - weights.local)
    said, total = log_weights(chances, weights), logsumexp(local.fit[:, :-1])[:, None]
    # Normalised again, or a picture about which the two disagree would seem foreign.
    steps = log_normalised(kept * local.fit[:, :-1] + share * weights.steps * said[:, :-1])
    foreign = kept * (local.fit[:, -1:] - total) + share * weights.foreign * said[:, -1:]
    links = local.links * np.sqrt(kept * kept.T)
    return replace(local, fit=joined(steps, foreign) + total, links=links)
