"""The inputs of the baselines that have no graph: frozen word-piece vectors, and one vector a photo."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from stepsight.errors import StepsightError
from stepsight.features.backbone import RESNET_50, Backbone
from stepsight.features.encoder import Array
from stepsight.features.hub import locate
from stepsight.features.siglip import SIGLIP_2
from stepsight.features.store import Content, Features, Need
from stepsight.features.words import BERT_BASE
from stepsight.models.base import ModelOptions
from stepsight.models.guide_reader import GuideReader
from stepsight.models.puzzle import Puzzle
from stepsight.models.settings import added, require
from stepsight.models.shared_space import SharedSpace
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
    dropout: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self, "at least 3", lambda value: value >= 3, "most_tokens")
        require(self, "below 1", lambda value: value < 1, "dropout")
        if self.shared_width:
            require(self, "0 where shared_width is set", lambda value: not value, "whitened_width")


SHARED_ON_A_CPU: dict[str, Any] = {
    "whitened_width": 0,
    "fresh_questions": 4,
    "epochs": 3,
    "patience": 0,
    "schedule": "linear",
    "cpu_minutes": 0.0,
}


class PlainModel(TrainableModel):
    tasks = VISUAL_TASKS
    former_settings = frozenset({"photo_encoder", "whitened_width"})
    word_vectors: Tensor

    def __init__(self, config: PlainConfig, options: ModelOptions | None = None) -> None:
        super().__init__(config, options)
        self.reader = GuideReader(config.text_encoder, config.most_tokens)
        self.backbone = Backbone(config.photo_encoder, self.options.runtime)
        runtime, width = self.options.runtime, config.shared_width
        self.space = SharedSpace(config.shared_encoder, runtime, width) if width else None
        self.word_width = self.reader.shape["hidden_size"]
        self.photo_width = self.space.width if self.space else vector_width(self.backbone)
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
        from stepsight.features.torch_runtime import load

        table = load("AutoModel", locate(self.config.text_encoder), use_safetensors=True).get_input_embeddings().weight
        if table.shape != self.word_vectors.shape:
            raise StepsightError(f"{self.config.text_encoder}: not a BERT-shaped text encoder")
        self.word_vectors.copy_(table.detach() / table.detach().std())
        if self.whitening:
            self.whitening.fit(examples, self.backbone, features)
        if self.space:
            self.space.fit(examples, features)

    def photo_vectors(self, photos: Sequence[Content | None], features: Features) -> Array:
        """A blank is a zero vector."""
        vectors = np.zeros((len(photos), self.photo_width), np.float32)
        for row, photo in zip(vectors, photos, strict=True):
            if photo is not None and self.space:
                row[:] = self.space.of_photos(self.space.photo_vectors([photo], features))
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
            batch["meanings"], _ = padded(space.of_steps(space.step_vectors(p.steps, features)) for p in puzzles)
        return batch
