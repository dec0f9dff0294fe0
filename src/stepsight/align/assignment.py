"""Soft assignment of items to steps when their order is unknown.

fit    [items, steps + 1]  log-weight of an item at each step; in the last column, of its being foreign
links  [R, items, items]   log-weight that item j stands r steps after item i, for r from -(R // 2) to R // 2,
                           where the two outermost take all that lies further away
cover                      log-weight of each step that gets at least one item

The weight of an assignment is the product of these. Belief propagation passes messages between items and
steps, which is exact where they form a tree; the links enter as a mean field.
"""

import numpy as np

from stepsight.align.arrays import Numbers, joined, library, like, log_normalised

ROUNDS = 8
_DAMPING = 0.4
_SURE = 1 - 1e-6


def log_assignment(fit: Numbers, cover: Numbers, links: Numbers | None = None, rounds: int = ROUNDS) -> Numbers:
    """[items, steps + 1]: the log-probability of each item at each step, or foreign."""
    xp = library(fit)
    wanted = pull = xp.zeros_like(fit[..., :-1])
    for _ in range(rounds):
        belief = _belief(fit, wanted + pull)
        if links is not None:
            pull = _DAMPING * pull + (1 - _DAMPING) * link_field(xp.exp(belief[..., :-1]), links)
        # What an item tells a step leaves out what that step told the item.
        away = xp.log1p(-_SURE * xp.exp(belief[..., :-1]))
        away = away - xp.logaddexp(away, belief[..., :-1] - wanted)
        unclaimed = xp.exp(away.sum(-2)[..., None, :] - away)
        wanted = _DAMPING * wanted - (1 - _DAMPING) * xp.log1p(unclaimed * xp.expm1(-like(0, fit) - cover))
    return _belief(fit, wanted + pull)


def link_field(placed: Numbers, links: Numbers) -> Numbers:
    """[items, steps]: what the links add to each item at each step, with the others at `placed` [items, steps]."""
    xp, reach, steps = library(placed), links.shape[-3] // 2, placed.shape[-1]
    # Running sums give the share of each item in any range of steps as one difference.
    below = joined(xp.zeros_like(placed[..., :1]), xp.cumsum(placed, -1))
    edges = np.arange(steps) + np.array([-steps, *range(1 - reach, reach + 1), steps])[:, None]
    at_edges = xp.stack([below[..., edge] for edge in edges.clip(0, steps)], -3)
    return (links @ (at_edges[..., 1:, :, :] - at_edges[..., :-1, :, :])).sum(-3)


def _belief(fit: Numbers, messages: Numbers) -> Numbers:
    return log_normalised(joined(fit[..., :-1] + messages, fit[..., -1:]))
