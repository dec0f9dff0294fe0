"""The default model."""

from collections.abc import Iterable, Sequence

import numpy as np

from stepsight.align.arrays import NEVER, log_normalised
from stepsight.align.chain import log_partition
from stepsight.features.encoder import Array, unit
from stepsight.features.sentence import MINILM, SentenceEncoder
from stepsight.features.siglip import SIGLIP_2, PhotoEncoder, TextEncoder
from stepsight.features.store import Content, Features, Need
from stepsight.models.base import AffinityModel, ModelOptions
from stepsight.models.puzzle import Instruction, Puzzle


class Ordered(AffinityModel):
    def __init__(self, options: ModelOptions | None = None) -> None:
        super().__init__(options)
        name, runtime = self.options.photo_encoder or SIGLIP_2, self.options.runtime
        self._photos, self._steps = PhotoEncoder(name, runtime), TextEncoder(name, runtime)
        self._sentences = SentenceEncoder(self.options.text_encoder or MINILM, runtime)

    def needs(self, puzzle: Puzzle) -> Iterable[Need]:
        return self.affinity_needs(puzzle.steps, puzzle.contents)

    def affinity_needs(self, steps: Sequence[Instruction], items: Sequence[Content]) -> Iterable[Need]:
        if items and isinstance(items[0], str):
            return [(self._sentences, text) for text in (*items, *(step.words for step in steps))]
        return [*((self._photos, item) for item in items), *((self._steps, step.words) for step in steps if items)]

    def affinity(self, steps: Sequence[Instruction], items: Sequence[Content], features: Features) -> Array:
        arrays = [features.get(*need) for need in self.affinity_needs(steps, items)]
        vectors = unit(np.stack([a["vector"] if "vector" in a else a["vectors"].mean(0) for a in arrays]))
        likeness = vectors[: len(items)] @ vectors[len(items) :].T * (10 if isinstance(items[0], str) else 80)
        fit = log_normalised(likeness - likeness.mean(0) * (1 - 1 / len(items)))
        return np.column_stack([fit, 1 - likeness.max(1)])

    def choice_scores(self, puzzles: Sequence[Puzzle], features: Features) -> list[Array]:
        scores = []
        for puzzle in puzzles:
            fit = self.affinity(puzzle.steps, puzzle.contents, features).astype(float)
            fit = fit[[[puzzle.contents.index(item) for item in sequence] for sequence in puzzle.sequences]]
            fit[..., -1] = NEVER
            scores.append(log_partition(fit, np.tile([-20.0, 0], (fit.shape[1] + 1, 1))))
        return scores
