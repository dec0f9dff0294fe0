"""`ordered` as the rest of stepsight sees it."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors.numpy

from stepsight.errors import StepsightError
from stepsight.features.encoder import Array, Arrays
from stepsight.features.sentence import MINILM
from stepsight.features.siglip import SIGLIP_2
from stepsight.features.store import Content, Features, Need, Picture
from stepsight.models.base import AffinityModel, Evidence, ModelOptions, Reading
from stepsight.models.ordered.columns import MISMATCH, with_columns
from stepsight.models.ordered.head_inputs import Table, input_names
from stepsight.models.ordered.headings import Headings
from stepsight.models.ordered.heads import Heads, question_inputs, roll_inputs
from stepsight.models.ordered.photos import Photos
from stepsight.models.ordered.sources import Probes, Source
from stepsight.models.puzzle import Instruction, Puzzle
from stepsight.question import Task

log = logging.getLogger(__name__)

SHIPPED_WEIGHTS = Path(__file__).with_name("weights.safetensors")
ENCODER_WEIGHTS = (*(field.name for field in fields(Probes)), "encoder")
"""Those whose shape or meaning depends on the encoder."""
_ANY_SHAPE = (*ENCODER_WEIGHTS, "mean", "scale", "hidden", "out")  # `with_columns` checks the last four


@cache
def shipped_weights() -> Arrays:
    stored = safetensors.numpy.load_file(SHIPPED_WEIGHTS)
    return {name: array.astype(np.float32) if array.dtype == np.float16 else array for name, array in stored.items()}


def weights_for(source: str, weights: Mapping[str, Any]) -> dict[str, Any]:
    return {name.removeprefix(f"{source}_"): array for name, array in weights.items() if name.startswith(f"{source}_")}


class Ordered(AffinityModel):
    def __init__(self, options: ModelOptions | None = None, weights: Arrays | None = None) -> None:
        super().__init__(options)
        self.photos = Photos(self.options.photo_encoder or SIGLIP_2, self.options.runtime)
        self.headings = Headings(self.options.text_encoder or MINILM, self.options.runtime)
        weights = shipped_weights() if weights is None else weights
        self.weights = {
            source.name: with_columns(own, source.name, input_names(source.kinds))
            for source in (self.photos, self.headings)
            if (own := weights_for(source.name, weights))
        }
        """By source, with today's columns."""
        self._probes: dict[Source, Probes | None] = {}

    @classmethod
    def from_checkpoint(cls, settings: Mapping[str, Any], weights: Arrays, options: ModelOptions) -> Self:
        for name, shipped in shipped_weights().items():
            if name.endswith("_inputs"):
                continue
            if name not in weights or (weights[name].shape != shipped.shape and not name.endswith(_ANY_SHAPE)):
                raise StepsightError(MISMATCH)
        photo_encoder = options.photo_encoder or settings.get("photo_encoder")
        text_encoder = options.text_encoder or settings.get("text_encoder")
        return cls(replace(options, photo_encoder=photo_encoder, text_encoder=text_encoder), weights)

    def needs(self, puzzle: Puzzle) -> Iterable[Need]:
        return self.affinity_needs(puzzle.steps, puzzle.contents)

    def affinity_needs(self, steps: Sequence[Instruction], items: Sequence[Content]) -> Iterable[Need]:
        return self.source(items).needs(steps, items) if items else ()

    def affinity(self, steps: Sequence[Instruction], items: Sequence[Content], features: Features) -> Array:
        reading = Reading.QUESTION if self.source(items) is self.headings else Reading.SHUFFLED
        return self._evidence(steps, items, features, reading).fit

    def evidence(
        self, steps: Sequence[Instruction], pictures: Sequence[Picture], features: Features, reading: Reading
    ) -> Evidence:
        return self._evidence(steps, pictures, features, reading)

    def choice_scores(self, puzzles: Sequence[Puzzle], features: Features) -> list[Array]:
        return [self._heads(puzzle.contents).choice_scores(self.head_inputs(puzzle, features)) for puzzle in puzzles]

    def head_inputs(self, puzzle: Puzzle, features: Features) -> Arrays:
        contents = puzzle.contents
        sequences = np.array([list(map(contents.index, sequence)) for sequence in puzzle.sequences])
        if puzzle.task is Task.VISUAL_COHERENCE:
            shown = np.array([[contents.index(item) for item in puzzle.items if item is not None]])
            subjects = [puzzle.items.index(choice[0]) for choice in puzzle.choices]
        else:
            shown, subjects = sequences, [puzzle.items.index(None) if puzzle.items else 0] * len(sequences)
        table = self._table(puzzle.steps, contents, features)
        return question_inputs(puzzle.task, table, sequences, shown, np.array(subjects))

    def source(self, items: Sequence[Content]) -> Source:
        return self.headings if isinstance(items[0], str) else self.photos

    def probes(self, source: Source) -> Probes | None:
        """None where the weights were learned with another encoder."""
        own = self.weights[source.name]
        if not np.array_equal(own["encoder"], source.signature):
            return None
        return Probes(*(own[field.name] for field in fields(Probes)))

    def _heads(self, items: Sequence[Content]) -> Heads:
        return Heads(self.weights[self.source(items).name])

    def _evidence(
        self, steps: Sequence[Instruction], items: Sequence[Content], features: Features, reading: Reading
    ) -> Evidence:
        inputs = roll_inputs(self._table(steps, items, features), np.arange(len(items)))
        return self._heads(items).evidence(inputs, reading)

    def _table(self, steps: Sequence[Instruction], items: Sequence[Content], features: Features) -> Table:
        source = self.source(items)
        if source not in self._probes:
            self._probes[source] = self.probes(source)
            if not self._probes[source]:
                advice = "so its confidences are rough; `stepsight train ordered` adapts it"
                log.warning("%s: the model learned with another encoder, %s", source.pretrained.name, advice)
        return source.table(steps, items, features, self._probes[source])
