"""`ordered` as the rest of stepsight sees it."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from functools import cache
from itertools import compress
from pathlib import Path
from typing import Any, ClassVar, Self, cast

import numpy as np
import safetensors.numpy

from stepsight.errors import StepsightError
from stepsight.features.encoder import Array, Arrays
from stepsight.features.ocr.reader import NO_ENGINE, OCR, has_engine
from stepsight.features.sentence import MINILM
from stepsight.features.siglip import SIGLIP_2
from stepsight.features.store import Content, Features, Need, Picture
from stepsight.models.base import AffinityModel, Evidence, ModelOptions, Reading
from stepsight.models.ordered.columns import MISMATCH, weights_for, with_columns
from stepsight.models.ordered.grounding import Grounding
from stepsight.models.ordered.head_inputs import Table, input_names
from stepsight.models.ordered.headings import Headings
from stepsight.models.ordered.heads import Heads, blended, question_inputs, roll_inputs
from stepsight.models.ordered.photos import Photos
from stepsight.models.ordered.screens import Screens
from stepsight.models.ordered.sources import Probes, Source
from stepsight.models.puzzle import Instruction, Puzzle
from stepsight.question import Task

log = logging.getLogger(__name__)

SHIPPED_WEIGHTS = Path(__file__).with_name("weights.safetensors")
ENCODER_WEIGHTS = (*(field.name for field in fields(Probes)), "encoder")
"""Those whose shape or meaning depends on the encoder."""
_ANY_SHAPE = (*ENCODER_WEIGHTS, "mean", "scale", "hidden", "shift", "out")  # `with_columns` checks the last five

_LATER_PARTS = {"screens heads", "screens probes", Grounding.name}
"""A checkpoint may lack each, as a whole. Without heads for screenshots it takes them as photos."""


@cache
def shipped_weights(file: Path = SHIPPED_WEIGHTS) -> Arrays:
    stored = safetensors.numpy.load_file(file)
    return {name: array.astype(np.float32) if array.dtype == np.float16 else array for name, array in stored.items()}


class Ordered(AffinityModel):
    photo_source: ClassVar[type[Photos]] = Photos

    def __init__(self, options: ModelOptions | None = None, weights: Arrays | None = None) -> None:
        super().__init__(options)
        self.photos = self.photo_source(self.options.photo_encoder or SIGLIP_2, self.options.runtime)
        weights = shipped_weights() if weights is None else weights
        # Heads that were stored without a grounding give its inputs no weight.
        grounding = Grounding(weights_for(Grounding.name, weights) or weights_for(Grounding.name, shipped_weights()))
        self.screens = Screens(self.options.photo_encoder or SIGLIP_2, self.options.runtime, grounding)
        self.headings = Headings(self.options.text_encoder or MINILM, self.options.runtime)
        self.weights = {
            source.name: with_columns(own, source.name, input_names(source.kinds))
            for source in (self.photos, self.screens, self.headings)
            if (own := weights_for(source.name, weights))
        }
        """By source, with today's columns."""
        self._probes: dict[Source, Probes | None] = {}

    @classmethod
    def from_checkpoint(cls, settings: Mapping[str, Any], weights: Arrays, options: ModelOptions) -> Self:
        stored_parts = set(map(_part, weights))
        for name, shipped in shipped_weights().items():
            if name.endswith("_inputs") or _part(name) in _LATER_PARTS - stored_parts:
                continue
            if name not in weights or (weights[name].shape != shipped.shape and not name.endswith(_ANY_SHAPE)):
                raise StepsightError(MISMATCH)
        photo_encoder = options.photo_encoder or settings.get("photo_encoder")
        text_encoder = options.text_encoder or settings.get("text_encoder")
        return cls(replace(options, photo_encoder=photo_encoder, text_encoder=text_encoder), weights)

    def needs(self, puzzle: Puzzle) -> Iterable[Need]:
        return self.affinity_needs(puzzle.steps, puzzle.contents)

    def affinity_needs(self, steps: Sequence[Instruction], items: Sequence[Content]) -> Iterable[Need]:
        return (self.headings if _are_headings(items) else self.photos).needs(steps, items) if items else ()

    def further_needs(self, pictures: Sequence[Picture], features: Features) -> Iterable[Need]:
        return [(OCR, picture) for picture in compress(pictures, self._screenshots(pictures, features))]

    def affinity(self, steps: Sequence[Instruction], items: Sequence[Content], features: Features) -> Array:
        if _are_headings(items):
            return self._evidence(self.headings, steps, items, features, Reading.QUESTION).fit
        return self.evidence(steps, cast(Sequence[Picture], items), features, Reading.SHUFFLED).fit

    def evidence(
        self, steps: Sequence[Instruction], pictures: Sequence[Picture], features: Features, reading: Reading
    ) -> Evidence:
        def of(source: Source) -> Evidence:
            return self._evidence(source, steps, pictures, features, reading)

        screenshots = self._screenshots(pictures, features)
        if not screenshots.any():
            return of(self.photos)
        return of(self.screens) if screenshots.all() else blended(of(self.photos), of(self.screens), screenshots)

    def choice_scores(self, puzzles: Sequence[Puzzle], features: Features) -> list[Array]:
        return [
            self._heads(self.source(puzzle.contents, features)).choice_scores(self.head_inputs(puzzle, features))
            for puzzle in puzzles
        ]

    def head_inputs(self, puzzle: Puzzle, features: Features) -> Arrays:
        contents = puzzle.contents
        sequences = np.array([list(map(contents.index, sequence)) for sequence in puzzle.sequences])
        if puzzle.task is Task.VISUAL_COHERENCE:
            shown = np.array([[contents.index(item) for item in puzzle.items if item is not None]])
            subjects = [puzzle.items.index(choice[0]) for choice in puzzle.choices]
        else:
            shown, subjects = sequences, [puzzle.items.index(None) if puzzle.items else 0] * len(sequences)
        table = self._table(self.source(contents, features), puzzle.steps, contents, features)
        return question_inputs(puzzle.task, table, sequences, shown, np.array(subjects))

    def source(self, items: Sequence[Content], features: Features) -> Source:
        """That of most of the items."""
        if _are_headings(items):
            return self.headings
        return self.screens if self._screenshots(items, features).mean() > 0.5 else self.photos

    def probes(self, source: Source) -> Probes | None:
        """None where the weights were learned with another encoder."""
        own = self.weights[source.name if "encoder" in self.weights[source.name] else source.probes_of]
        if not np.array_equal(own["encoder"], source.signature):
            return None
        return Probes(*(own[field.name] for field in fields(Probes)))

    def _screenshots(self, items: Sequence[Content], features: Features) -> Array:
        if self.screens.name in self.weights and (found := self.screens.among(items, features)).any():
            if has_engine():
                return found
            _warn_unread()
        return np.zeros(len(items), bool)

    def _heads(self, source: Source) -> Heads:
        return Heads(self.weights[source.name])

    def _evidence(
        self,
        source: Source,
        steps: Sequence[Instruction],
        items: Sequence[Content],
        features: Features,
        reading: Reading,
    ) -> Evidence:
        inputs = roll_inputs(self._table(source, steps, items, features), np.arange(len(items)))
        return self._heads(source).evidence(inputs, reading)

    def _table(
        self, source: Source, steps: Sequence[Instruction], items: Sequence[Content], features: Features
    ) -> Table:
        if source not in self._probes:
            self._probes[source] = self.probes(source)
            if not self._probes[source]:
                advice = "so its confidences are rough; `stepsight train ordered` adapts it"
                log.warning("%s: the model learned with another encoder, %s", source.pretrained.name, advice)
        return source.table(steps, items, features, self._probes[source])


def _part(name: str) -> str:
    source = name.partition("_")[0]
    return source if source == Grounding.name else f"{source} {'probes' if name.endswith(ENCODER_WEIGHTS) else 'heads'}"


def _are_headings(items: Sequence[Content]) -> bool:
    return isinstance(items[0], str)


@cache
def _warn_unread() -> None:
    log.warning("screenshots are taken as photos: %s", NO_ENGINE)
