"""The inputs of the baselines that have no graph: frozen word-piece vectors, and one vector a photo."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from stepsight.features.backbone import RESNET_50, Backbone
from stepsight.features.encoder import Array
from stepsight.features.siglip import SIGLIP_2
from stepsight.features.store import Content, Features, Need
from stepsight.features.words import BERT_BASE
from stepsight.models.base import ModelOptions
from stepsight.models.baseline_space import BaselineSpace, word_piece_table
from stepsight.models.guide_reader import GuideReader
from stepsight.models.puzzle import Puzzle
from stepsight.models.settings import added, require
from stepsight.models.trainable import Batch, Example, TrainableModel, TrainingConfig, padded, vector_width
from stepsight.models.whitening import Whitening
from stepsight.question import VISUAL_TASKS


@dataclass(frozen=True, kw_only=True)
class PlainConfig(TrainingConfig):
    text_encoder: str = BERT_BASE
    photo_encoder: str = RESNET_50
    most_tokens: int = 2048
    whitened_width: int = 0
    """Whiten the photo vectors to this many components; 0 leaves them as they are."""
    shared_width: int = added(0)
    """Above 0, photos come from `shared_encoder` and each step gets a vector from it too, in one space this wide."""
    shared_encoder: str = added(SIGLIP_2)
    screen_words: int = added(0)
    """The width of a further part of that space, for the words of a step and the words in a screenshot."""
    dropout: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self, "at least 3", lambda value: value >= 3, "most_tokens")
        require(self, "below 1", lambda value: value < 1, "dropout")
        if self.shared_width:
            require(self, "0 where shared_width is set", lambda value: not value, "whitened_width")

    def unread(self) -> dict[str, str]:
        return {"photo_encoder": "shared_width=0"} if self.shared_width else {"shared_encoder": "shared_width"}


SHARED_ON_A_CPU: dict[str, Any] = {
    "shared_width": 64,
    "screen_words": 32,
    "fresh_questions": 4,
    "epochs": 3,
    "patience": 0,
    "schedule": "linear",
}
"""The same inputs and schedule for every baseline."""


class PlainModel(TrainableModel):
    tasks = VISUAL_TASKS
    word_vectors: Tensor

    def __init__(self, config: PlainConfig, options: ModelOptions | None = None) -> None:
        super().__init__(config, options)
        self.reader = GuideReader(config.text_encoder, config.most_tokens)
        self.backbone = Backbone(config.photo_encoder, self.options.runtime)
        shared = (config.shared_encoder, self.options.runtime, config.shared_width, self.reader, config.screen_words)
        self.space = BaselineSpace(*shared) if config.shared_width else None
        self.word_width = self.reader.shape["hidden_size"]
        self.photo_width = self.space.whole_width if self.space else vector_width(self.backbone)
        self.register_buffer("word_vectors", torch.zeros(self.reader.shape["vocab_size"], self.word_width))
        self.whitening = Whitening(self.photo_width, config.whitened_width) if config.whitened_width else None
        if self.whitening:
            self.photo_width = self.whitening.width

    def needs(self, puzzle: Puzzle) -> Iterable[Need]:
        self.reader.read(puzzle.steps)  # so that the whole run's guides are counted before the first batch
        if self.space:
            return list(self.space.needs(puzzle.steps, puzzle.contents))
        return [(self.backbone, photo) for photo in puzzle.contents]

    def initialize(self, examples: Sequence[Example], features: Features) -> None:
        self.word_vectors.copy_(word_piece_table(self.reader))
        if self.whitening:
            self.whitening.fit(examples, self.backbone, features)
        if self.space:
            self.space.fit(examples, features)

    def photo_vectors(self, photos: Sequence[Content | None], features: Features) -> Array:
        """A blank is a zero vector."""
        vectors = np.zeros((len(photos), self.photo_width), np.float32)
        for row, photo in zip(vectors, photos, strict=True):
            if photo is not None and self.space:
                row[:] = self.space.picture(photo, features)
            elif photo is not None:
                vector = features.get(self.backbone, photo)["vector"]
                row[:] = self.whitening.of(vector) * self.photo_width**0.5 if self.whitening else vector
        return vectors

    def step_batch(self, puzzles: Sequence[Puzzle], features: Features) -> Batch:
        """`step_tokens` [steps, tokens] lists each guide's steps once; `steps` [B, T] indexes it for each question."""
        texts = [self.reader.read(puzzle.steps) for puzzle in puzzles]
        self.reader.report()
        rows: list[Array] = []
        own = {}
        for text in dict.fromkeys(texts):
            steps = np.split(text.tokens, np.flatnonzero(text.positions == 0)[1:])
            own[text] = len(rows) + np.arange(len(steps))
            rows += steps
        batch: Batch = {}
        batch["step_tokens"], batch["is_step_token"] = padded(rows, np.int64)
        batch["steps"], batch["has_step"] = padded((own[text] for text in texts), np.int64)
        batch["is_choice"] = padded(np.zeros(len(puzzle.choices)) for puzzle in puzzles)[1]
        if space := self.space:
            batch["meanings"], _ = padded(space.steps(p.steps, features) for p in puzzles)
        return batch
