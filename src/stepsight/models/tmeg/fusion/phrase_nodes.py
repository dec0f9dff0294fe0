"""Node encoding for little training data: a node for every step, noun phrase, photo and object.

Each starts from an encoder that already puts words and pictures in one space, so that the layers need not learn it:
steps and photos from SigLIP 2, phrases and objects from the detector.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from stepsight import limits
from stepsight.features.detector import Detector
from stepsight.features.encoder import Array, Arrays
from stepsight.features.store import Content, Features, Need
from stepsight.models.guide_reader import PhraseReader
from stepsight.models.puzzle import Instruction
from stepsight.models.shared_space import SharedSpace
from stepsight.models.tmeg.config import FusionConfig
from stepsight.models.tmeg.fusion.batches import Sight, visual_inputs
from stepsight.models.tmeg.fusion.layers import Projection
from stepsight.models.tmeg.graph.objects import Objects
from stepsight.models.tmeg.graph.weights import photo_likeness, step_matches
from stepsight.models.trainable import Batch, Example
from stepsight.models.whitening import Whitening, training_photos

VIEWS = 4
"""Of a photo, for comparing two: SigLIP's vector, two of its inner layers, and the detector's scene."""
_WAVES = 8
_KEPT = 4096  # guides or photos


@dataclass(frozen=True, eq=False)
class _Photo:
    objects: Objects
    vector: Array
    views: Array
    aspect: float
    inputs: Arrays


class PhraseNodes(nn.Module):
    entity_basis: Tensor

    def __init__(self, config: FusionConfig, detector: Detector, with_places: bool) -> None:
        """`with_places` tells a photo's nodes its place in the sequence, for a model that has no other way to know."""
        super().__init__()
        self.config, self.detector, width = config, detector, config.width
        self.reader = PhraseReader(config.most_phrases)
        self.shape = {"hidden_size": width, "intermediate_size": 2 * width, "num_attention_heads": config.heads}
        self.space = SharedSpace(config.shared_encoder, detector.runtime, width)
        class_width, scene_width = detector.widths
        given = [self.space.given_width] * (VIEWS - 1) + [scene_width]
        self.views: Any = nn.ModuleList(Whitening(own, min(config.scene_width, *given)) for own in given)
        self.register_buffer("entity_basis", torch.randn(class_width, self.space.width))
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
        self._guide, self._photo = lru_cache(_KEPT)(self._read_guide), lru_cache(_KEPT)(self._read_photo)

    def needs(self, steps: tuple[Instruction, ...], photos: Sequence[Content]) -> Iterator[Need]:
        yield from self.space.needs(steps, photos)
        yield from ((self.detector, photo) for photo in photos)
        yield from ((self.detector.phrases, phrase.words) for phrase in self.reader.read(steps).phrases)

    def look(
        self, steps: tuple[Instruction, ...], photos: Sequence[Content], sequences: list[list[int]], features: Features
    ) -> Sight:
        vectors, phrases, text_inputs = self._guide(steps, features)
        seen = [self._photo(photo, features) for photo in photos]
        matches = step_matches(np.stack([photo.vector for photo in seen]), vectors)
        ranks = np.argsort(np.argsort(-matches[1], kind="stable"))
        return Sight(
            self.reader.read(steps),
            phrases,
            [photo.objects for photo in seen],
            sequences,
            text_inputs,
            [photo.inputs for photo in seen],
            ranks < self.config.grounding_steps,
            matches,
            photo_likeness(np.stack([photo.views for photo in seen]), np.array([photo.aspect for photo in seen])),
        )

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
        for layer in layers:  # a node starts by attending to those whose content is like its own
            for projection in (layer.query, layer.key):
                nn.init.eye_(projection.weight)
                projection.weight.data *= 0.5
        self._guide.cache_clear()
        self._photo.cache_clear()

    def pretrained(self, layers: nn.Module) -> list[nn.Parameter]:
        return []

    def _read_guide(self, steps: tuple[Instruction, ...], features: Features) -> tuple[Array, Array, Arrays]:
        text, vectors = self.reader.read(steps), self.space.step_vectors(steps, features)
        basis, is_step = self.entity_basis.cpu().numpy(), text.positions == 0
        phrases = np.array([features.get(self.detector.phrases, p.words)["vector"] for p in text.phrases], np.float32)
        meanings = np.zeros((len(is_step), self.space.width), np.float32)
        meanings[is_step], meanings[~is_step] = self.space.of_steps(vectors), phrases.reshape(-1, len(basis)) @ basis
        progress = ((text.steps + 0.5) / len(steps)).astype(np.float32)  # so that guides of any length compare
        return vectors, phrases, {"meanings": meanings, "is_step": is_step, "progress": progress}

    def _read_photo(self, photo: Content, features: Features) -> _Photo:
        raw, basis = self._raw_views(photo, features), self.entity_basis.cpu().numpy()
        views = np.stack([whitening.of(view) for whitening, view in zip(self.views, raw, strict=True)])
        objects = Objects.of(features.get(self.detector, photo), self.config, views[-1])
        contents = np.vstack([self.space.of_photos(raw[0]), objects.vectors[:, : len(basis)] @ basis])
        aspect = float(features.get(self.space.photos, photo)["aspect"])
        return _Photo(objects, raw[0], views, aspect, visual_inputs(objects, contents))

    def _raw_views(self, photo: Content, features: Features) -> list[Array]:
        whole = features.get(self.space.photos, photo)
        return [whole["vector"], whole["layers"][0], whole["layers"][2], features.get(self.detector, photo)["vector"]]
