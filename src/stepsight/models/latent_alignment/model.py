"""`latent-alignment`: the paper's model with our additions, each behind a setting of its own.

Shapes: B questions, C choices, S steps of a guide.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from stepsight.features.encoder import Array, Arrays, unit
from stepsight.features.siglip import PhotoEncoder, TextEncoder
from stepsight.features.store import Content, Features, Need
from stepsight.models.base import ModelOptions
from stepsight.models.latent_alignment.config import ADDITIONS, ON_A_CPU, PAPER_SCHEDULE, LatentAlignmentConfig
from stepsight.models.latent_alignment.first_weights import start_siamese
from stepsight.models.latent_alignment.matching import Matching, UsualPlaces, photo_matches, word_matches
from stepsight.models.latent_alignment.original import POSITIONS, LatentAlignmentOriginal, distinct, ragged
from stepsight.models.puzzle import Instruction, Puzzle
from stepsight.models.recurrent import summarize
from stepsight.models.spelling import letter_runs, overlap
from stepsight.models.trainable import Batch, Example, TrainableAffinityModel, padded

_PLACING_SHARPNESS = 80  # turns SigLIP's cosines into log-odds; the likeliest value on the training guides
_ALL_ADDITIONS = {key: value for addition in ADDITIONS.values() for key, value in addition.items()}


@dataclass(frozen=True)
class _PlacedStep(Instruction):
    quarter: int | None = None


class LatentAlignment(LatentAlignmentOriginal):
    presets: ClassVar[Mapping[str, Any]] = {
        "paper": LatentAlignmentConfig(**PAPER_SCHEDULE),
        "cpu": LatentAlignmentConfig(**ON_A_CPU, **_ALL_ADDITIONS, text_dropout=0.3),
    }
    config: LatentAlignmentConfig

    def __init__(self, config: LatentAlignmentConfig, options: ModelOptions | None = None) -> None:
        super().__init__(config, options)
        self._captions = TextEncoder(config.shared_encoder, self.options.runtime)
        if config.photos == "matched":
            self.reads_step_photos, self.photos = True, PhotoEncoder(config.shared_encoder, self.options.runtime)
        self.matching = Matching() if config.matching else None
        if config.matching:
            self.places = UsualPlaces(self.words.width)

    @classmethod
    def from_checkpoint(cls, settings: Mapping[str, Any], weights: Arrays, options: ModelOptions) -> Self:
        if cls is LatentAlignment and settings.get("photos") == "matched":
            return PlacingLatentAlignment.from_checkpoint(settings, weights, options)  # type: ignore[return-value]
        return super().from_checkpoint(settings, weights, options)

    # `summary`

    def last_state(self, lstm: nn.LSTM, values: Tensor, mask: Tensor) -> Tensor:
        return self.dropout(summarize(lstm, values, mask, self.config.summary))

    # `siamese`

    def add_choice_layers(self) -> None:
        if self.config.siamese:
            start_siamese(self.step_lstm, self.step_mlp, POSITIONS)
        else:
            super().add_choice_layers()

    def heading_vectors(self, batch: Batch, name: str) -> Tensor:
        if not self.config.siamese:
            return super().heading_vectors(batch, name)
        context = self.config.context_hidden * (1 + self.summarizes_photos)
        return self.step_mlp(F.pad(self.read(self.step_lstm, batch, name), (0, context)))

    # `step_positions`. Without it, their columns hold zeros.

    def new_step_lstm(self, width: int) -> nn.LSTM:
        return super().new_step_lstm(width + POSITIONS)

    def steps_to_read(self, puzzle: Puzzle) -> Sequence[Instruction]:
        def quarter(index: int) -> int | None:
            return int(POSITIONS * (index + 0.5) / len(puzzle.steps)) if self.config.step_positions else None

        return [_PlacedStep(s.title, s.text, s.pictures, quarter=quarter(n)) for n, s in enumerate(puzzle.steps)]

    def step_words(self, step: Instruction, features: Features) -> Array:
        assert isinstance(step, _PlacedStep)
        return self.placed_words([(step.quarter, step.words)], features)

    def crossed(self, words: Tensor, is_word: Tensor, photos: Tensor, is_photo: Tensor) -> tuple[Tensor, Tensor]:
        plain, photos = super().crossed(words[..., :-POSITIONS], is_word, photos, is_photo)
        return torch.cat([plain, words[..., -POSITIONS:]], 2), photos

    # `matching`

    def collate(self, puzzles: Sequence[Puzzle], features: Features) -> Batch:
        batch = super().collate(puzzles, features)
        if self.matching:
            items, rows = distinct("item", [list(enumerate(_filled(puzzle))) for puzzle in puzzles])
            batch |= rows | ragged("item", [self.placed_words([item], features) for item in items])
            batch["is_blank"], _ = padded((np.array([item is None for item in p.items]) for p in puzzles), bool)
            matches = [self._matches(puzzle, features) for puzzle in puzzles]
            batch["item_matches"], _ = padded(own[: len(p.items)] for own, p in zip(matches, puzzles, strict=True))
            batch["choice_matches"], _ = padded(own[len(p.items) :] for own, p in zip(matches, puzzles, strict=True))
        return batch

    def choice_fits(self, batch: Batch) -> Tensor:
        if not (matching := self.matching):
            return super().choice_fits(batch)
        steps, is_step = self.step_vectors(batch), batch["is_step"]
        choices, items = (
            matching.fits(self.cosines(batch, name, steps), batch[f"{name}_matches"], is_step)
            for name in ("choice", "item")
        )
        return matching(choices, matching.open_steps(items, batch["is_item"], batch["is_blank"], is_step))

    def initialize(self, examples: Sequence[Example], features: Features) -> None:
        if not self.matching:
            return
        seen: dict[Content, list[float]] = {}
        for items in (example.puzzle.items for example in examples):
            for place, item in enumerate(items):  # a question tells only the order of its own items
                if item is not None:
                    seen.setdefault(item, []).append((place + 0.5) / len(items))
        if seen:
            self.places.fit(self._meanings(list(seen), features), np.array(list(map(np.mean, seen.values()))))

    def parameter_groups(self) -> list[dict[str, Any]]:
        if not self.matching:
            return super().parameter_groups()
        few = list(self.matching.parameters())
        others = [weight for weight in self.parameters() if weight not in set(few)]
        return [{"params": others}, {"params": few, "lr": self.config.matching_rate}]

    def _matches(self, puzzle: Puzzle, features: Features) -> Array:
        """[items + choices, S, MATCHES]"""
        headings = [*_filled(puzzle), *(choice[0] for choice in puzzle.choices)]
        texts = (headings, [step.words for step in puzzle.steps])
        by_words = word_matches(*([features.get(self.words, text)["vectors"] for text in own] for own in texts))
        by_photos = np.zeros_like(by_words)
        if self._matches_photos(puzzle):
            albums = [self.photo_vectors(step.pictures, features) for step in puzzle.steps]
            by_photos = photo_matches(self._caption_vectors(headings, features), albums)
        by_spelling, meanings = (
            overlap([*map(str, headings)], texts[1], letter_runs),
            self._meanings(headings, features),
        )
        shown = [n for n, item in enumerate(puzzle.items) if item is not None]
        by_items = np.broadcast_to((meanings @ meanings[shown].T).max(1, initial=0)[:, None], by_words.shape)
        return np.stack(
            [by_words, by_spelling, by_photos, self.places.matches(meanings, len(puzzle.steps)), by_items], -1
        )

    def _meanings(self, headings: Sequence[Content], features: Features) -> Array:
        return unit(np.stack([features.get(self.words, h)["vectors"].mean(0, dtype=np.float32) for h in headings]))

    # `photos=matched`, and `text_dropout`

    def needs(self, puzzle: Puzzle) -> Iterable[Need]:
        yield from super().needs(puzzle)
        if self._matches_photos(puzzle):
            yield from ((self._captions, heading) for heading in puzzle.contents)

    def training_batch(self, examples: Sequence[Example], features: Features) -> Batch:
        def at_times_without_text(example: Example) -> Example:
            steps = example.puzzle.steps
            if not (self.config.text_dropout and any(step.pictures for step in steps)):
                return example
            if torch.rand(()) >= self.config.text_dropout:
                return example
            return replace(
                example, puzzle=replace(example.puzzle, steps=tuple(Instruction("", "", s.pictures) for s in steps))
            )

        return super().training_batch(list(map(at_times_without_text, examples)), features)

    def _matches_photos(self, puzzle: Puzzle) -> bool:
        return self.config.photos == "matched" and any(step.pictures for step in puzzle.steps)

    def _caption_vectors(self, texts: Sequence[Content], features: Features) -> Array:
        return unit(np.stack([features.get(self._captions, text)["vectors"].mean(0) for text in texts]))


class PlacingLatentAlignment(LatentAlignment, TrainableAffinityModel):
    """The match between words and photos, read the other way: from a photo to the steps' words."""

    def affinity_needs(self, steps: Sequence[Instruction], items: Sequence[Content]) -> Iterable[Need]:
        return [*((self.photos, item) for item in items), *((self._captions, s.words) for s in steps if items)]

    def step_logits(self, steps: Sequence[Instruction], items: Sequence[Content], features: Features) -> Array:
        cosines = self.photo_vectors(items, features) @ self._caption_vectors([s.words for s in steps], features).T
        rows = cosines - cosines.mean(1, keepdims=True)
        return _PLACING_SHARPNESS * (rows - rows.sum(0) / (len(items) + 1))


def _filled(puzzle: Puzzle) -> list[Content]:
    """The question's items, with a stand-in at the blank whose scores are never read."""
    return [puzzle.contents[0] if item is None else item for item in puzzle.items]
