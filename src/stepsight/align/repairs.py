"""How much better each single repair would make a given assignment. The weights are those of `assignment`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from stepsight.align.arrays import NEVER, Numbers, joined, library, like, logsumexp
from stepsight.align.assignment import link_field

REPAIR_SHARES = {"swap": 0.12, "move": 0.04, "remove": 0.12}
"""Assumed before looking: the share of guides that need each kind of repair."""


@dataclass(frozen=True)
class Gains:
    """In log-weight. A repair that changes nothing is `NEVER`."""

    swap: Numbers
    """[items, items]"""
    move: Numbers
    """[items, steps]"""
    remove: Numbers
    """[items]"""


def repair_gains(fit: Numbers, cover: Numbers, links: Numbers, at: Numbers) -> Gains:
    """`at` [items, steps] holds a 1 at each item's step. `links` must say the same from both ends of a pair."""
    xp, reach = library(fit), links.shape[-3] // 2
    weights = fit[..., :-1] + link_field(at, links)
    now = (weights * at).sum(-1)
    moved = weights - now[..., None]

    # Two moves, each of which wrongly assumed that the other item stays.
    to_other = moved @ xp.swapaxes(at, -1, -2)
    step = at @ like(np.arange(at.shape[-1]), at)
    offsets = (step[..., None, :] - step[..., None]).clip(-reach, reach)
    kinds = like(np.arange(-reach, reach + 1)[:, None, None], at)
    apart = (links * (xp.abs(offsets)[..., None, :, :] == xp.abs(kinds))).sum(-3)
    swap = to_other + xp.swapaxes(to_other, -1, -2) + apart - 2 * links[..., reach, :, :]

    counts = at.sum(-2)[..., None, :]
    emptied = (at * (counts == 1)).sum(-1)[..., None]
    move = moved + cover * (like(1, at) * (counts == 0) - emptied)
    return Gains(xp.where(offsets == 0, NEVER, swap), xp.where(at > 0, NEVER, move), fit[..., -1] - now)


def log_chances(
    fit: Numbers, cover: Numbers, links: Numbers, at: Numbers, shares: Mapping[str, float] = REPAIR_SHARES
) -> tuple[Numbers, Gains]:
    """The log-probability that the assignment is right as it is, and that each repair is the one that it needs."""
    xp, gains = library(fit), repair_gains(fit, cover, links, at)

    def weighed(gain: Numbers, share: float) -> Numbers:
        flat = gain.reshape(*at.shape[:-2], -1)
        return flat + xp.log(like(share, fit) / ((flat > NEVER) * like(1, fit)).sum(-1).clip(1))[..., None]

    parts = [weighed(getattr(gains, kind), share) for kind, share in shares.items()]
    untouched = xp.zeros_like(parts[0][..., :1]) + math.log(1 - sum(shares.values()))
    total = logsumexp(joined(untouched, *parts))[..., None]
    shaped = ((part - total).reshape(getattr(gains, kind).shape) for kind, part in zip(shares, parts, strict=True))
    return (untouched - total)[..., 0], Gains(*shaped)
