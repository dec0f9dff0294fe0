"""Node encoding for little training data: a node for every step, phrase, picture and object.

Each starts from an encoder that already puts words and pictures in one space, so that the layers need not learn it:
steps and pictures from SigLIP 2, phrases and lines from their words, or phrases and objects from the detector.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from stepsight import limits
from stepsight.features.encoder import Array, Arrays, Runtime
from stepsight.features.store import Content, Features, Need
from stepsight.models.guide_reader import PhraseReader
from stepsight.models.puzzle import Instruction
from stepsight.models.shared_space import SharedSpace
from stepsight.models.tmeg.config import NodesConfig
from stepsight.models.tmeg.fusion.layers import Projection
from stepsight.models.tmeg.fusion.nodes import KEPT, Nodes, new_shape
from stepsight.models.tmeg.graph.objects import Objects
from stepsight.models.tmeg.graph.text import TextNodes
from stepsight.models.trainable import Batch, Example
from stepsight.models.whitening import Whitening, training_photos
from stepsight.models.word_vectors import WordVectors

_WAVES = 8


@dataclass(frozen=True, eq=False)
class Appearance:
    vector: Array
    """SigLIP's."""
    content: Array
    """The same in the shared space."""
    views: Array
    """For comparing two pictures: SigLIP's vector, two of its inner layers, and the detector's scene, each whitened."""
    aspect: float


class PhraseNodes(Nodes):
    entity_basis: Tensor

    def __init__(self, config: NodesConfig, runtime: Runtime, with_places: bool) -> None:
        """`with_places` tells a photo's nodes its place in the sequence, for a model that has no other way to know."""
        super().__init__(config, runtime, grounded=True)
        self.reader, width = PhraseReader(config.most_phrases, config.recurring_first), config.width
        self.shape = new_shape(config)
        self.space = SharedSpace(config.shared_encoder, runtime, width)
        self.photos, given = self.space.photos, [self.space.given_width] * 3
        if self.detector:
            class_width, scene_width = self.detector.widths
            given.append(scene_width)
            self.register_buffer("entity_basis", torch.randn(class_width, self.space.width))
        reads_words = config.lines_per_screenshot or not self.detector
        self.words = WordVectors(config.text_encoder, self.space.width) if reads_words else None
        self.views: Any = nn.ModuleList(Whitening(own, min(config.scene_width, *given)) for own in given)
        self.content = nn.Linear(self.space.width, width, bias=False)
        nn.init.eye_(self.content.weight)
        self.content_dropout = nn.Dropout1d(config.feature_dropout)  # of whole nodes, or they are learned by heart
        self.kind = nn.Embedding(4, width)  # a phrase, a step, an object, a photo
        self.position, self.box = nn.Linear(_WAVES, width, bias=False), nn.Linear(4, width, bias=False)
        nn.init.normal_(self.position.weight, std=(2 / _WAVES) ** 0.5)
        self.place = nn.Embedding(limits.ITEMS_PER_QUESTION, width) if with_places else None
        self.norm = nn.LayerNorm(width)
        self.text_projection = Projection(width, config.projection_width)
        self.visual_projection = Projection(width, config.projection_width)
        self.step_vectors, self.appearance = lru_cache(KEPT)(self.space.step_vectors), lru_cache(KEPT)(self._appearance)

    def needs(self, steps: tuple[Instruction, ...], photos: Sequence[Content]) -> Iterator[Need]:
        yield from self.space.needs(steps, photos)
        yield from super().needs(steps, photos)

    def scene(self, photo: Content, features: Features) -> Array:
        return self.appearance(photo, features).views[-1]

    def text_inputs(self, steps: tuple[Instruction, ...], text: TextNodes, features: Features) -> Arrays:
        is_step = text.positions == 0
        meanings = np.zeros((len(is_step), self.space.width), np.float32)
        meanings[is_step] = self.space.of_steps(self.step_vectors(steps, features))
        if self.detector:
            meanings[~is_step] = self._of_classes(self.detector_vectors(text, features))
        elif self.words:
            meanings[~is_step, : self.words.width] = self.words.of(phrase.words for phrase in text.phrases)
        progress = ((text.steps + 0.5) / len(steps)).astype(np.float32)  # so that guides of any length compare
        return {"meanings": meanings, "is_step": is_step, "progress": progress}

    def contents(self, photo: Content, objects: Objects, features: Features) -> Array:
        rows = np.zeros((1 + len(objects), self.space.width), np.float32)
        rows[0] = self.appearance(photo, features).content
        if objects.detections:
            rows[1:] = self._of_classes(objects.vectors[:, : len(self.entity_basis)])
        if objects.texts and self.words:
            rows[1:, : self.words.width] = self.words.of(objects.texts)
        return rows

    def forward(self, batch: Batch) -> Tensor:
        def content(vectors: Tensor) -> Tensor:
            return self.content(self.content_dropout(vectors))

        waves = torch.cos(
            torch.pi * batch["progress"][:, None] * torch.arange(1, _WAVES + 1, device=self.kind.weight.device)
        )
        text = content(batch["meanings"]) + self.kind(batch["is_step"].long()) + self.position(waves)
        visual = content(batch["features"]) + self.kind(2 + batch["is_photo"].long()) + self.box(batch["boxes"])
        if self.place:
            visual = visual + self.place(batch["places"])
        return torch.cat([self.text_projection(self.norm(text)), self.visual_projection(self.norm(visual))])

    def initialize(self, examples: Sequence[Example], features: Features, layers: Sequence[Any]) -> None:
        self.space.fit(examples, features)
        views = [self._raw_views(photo, features) for photo in training_photos(examples)]
        for whitening, vectors in zip(self.views, zip(*views, strict=True), strict=True):
            whitening.fit_to(np.stack(vectors))
        if self.words:
            self.words.fit()
        for layer in layers:
            layer.start_by_copying()
        self.appearance.cache_clear()

    def _of_classes(self, vectors: Array) -> Array:
        return vectors.reshape(-1, len(self.entity_basis)) @ self.entity_basis.cpu().numpy()

    def _appearance(self, photo: Content, features: Features) -> Appearance:
        raw = self._raw_views(photo, features)
        views = np.stack([whitening.of(view) for whitening, view in zip(self.views, raw, strict=True)])
        return Appearance(
            raw[0], self.space.of_photos(raw[0]), views, float(features.get(self.photos, photo)["aspect"])
        )

    def _raw_views(self, photo: Content, features: Features) -> list[Array]:
        whole = features.get(self.photos, photo)
        scene = [features.get(self.detector, photo)["vector"]] if self.detector else []
        return [whole["vector"], whole["layers"][0], whole["layers"][2], *scene]
