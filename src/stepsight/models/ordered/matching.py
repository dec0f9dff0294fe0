"""How well the words in pictures match those of steps. A word counts for less the more pictures and steps have it.

So a menu that is on every screen says little, and what is new on one screen says most. That depends on which pictures
are at hand, so it is worked out for each set, not once for a table.

Shapes: P pictures in a table, N in one set drawn from it, S steps, T terms that both a picture and a step have.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from stepsight.align.arrays import shifted
from stepsight.features.encoder import Array

MATCHES = (
    *(("labels", "anywhere", "all"), ("labels", "anywhere", "last"), ("labels", "marked", "all")),
    *(("words", "anywhere", "all"), ("words", "anywhere", "named"), ("words", "alone", "all")),
    *(("words", "highlighted", "all"), ("runs", "anywhere", "all"), ("runs", "anywhere", "last")),
    *(("runs", "boxed", "all"), ("runs", "large", "all")),
)
"""The kind of term, how the picture shows it, and the part of the step that has it."""
KINDS = (*map("_".join, MATCHES), "labels_share", "runs_share", "runs_of_step_before", "runs_of_step_after")


@dataclass(frozen=True)
class Terms:
    shown: Mapping[str, Array]
    """[P, T] for each way of showing a term."""
    written: Mapping[str, Array]
    """[S, T] for each part of a step."""
    weights: Array
    """[T]"""

    def joined(self, starts: Array) -> Self:
        """With the steps from each start up to the next as one."""
        return replace(self, written={part: np.maximum.reduceat(own, starts) for part, own in self.written.items()})


def matches(terms: Mapping[str, Terms], sets: Array) -> Array:
    """[N, S, KINDS]"""
    rarity = {
        kind: own.weights / own.shown["anywhere"][sets].sum(-2, keepdims=True).clip(1) / own.written["all"].sum(0)
        for kind, own in terms.items()
    }
    sums = {
        (kind, way, part): (terms[kind].shown[way][sets] * rarity[kind]) @ terms[kind].written[part].T
        for kind, way, part in MATCHES
    }
    labels, runs = sums["labels", "anywhere", "all"], sums["runs", "anywhere", "all"]
    # A screenshot may show the screen before its step, or after it: the neighbouring steps name what is on it too.
    centred = np.log1p(2 * runs) - np.log1p(2 * runs).mean(-1, keepdims=True)
    beside = (shifted(centred, by, 0) for by in (1, -1))
    return np.stack([*(np.log1p(2 * own) for own in sums.values()), _share(labels), _share(runs), *beside], -1)


def _share(sums: Array) -> Array:
    """Near 1 where a picture and a step match each other and nothing else."""
    return sums / np.sqrt((sums.sum(-1, keepdims=True) + 0.5) * (sums.sum(-2, keepdims=True) + 0.5))
