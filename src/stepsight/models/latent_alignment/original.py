"""Latent Alignment as its paper has it (Faghihi et al. 2020). docs/models/latent-alignment.md lists our readings.

A heading is right if it describes one step that no other choice describes better.

Shapes: B questions, C choices, S steps of a guide, N distinct steps in the batch, D the width of a word vector.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from stepsight.features.encoder import Array
from stepsight.features.store import Content, Features, Need
from stepsight.features.words import WordEncoder
from stepsight.models.base import ModelOptions
from stepsight.models.latent_alignment import first_weights, pooling
from stepsight.models.latent_alignment.config import ORIGINAL_ON_A_CPU, PAPER_SCHEDULE, OriginalConfig
from stepsight.models.latent_alignment.lxmert import Lxmert
from stepsight.models.photo_vectors import photo_encoder_named
from stepsight.models.puzzle import Instruction, Puzzle
from stepsight.models.recurrent import Ragged, end_to_end, in_like_lengths, mlp, summarize
from stepsight.models.settings import require
from stepsight.models.trainable import Batch, TrainableModel, padded, vector_width
from stepsight.question import Task

T = TypeVar("T")

POSITIONS = 4  # the items of a longer question share the last


class LatentAlignmentOriginal(TrainableModel):
    tasks = frozenset({Task.TEXTUAL_CLOZE})
    presets: ClassVar[Mapping[str, Any]] = {
        "paper": OriginalConfig(**PAPER_SCHEDULE),
        "cpu": OriginalConfig(**ORIGINAL_ON_A_CPU),
    }
    config: OriginalConfig

    def __init__(self, config: OriginalConfig, options: ModelOptions | None = None) -> None:
        super().__init__(config, options)
        self.reads_step_photos = self.summarizes_photos = config.photos in ("lstm", "lxmert")
        self.words = WordEncoder(config.text_encoder, self.options.runtime, config.text_layers)
        self.photos = photo_encoder_named(config.photo_encoder, self.options.runtime)
        words, hidden, context = self.words.width, config.hidden, config.context_hidden
        crossed = (config.lxmert_width or words) if config.photos == "lxmert" else 0
        self.dropout = nn.Dropout(config.dropout)
        self.step_lstm = self.new_step_lstm(crossed or words)
        self.question_lstm = nn.LSTM(words + POSITIONS, context, batch_first=True)
        self.step_mlp = mlp([hidden + context * (1 + self.summarizes_photos), config.mlp_hidden, config.width])
        self.add_choice_layers()
        if self.summarizes_photos:
            self.photo_width = vector_width(self.photos)
            self.photo_lstm = nn.LSTM(crossed or self.photo_width, context, batch_first=True)
        if crossed:
            require(config, f"a divisor of {crossed}, LXMERT's width", lambda heads: crossed % heads == 0, "heads")
            self.word_in = nn.Linear(words, crossed) if config.lxmert_width else nn.Identity()
            self.photo_in = nn.Sequential(nn.Linear(self.photo_width, crossed), nn.LayerNorm(crossed))
            layers = (config.language_layers, config.vision_layers, config.cross_layers)
            self.lxmert = Lxmert(crossed, config.heads, config.feedforward, layers, config.dropout)

    def new_step_lstm(self, width: int) -> nn.LSTM:
        return nn.LSTM(width, self.config.hidden, batch_first=True)

    def add_choice_layers(self) -> None:
        config = self.config
        self.choice_lstm = nn.LSTM(self.words.width + POSITIONS, config.hidden, batch_first=True)
        self.choice_mlp = mlp([config.hidden, config.mlp_hidden, config.width])
        if config.first_weights == "alike":
            first_weights.start_alike(
                (self.step_lstm, self.choice_lstm), (self.step_mlp, self.choice_mlp), self.words.width
            )

    # Section 2: the words of steps, question and choices. The last two are joined to one-hot positions.

    def needs(self, puzzle: Puzzle) -> Iterable[Need]:
        yield from ((self.words, text) for text in (*(step.words for step in puzzle.steps), *puzzle.contents))
        yield from ((self.photos, picture) for step in puzzle.steps for picture in step.pictures)

    def collate(self, puzzles: Sequence[Puzzle], features: Features) -> Batch:
        """Each distinct step and choice is read once, however many questions have it."""
        steps, step_rows = distinct("step", [self.steps_to_read(puzzle) for puzzle in puzzles])
        choices, choice_rows = distinct("choice", [[(p.items.index(None), c[0]) for c in p.choices] for p in puzzles])
        questions = [[(place, item) for place, item in enumerate(p.items) if item is not None] for p in puzzles]
        batch = step_rows | choice_rows
        batch |= ragged("step", [self.step_words(step, features) for step in steps])
        batch |= ragged("choice", [self.placed_words([choice], features) for choice in choices])
        batch |= ragged("question", [self.placed_words(items, features) for items in questions])
        if self.summarizes_photos:
            albums = [self.photo_vectors(step.pictures, features) for step in steps]
            batch["photos"], batch["photo_counts"] = end_to_end(albums, self.photo_width)
        return batch

    def steps_to_read(self, puzzle: Puzzle) -> Sequence[Instruction]:
        return puzzle.steps

    def step_words(self, step: Instruction, features: Features) -> Array:
        return features.get(self.words, step.words)["vectors"]

    def placed_words(self, texts: Sequence[tuple[int | None, Content]], features: Features) -> Array:
        """[words, D + POSITIONS] of some texts, each with its position."""
        parts = [np.empty((0, self.words.width + POSITIONS), np.float32)]
        for position, text in texts:
            vectors = features.get(self.words, text)["vectors"]
            one_hot = np.arange(POSITIONS) == (-1 if position is None else min(position, POSITIONS - 1))
            parts.append(np.hstack([vectors, np.tile(one_hot, (len(vectors), 1))], dtype=np.float32))
        return np.concatenate(parts)

    def photo_vectors(self, photos: Sequence[Content], features: Features) -> Array:
        return np.array([features.get(self.photos, photo)["vector"] for photo in photos])

    # Section 2: an LSTM's last state stands for each text. Section 3.3: and for a step's photos.

    def last_state(self, lstm: nn.LSTM, values: Tensor, mask: Tensor) -> Tensor:
        return self.dropout(summarize(lstm, values, mask))

    def read(self, lstm: nn.LSTM, batch: Batch, name: str) -> Tensor:
        texts = Ragged(batch[f"{name}_words"], batch[f"{name}_lengths"])
        return in_like_lengths(texts.lengths, lambda group: self.last_state(lstm, *texts.padded(group)))

    def read_steps(self, batch: Batch) -> Tensor:
        """[N, hidden], and in the multimodal variants the photos' state joined on."""
        if not self.summarizes_photos:
            return self.read(self.step_lstm, batch, "step")
        texts = Ragged(batch["step_words"], batch["step_lengths"])
        albums = Ragged(batch["photos"], batch["photo_counts"])

        def read(group: Tensor) -> Tensor:
            (words, is_word), (photos, is_photo) = texts.padded(group), albums.padded(group)
            if self.config.photos == "lxmert":
                words, photos = self.crossed(words, is_word, photos, is_photo)
            states = self.last_state(self.step_lstm, words, is_word), self.last_state(self.photo_lstm, photos, is_photo)
            return torch.cat(states, 1)

        return in_like_lengths(texts.lengths, read)

    def crossed(self, words: Tensor, is_word: Tensor, photos: Tensor, is_photo: Tensor) -> tuple[Tensor, Tensor]:
        return self.lxmert(self.word_in(words), is_word, self.photo_in(photos), is_photo)  # Figure 4

    # Section 2, Figure 2: the similarity matrix S.

    def step_vectors(self, batch: Batch) -> Tensor:
        """[B, S, width], of length 1. The question is joined to each step."""
        steps = self.read_steps(batch)[batch["steps"]]
        question = self.read(self.question_lstm, batch, "question")[:, None].expand(-1, steps.shape[1], -1)
        return F.normalize(self.step_mlp(torch.cat([steps, question], 2)), dim=2)

    def heading_vectors(self, batch: Batch, name: str) -> Tensor:
        return self.choice_mlp(self.read(self.choice_lstm, batch, name))

    def cosines(self, batch: Batch, name: str, steps: Tensor) -> Tensor:
        return (F.normalize(self.heading_vectors(batch, name), dim=1)[batch[f"{name}s"]] @ steps.mT).float()

    def choice_fits(self, batch: Batch) -> Tensor:
        return self.cosines(batch, "choice", self.step_vectors(batch))

    def similarity(self, batch: Batch) -> Tensor:
        """[B, C, S]"""
        is_real = batch["is_choice"][:, :, None] & batch["is_step"][:, None]
        return self.choice_fits(batch).masked_fill(~is_real, pooling.ABSENT)

    # Section 2, Figure 3: each choice takes a step, and the best of those scores wins.

    def aligned_steps(self, similarity: Tensor) -> Tensor:
        return (pooling.constrained_steps if self.config.pooling == "constrained" else pooling.row_maxima)(similarity)

    def forward(self, batch: Batch) -> Tensor:
        similarity = self.similarity(batch)
        return pooling.pooled(similarity, self.aligned_steps(similarity))  # m

    def loss(self, batch: Batch) -> Tensor:
        similarity, answer = self.similarity(batch), batch["answer"]
        steps = self.aligned_steps(similarity)
        if self.config.objective == 2:
            return pooling.objective_2(similarity, steps, answer).mean()  # Eq. 2
        rival = batch["is_choice"].scatter(1, answer[:, None], False).float().multinomial(1)[:, 0]  # r
        return pooling.objective_1(similarity, steps, answer, rival).mean()  # Eq. 1

    @torch.no_grad()
    def choice_alignment(self, puzzle: Puzzle, features: Features) -> tuple[Array, Array]:
        """For `explain`: S [C, S], and the step that pooling gives each choice."""
        similarity = self.similarity(self.on_device(self.collate([puzzle], features)))
        return similarity[0].cpu().numpy(), self.aligned_steps(similarity)[0].cpu().numpy()


def distinct(name: str, groups: Sequence[Sequence[T]]) -> tuple[list[T], Batch]:
    """Each member once, and for each group its members' rows in that list, with a mask."""
    row = {member: index for index, member in enumerate(dict.fromkeys(m for group in groups for m in group))}
    rows, mask = padded((np.array([row[member] for member in group]) for group in groups), np.int64)
    return list(row), {f"{name}s": rows, f"is_{name}": mask}


def ragged(name: str, texts: Sequence[Array]) -> Batch:
    words, lengths = end_to_end(texts, texts[0].shape[1])
    return {f"{name}_words": words, f"{name}_lengths": lengths}
