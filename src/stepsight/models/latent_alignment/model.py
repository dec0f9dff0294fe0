"""Latent Alignment (Faghihi et al. 2020): a heading is right if it describes one step that no other choice does better.

Shapes: B questions, C choices, S steps of a guide, N distinct steps in the batch, D the width of a word vector.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self, TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from stepsight.features.backbone import Backbone
from stepsight.features.encoder import Array, Arrays, Encoder, unit
from stepsight.features.siglip import PhotoEncoder, TextEncoder
from stepsight.features.store import Content, Features, Need
from stepsight.features.words import WordEncoder
from stepsight.models.base import ModelOptions
from stepsight.models.latent_alignment import pooling
from stepsight.models.latent_alignment.config import PRESETS, LatentAlignmentConfig
from stepsight.models.latent_alignment.lxmert import Lxmert
from stepsight.models.latent_alignment.matching import Matching, UsualPlaces, photo_matches, word_matches
from stepsight.models.puzzle import Instruction, Puzzle
from stepsight.models.recurrent import Ragged, end_to_end, in_like_lengths, mlp, summarize
from stepsight.models.settings import require
from stepsight.models.spelling import letter_runs, overlap
from stepsight.models.trainable import Batch, Example, TrainableAffinityModel, TrainableModel, padded, vector_width
from stepsight.question import Task

T = TypeVar("T")

POSITIONS = 4  # the items of a longer question share the last
_POSITION_GAIN = 1.5
_PLACING_SHARPNESS = 80  # turns SigLIP's cosines into log-odds; the likeliest value on the training guides


class LatentAlignment(TrainableModel):
    tasks = frozenset({Task.TEXTUAL_CLOZE})
    presets = PRESETS
    config: LatentAlignmentConfig

    def __init__(self, config: LatentAlignmentConfig, options: ModelOptions | None = None) -> None:
        super().__init__(config, options)
        self.reads_step_photos, self._summarizes_photos = config.photos != "none", config.photos in ("lstm", "lxmert")
        self._words = WordEncoder(config.text_encoder, self.options.runtime, config.text_layers)
        runtime = self.options.runtime
        self._captions = TextEncoder(config.shared_encoder, runtime)
        self._photos: Encoder[Any] = (
            Backbone(config.photo_encoder, runtime)
            if self._summarizes_photos
            else PhotoEncoder(config.shared_encoder, runtime)
        )
        words, hidden, context = self._words.width, config.hidden, config.context_hidden
        crossed = (config.lxmert_width or words) if config.photos == "lxmert" else 0
        self.dropout = nn.Dropout(config.dropout)
        self.step_lstm = nn.LSTM((crossed or words) + POSITIONS, hidden, batch_first=True)
        self.question_lstm = nn.LSTM(words + POSITIONS, context, batch_first=True)
        self.step_mlp = mlp([hidden + context * (1 + self._summarizes_photos), config.mlp_hidden, config.width])
        if config.siamese:
            self._start_as_cosine()
        else:
            self.choice_lstm = nn.LSTM(words + POSITIONS, hidden, batch_first=True)
            self.choice_mlp = mlp([hidden, config.mlp_hidden, config.width])
        if self._summarizes_photos:
            self._photo_width = vector_width(self._photos)
            self.photo_lstm = nn.LSTM(crossed or self._photo_width, context, batch_first=True)
        if crossed:
            require(config, f"a divisor of {crossed}, LXMERT's width", lambda heads: crossed % heads == 0, "heads")
            self.word_in = nn.Linear(words, crossed) if config.lxmert_width else nn.Identity()
            self.photo_in = nn.Sequential(nn.Linear(self._photo_width, crossed), nn.LayerNorm(crossed))
            layers = (config.language_layers, config.vision_layers, config.cross_layers)
            self.lxmert = Lxmert(crossed, config.heads, config.feedforward, layers, config.dropout)
        self.matching = Matching() if config.matching else None
        if config.matching:
            self.places = UsualPlaces(words)

    @classmethod
    def from_checkpoint(cls, settings: Mapping[str, Any], weights: Arrays, options: ModelOptions) -> Self:
        if cls is LatentAlignment and settings.get("photos") == "matched":
            return PlacingLatentAlignment.from_checkpoint(settings, weights, options)  # type: ignore[return-value]
        return super().from_checkpoint(settings, weights, options)

    def needs(self, puzzle: Puzzle) -> Iterable[Need]:
        yield from ((self._words, text) for text in (*(step.words for step in puzzle.steps), *puzzle.contents))
        yield from ((self._photos, picture) for step in puzzle.steps for picture in step.pictures)
        if self._matches_photos(puzzle):
            yield from ((self._captions, heading) for heading in puzzle.contents)

    def collate(self, puzzles: Sequence[Puzzle], features: Features) -> Batch:
        """Each distinct step and choice is read once, however many questions have it."""

        def words(*placed: tuple[int | None, Content]) -> Array:
            parts = [np.empty((0, self._words.width + POSITIONS))]
            for position, text in placed:
                vectors = features.get(self._words, text)["vectors"]
                one_hot = np.arange(POSITIONS) == (-1 if position is None else min(position, POSITIONS - 1))
                parts.append(np.hstack([vectors, np.tile(one_hot, (len(vectors), 1))]))
            return np.concatenate(parts, dtype=np.float32)

        def quarter(index: int, puzzle: Puzzle) -> int | None:
            return int(POSITIONS * (index + 0.5) / len(puzzle.steps)) if self.config.step_positions else None

        steps, batch = _distinct("step", [[(quarter(n, p), step) for n, step in enumerate(p.steps)] for p in puzzles])
        choices, rows = _distinct("choice", [[(p.items.index(None), c[0]) for c in p.choices] for p in puzzles])
        batch |= rows
        sequences = {
            "step": [words((position, step.words)) for position, step in steps],
            "choice": [words(choice) for choice in choices],
            "question": [words(*((n, item) for n, item in enumerate(p.items) if item is not None)) for p in puzzles],
        }
        for name, own in sequences.items():
            batch[f"{name}_words"], batch[f"{name}_lengths"] = end_to_end(own, self._words.width + POSITIONS)
        if self._summarizes_photos:
            vectors = [self._photo_vectors(step.pictures, features) for _, step in steps]
            batch["photos"], batch["photo_counts"] = end_to_end(vectors, self._photo_width)
        if self.matching:
            items, rows = _distinct("item", [list(enumerate(_filled(puzzle))) for puzzle in puzzles])
            batch["item_words"], batch["item_lengths"] = end_to_end(
                list(map(words, items)), self._words.width + POSITIONS
            )
            batch["is_blank"], _ = padded((np.array([item is None for item in p.items]) for p in puzzles), bool)
            matches = [self._matches(puzzle, features) for puzzle in puzzles]
            batch["item_matches"], _ = padded(own[: len(p.items)] for own, p in zip(matches, puzzles, strict=True))
            batch["choice_matches"], _ = padded(own[len(p.items) :] for own, p in zip(matches, puzzles, strict=True))
            batch |= rows
        return batch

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

    def parameter_groups(self) -> list[dict[str, Any]]:
        if not self.matching:
            return super().parameter_groups()
        few = list(self.matching.parameters())
        others = [weight for weight in self.parameters() if weight not in set(few)]
        return [{"params": others}, {"params": few, "lr": self.config.matching_rate}]

    def similarity(self, batch: Batch) -> Tensor:
        """[B, C, S]: the paper's S."""
        steps = self._read_steps(batch)[batch["steps"]]
        question = self._read(self.question_lstm, batch, "question")[:, None].expand(-1, steps.shape[1], -1)
        steps = torch.cat([steps, question], 2)
        places, is_step = F.normalize(self.step_mlp(steps), dim=2).mT, batch["is_step"]

        def cosines(name: str) -> Tensor:
            if self.config.siamese:
                headings = self._read(self.step_lstm, batch, name)
                headings = self.step_mlp(F.pad(headings, (0, steps.shape[2] - headings.shape[1])))
            else:
                headings = self.choice_mlp(self._read(self.choice_lstm, batch, name))
            return (F.normalize(headings, dim=1)[batch[f"{name}s"]] @ places).float()

        if matching := self.matching:
            choices, items = (matching.fits(cosines(n), batch[f"{n}_matches"], is_step) for n in ("choice", "item"))
            similarity = matching(choices, matching.open_steps(items, batch["is_item"], batch["is_blank"], is_step))
        else:
            similarity = cosines("choice")
        return similarity.masked_fill(~(batch["is_choice"][:, :, None] & is_step[:, None]), pooling.ABSENT)

    def forward(self, batch: Batch) -> Tensor:
        similarity = self.similarity(batch)
        return pooling.pooled(similarity, self._align(similarity))

    @torch.no_grad()
    def choice_alignment(self, puzzle: Puzzle, features: Features) -> tuple[Array, Array]:
        """For `explain`: S [C, S], and the step that pooling gives each choice."""
        similarity = self.similarity(self.on_device(self.collate([puzzle], features)))
        return similarity[0].cpu().numpy(), self._align(similarity)[0].cpu().numpy()

    def loss(self, batch: Batch) -> Tensor:
        similarity, answer = self.similarity(batch), batch["answer"]
        steps = self._align(similarity)
        if self.config.objective == 2:
            return pooling.objective_2(similarity, steps, answer).mean()
        rival = batch["is_choice"].scatter(1, answer[:, None], False).float().multinomial(1)[:, 0]
        return pooling.objective_1(similarity, steps, answer, rival).mean()

    @torch.no_grad()
    def _start_as_cosine(self) -> None:
        """Near-rotations all the way, so that S starts as the cosines of mean word vectors and training refines it."""
        hidden, lstm = self.config.hidden, self.step_lstm
        for weights in lstm.parameters():
            weights.zero_()
        lstm.get_parameter("bias_ih_l0")[hidden : 2 * hidden] = -1  # the forget gate
        cell = nn.init.orthogonal_(lstm.get_parameter("weight_ih_l0")[2 * hidden : 3 * hidden])
        cell[:, -POSITIONS:] *= _POSITION_GAIN
        first, last = (layer for layer in self.step_mlp if isinstance(layer, nn.Linear))
        for layer in (first, last):
            nn.init.orthogonal_(layer.weight, gain=2)
            layer.bias.zero_()
        first.weight[:, hidden:] = 0  # the photos and the question

    def _matches_photos(self, puzzle: Puzzle) -> bool:
        return self.config.photos == "matched" and any(step.pictures for step in puzzle.steps)

    def _matches(self, puzzle: Puzzle, features: Features) -> Array:
        """[items + choices, S, MATCHES]"""
        headings = [*_filled(puzzle), *(choice[0] for choice in puzzle.choices)]
        texts = (headings, [step.words for step in puzzle.steps])
        by_words = word_matches(*([features.get(self._words, text)["vectors"] for text in own] for own in texts))
        by_photos = np.zeros_like(by_words)
        if self._matches_photos(puzzle):
            albums = [self._photo_vectors(step.pictures, features) for step in puzzle.steps]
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
        return unit(np.stack([features.get(self._words, h)["vectors"].mean(0, dtype=np.float32) for h in headings]))

    def _caption_vectors(self, texts: Sequence[Content], features: Features) -> Array:
        return unit(np.stack([features.get(self._captions, text)["vectors"].mean(0) for text in texts]))

    def _photo_vectors(self, photos: Sequence[Content], features: Features) -> Array:
        return np.array([features.get(self._photos, photo)["vector"] for photo in photos])

    def _align(self, similarity: Tensor) -> Tensor:
        return (pooling.constrained_steps if self.config.pooling == "constrained" else pooling.row_maxima)(similarity)

    def _read(self, lstm: nn.LSTM, batch: Batch, name: str) -> Tensor:
        texts = Ragged(batch[f"{name}_words"], batch[f"{name}_lengths"])
        return in_like_lengths(texts.lengths, lambda group: self._summarize(lstm, *texts.padded(group)))

    def _read_steps(self, batch: Batch) -> Tensor:
        """[N, hidden], with the photos' summary joined on in the multimodal variants."""
        if not self._summarizes_photos:
            return self._read(self.step_lstm, batch, "step")
        texts, albums = (
            Ragged(batch["step_words"], batch["step_lengths"]),
            Ragged(batch["photos"], batch["photo_counts"]),
        )

        def read(group: Tensor) -> Tensor:
            (words, is_word), (photos, is_photo) = texts.padded(group), albums.padded(group)
            if self.config.photos == "lxmert":
                plain, positions = self.word_in(words[..., :-POSITIONS]), words[..., -POSITIONS:]
                plain, photos = self.lxmert(plain, is_word, self.photo_in(photos), is_photo)
                words = torch.cat([plain, positions], 2)
            return torch.cat(
                [self._summarize(self.step_lstm, words, is_word), self._summarize(self.photo_lstm, photos, is_photo)], 1
            )

        return in_like_lengths(texts.lengths, read)

    def _summarize(self, lstm: nn.LSTM, values: Tensor, mask: Tensor) -> Tensor:
        return self.dropout(summarize(lstm, values, mask, self.config.summary))


class PlacingLatentAlignment(LatentAlignment, TrainableAffinityModel):
    """The match between words and photos, read the other way: from a photo to the steps' words."""

    def affinity_needs(self, steps: Sequence[Instruction], items: Sequence[Content]) -> Iterable[Need]:
        return [*((self._photos, item) for item in items), *((self._captions, s.words) for s in steps if items)]

    def step_logits(self, steps: Sequence[Instruction], items: Sequence[Content], features: Features) -> Array:
        cosines = self._photo_vectors(items, features) @ self._caption_vectors([s.words for s in steps], features).T
        rows = cosines - cosines.mean(1, keepdims=True)
        return _PLACING_SHARPNESS * (rows - rows.sum(0) / (len(items) + 1))


def _filled(puzzle: Puzzle) -> list[Content]:
    """The question's items, with a stand-in at the blank whose scores are never read."""
    return [puzzle.contents[0] if item is None else item for item in puzzle.items]


def _distinct(name: str, groups: Sequence[Sequence[T]]) -> tuple[list[T], Batch]:
    """Each member once, and for each group its members' rows in that list, with a mask."""
    row = {member: index for index, member in enumerate(dict.fromkeys(m for group in groups for m in group))}
    rows, mask = padded((np.array([row[member] for member in group]) for group in groups), np.int64)
    return list(row), {f"{name}s": rows, f"is_{name}": mask}
