"""Learns what it is worth that a screenshot shows a term that a step writes. On NumPy, and in training PyTorch.

Two small networks weigh each mention, one on the screens and one in the steps, in a few channels. A match is the
product of the two, and counts for less the more the other pictures at hand show the term.
A third network reads a picture's fit to a step from the matches.

Shapes: K channels, P pictures in a table, N in one set drawn from it, S steps, T terms that both sides have.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from stepsight.align.arrays import Numbers, joined, library, like, shifted, softplus
from stepsight.features.encoder import Array
from stepsight.features.ocr.reader import TextLine
from stepsight.models.ordered.columns import weights_for
from stepsight.models.ordered.mentions import Mentions, SharedTerms, shared_terms
from stepsight.models.puzzle import Instruction

CHANNELS = 4
KINDS = (*(f"grounded_{channel}" for channel in range(CHANNELS)), "grounded")
VIEWS = 7
"""Of a channel's matches: with the step, the one before and after it, and all before and after those; then with the
step again, less the picture's mean, and less the step's too.
"""


@dataclass(frozen=True)
class Grounded:
    shown: Numbers
    """[P, K, T]"""
    written: Numbers
    """[S, K, T]"""
    falloff: Numbers
    """[K]: a term that weighs w on the other pictures counts (1 + w) ** -falloff."""
    readout: Mapping[str, Numbers]

    def joined(self, starts: Array) -> Self:
        """With the steps from each start up to the next as one."""
        return replace(self, written=np.maximum.reduceat(self.written, starts))

    def matches(self, sets: Array) -> Numbers:
        """[N, S, KINDS]"""
        xp, shown = library(self.shown), self.shown[sets]
        rare = shown * (1 + (shown.sum(-3)[..., None, :, :] - shown).clip(0)) ** -self.falloff[:, None]
        sums = xp.swapaxes(xp.swapaxes(rare, -3, -2) @ xp.moveaxis(self.written, 0, -1), -3, -2)  # [N, K, S]
        here, running = xp.log1p(sums), xp.cumsum(sums, -1)
        centred = here - here.mean(-1)[..., None]
        # What a step types stays on the later screens, and what it clicks is on the screen before.
        earlier, later = shifted(running, 2, 0), shifted((running[..., -1:] - running).clip(0), -1, 0)
        views = [here, shifted(centred, 1, 0), shifted(centred, -1, 0), xp.log1p(earlier), xp.log1p(later)]
        contrast = centred - centred.sum(-3)[..., None, :, :] / (sets.shape[-1] + 1)
        inputs = xp.swapaxes(xp.concatenate([*views, centred, contrast], -2), -1, -2)
        fit = inputs @ self.readout["direct"] + _network(self.readout, inputs)
        return joined(inputs[..., :CHANNELS], fit)


@dataclass(frozen=True, eq=False)
class Grounding:
    name: ClassVar[str] = "grounding"
    weights: Mapping[str, Numbers]
    """`vocabulary` holds the words that many publishers use. `frequencies` [1 + words, 2] says how often steps and
    screens have each, as a logarithm; its first row is for all other words.
    """

    @cached_property
    def _rows(self) -> dict[str, int]:
        words = self.weights["vocabulary"].tobytes().decode(errors="replace").split()
        return {word: row for row, word in enumerate(words, 1)}

    def knows(self, word: str) -> bool:
        return word in self._rows

    def looked_up(self, shared: SharedTerms) -> SharedTerms:
        """With further traits of each term: how often steps and screens have its rarest and its commonest word."""
        known = [self.weights["frequencies"][[self._rows.get(word, 0) for word in own]] for own in shared.words]
        extremes = np.reshape([(own.min(0), own.max(0)) for own in known], (-1, 4))
        return shared.with_traits(extremes)

    def weighed(self, shared: SharedTerms) -> Grounded:
        """Of terms that have been looked up."""
        return Grounded(
            self._side("shown", shared.shown, shared.pictures, len(shared.words)),
            self._side("written", shared.written, shared.steps, len(shared.words)),
            self.weights["falloff"],
            weights_for("readout", self.weights),
        )

    def of(self, pictures: Sequence[Sequence[TextLine]], steps: Sequence[Instruction]) -> Grounded:
        return self.weighed(self.looked_up(shared_terms(pictures, steps)))

    def _side(self, name: str, mentions: Mentions, owners: int, terms: int) -> Numbers:
        own = weights_for(name, self.weights)
        xp, inputs = library(own["hidden"]), like(mentions.inputs, own["hidden"])
        dense = xp.zeros((owners, terms, CHANNELS), dtype=inputs.dtype)
        dense[mentions.owners, mentions.terms] = softplus(_network(own, inputs - own["mean"]) + own["bias"])
        return xp.swapaxes(dense, 1, 2)


def _network(weights: Mapping[str, Numbers], inputs: Numbers) -> Numbers:
    return (inputs @ weights["hidden"] + weights["shift"]).clip(0) @ weights["out"]
