"""Sums over all order-preserving alignments of items to steps, in O(items x steps).

fit   [items, steps + 1]  log-weight of an item at each step; in the last column, of its being foreign
gaps  [items + 1, G]      log-weight of arriving at an item's step from 0, 1, ... or at least G - 1 steps back

The first row of `gaps` counts from just before the first step, and the last leads to just after the last step.
A foreign item takes no step and uses no gap. Items take different steps if the weight of gap 0 is `NEVER`.
"""

from functools import reduce

import numpy as np

from stepsight.align.arrays import (
    NEVER,
    Numbers,
    joined,
    library,
    like,
    log_normalised,
    logcumsumexp,
    logsumexp,
    shifted,
)

_COLD = 1e4  # no more, or sums would come near `NEVER`


def log_partition(fit: Numbers, gaps: Numbers) -> Numbers:
    """The log of the summed weight of all alignments."""
    before, _ = _forward(fit, gaps)
    return logsumexp(before[-1] + _to_end(fit, gaps))


def log_marginals(fit: Numbers, gaps: Numbers) -> Numbers:
    """[items, steps + 1]: the log-probability of each item at each step, or foreign (forward-backward)."""
    xp = library(fit)
    before, arrivals = _forward(fit, gaps)
    after, rows = _to_end(fit, gaps), []
    for item in reversed(range(fit.shape[-2])):
        foreign = after + fit[..., item, -1:]
        rows.append(joined((arrivals[item] + after)[..., 1:], logsumexp(before[item] + foreign)[..., None]))
        ahead = xp.flip(after + _at_positions(fit, item), (-1,))
        after = xp.logaddexp(xp.flip(_advance(ahead, gaps[..., item, :]), (-1,)), foreign)
    return log_normalised(xp.stack(rows[::-1], -2))


def best_alignment(fit: Numbers, gaps: Numbers) -> Numbers:
    """[items]: each item's column in the one likeliest alignment, which at a low temperature takes all the weight."""
    columns = log_marginals(fit.astype(float) * _COLD, gaps * _COLD).argmax(-1)
    at_steps = columns < fit.shape[-1] - 1
    columns[at_steps] = np.maximum.accumulate(columns[at_steps])  # where two alignments tie, they may mix
    return columns


def _forward(fit: Numbers, gaps: Numbers) -> tuple[list[Numbers], list[Numbers]]:
    """Over positions (the start, then each step): the weight before each item, and with that item arriving there."""
    xp = library(fit)
    before, arrivals = [shifted(xp.full_like(fit[..., 0, :], NEVER), 1, 0)], []
    for item in range(fit.shape[-2]):
        arrivals.append(_advance(before[-1], gaps[..., item, :]) + _at_positions(fit, item))
        before.append(xp.logaddexp(arrivals[-1], before[-1] + fit[..., item, -1:]))
    return before, arrivals


def _at_positions(fit: Numbers, item: int) -> Numbers:
    return shifted(fit[..., item, :], 1, NEVER)


def _advance(weights: Numbers, gaps: Numbers) -> Numbers:
    far = gaps.shape[-1] - 1
    ways = [*(shifted(weights, gap, NEVER) for gap in range(far)), shifted(logcumsumexp(weights), far, NEVER)]
    return reduce(library(weights).logaddexp, (way + gaps[..., gap, None] for gap, way in enumerate(ways)))


def _to_end(fit: Numbers, gaps: Numbers) -> Numbers:
    distances = np.minimum(np.arange(fit.shape[-1], 0, -1), gaps.shape[-1] - 1)
    return gaps[..., -1, :] @ like(np.eye(gaps.shape[-1])[:, distances], gaps)
