"""Learns what it is worth that a screenshot shows a term that a step writes. On NumPy, and in training PyTorch.

Two small networks weigh each mention, one on the screens and one in the steps, in a few channels. A match is the
product of the two, and counts for less the more of the pictures at hand show the term.

Shapes: K channels, P pictures in a table, N in one set drawn from it, S steps, T terms that both sides have.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from stepsight.align.arrays import Numbers, joined, library, like, shifted, softplus
from stepsight.features.encoder import Array
from stepsight.models.ordered.mentions import Mentions, SharedTerms

CHANNELS = 4
KINDS = (*(f"grounded_{channel}" for channel in range(CHANNELS)), "grounded")
VIEWS = 5
"""Of a channel's matches: with the step, the one before and after it, and all before and after those."""


@dataclass(frozen=True)
class Grounded:
    shown: Numbers
    """[P, K, T]"""
    written: Numbers
    """[S, K, T]"""
    falloff: Numbers
    """[K]: a term on n pictures counts n ** -falloff."""
    readout: Numbers
    """[VIEWS * K]"""

    def joined(self, starts: Array) -> Self:
        """With the steps from each start up to the next as one."""
        return replace(self, written=np.maximum.reduceat(self.written, starts))

    def matches(self, sets: Array) -> Numbers:
        """[N, S, KINDS]"""
        xp, shown = library(self.shown), self.shown[sets]
        counts = like((shown[..., :1, :] > 0).sum(-3)[..., None, :, :].clip(1), shown)
        rare = shown * counts ** -self.falloff[:, None]
        sums = xp.swapaxes(xp.swapaxes(rare, -3, -2) @ xp.moveaxis(self.written, 0, -1), -3, -2)  # [N, K, S]
        here, running = xp.log1p(sums), xp.cumsum(sums, -1)
        centred = here - here.mean(-1)[..., None]
        # What a step types stays on the later screens, and what it clicks is on the screen before.
        earlier, later = shifted(running, 2, 0), shifted((running[..., -1:] - running).clip(0), -1, 0)
        views = [here, shifted(centred, 1, 0), shifted(centred, -1, 0), xp.log1p(earlier), xp.log1p(later)]
        inputs = xp.swapaxes(xp.concatenate(views, -2), -1, -2)
        return joined(inputs[..., :CHANNELS], inputs @ self.readout[:, None])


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
        return replace(shared, traits=np.column_stack([shared.traits, extremes]).astype(np.float32))

    def weighed(self, shared: SharedTerms) -> Grounded:
        """Of terms that have been looked up."""
        return Grounded(
            self._side("shown", shared.shown, shared.traits, shared.pictures),
            self._side("written", shared.written, shared.traits, shared.steps),
            self.weights["falloff"],
            self.weights["readout"],
        )

    def _side(self, name: str, mentions: Mentions, traits: Array, owners: int) -> Numbers:
        hidden, shift, out, bias = (self.weights[f"{name}_{part}"] for part in ("hidden", "shift", "out", "bias"))
        xp, inputs = library(hidden), like(mentions.with_traits(traits), hidden)
        dense = xp.zeros((owners, len(traits), CHANNELS), dtype=hidden.dtype)
        dense[mentions.owners, mentions.terms] = softplus(xp.tanh(inputs @ hidden + shift) @ out + bias)
        return xp.swapaxes(dense, 1, 2)
