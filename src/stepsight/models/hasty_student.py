"""Hasty Student (Yagcioglu et al. 2018): answers from the likeness of the items, and never reads the guide."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from stepsight.features.backbone import RESNET_50
from stepsight.features.encoder import Array, Encoder, unit
from stepsight.features.sentence import MINILM, SentenceEncoder
from stepsight.features.store import Content, Features, Need
from stepsight.models.base import Model, ModelOptions
from stepsight.models.photo_vectors import photo_encoder_named
from stepsight.models.puzzle import Puzzle
from stepsight.question import Task


class HastyStudent(Model):
    def __init__(self, options: ModelOptions | None = None) -> None:
        super().__init__(options)
        self._photos = photo_encoder_named(self.options.photo_encoder or RESNET_50, self.options.runtime)
        self._headings = SentenceEncoder(self.options.text_encoder or MINILM, self.options.runtime)

    def needs(self, puzzle: Puzzle) -> Iterable[Need]:
        return [(self._encoder(item), item) for item in puzzle.contents]

    def choice_scores(self, puzzles: Sequence[Puzzle], features: Features) -> list[Array]:
        return [self._scores(puzzle, features) for puzzle in puzzles]

    def _encoder(self, item: Content) -> Encoder[Any]:
        return self._headings if isinstance(item, str) else self._photos

    def _scores(self, puzzle: Puzzle, features: Features) -> Array:
        vectors = {item: unit(features.get(self._encoder(item), item)["vector"]) for item in puzzle.contents}

        def likeness(pairs: Iterable[tuple[Content, Content | None]]) -> float:
            cosines = [vectors[a] @ vectors[b] for a, b in pairs if b is not None]
            return float(np.mean(cosines)) if cosines else 0.0

        if puzzle.task is Task.VISUAL_ORDERING:
            return np.array([likeness(pairwise(order)) for order in puzzle.choices])
        if puzzle.task is Task.VISUAL_COHERENCE:
            rests = zip(puzzle.choices, puzzle.sequences, strict=True)
            return np.array([-likeness((choice[0], other) for other in rest) for choice, rest in rests])
        return np.array([likeness((choice[0], item) for item in puzzle.items) for choice in puzzle.choices])
