"""Node encoding as in the paper (TMEG, section 3.4.1): a node for every token, embedded as BERT does it."""

import logging
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn

from stepsight import limits
from stepsight.errors import StepsightError
from stepsight.features.encoder import Array, Arrays, Runtime
from stepsight.features.hub import locate
from stepsight.features.store import Content, Features
from stepsight.models.guide_reader import GuideReader
from stepsight.models.puzzle import Instruction
from stepsight.models.settings import require
from stepsight.models.tmeg.config import VISUALBERT, FusionConfig
from stepsight.models.tmeg.fusion.layers import Projection, layer_norm
from stepsight.models.tmeg.fusion.nodes import KEPT, Nodes, new_shape
from stepsight.models.tmeg.graph.objects import Objects
from stepsight.models.tmeg.graph.text import TextNodes
from stepsight.models.trainable import Batch, Example, vector_width
from stepsight.models.whitening import Whitening, training_photos
from stepsight.models.word_vectors import WordVectors

log = logging.getLogger(__name__)

SEGMENTS = 64
_WORD_SCALE = 0.5


class TokenNodes(Nodes):
    """An object's features are its class vector, its picture's scene, and its words; a part that it lacks is zero."""

    def __init__(self, config: FusionConfig, runtime: Runtime, grounded: bool) -> None:
        super().__init__(config, runtime, grounded)
        self.reader = reader = GuideReader(config.text_encoder, config.most_tokens, config.recurring_first)
        self.shape = reader.shape | new_shape(config) if config.width else reader.shape
        depth, width = self.shape["num_hidden_layers"], self.shape["hidden_size"]
        if not config.width:
            require(config, f"at most {depth}, as in {config.text_encoder}", lambda value: value <= depth, "layers")
        self._class_width, photo_width = self.detector.widths if self.detector else (0, vector_width(self.photos))
        self.scenes = Whitening(photo_width, config.scene_width)
        self.words = WordVectors(config.text_encoder, width) if config.width or config.lines_per_screenshot else None
        self.text = TextEncoding(self.shape, self.words.width if self.words and config.width else 0)
        self._feature_width = self._class_width + self.scenes.width + (self.words.width if self.words else 0)
        self.visual = VisualEncoding(self.shape, self._feature_width, config.feature_dropout)
        self.text_projection = Projection(width, config.projection_width)
        self.visual_projection = Projection(width, config.projection_width)
        self._scene = lru_cache(KEPT)(lambda photo, features: self.scenes.of(self._whole(photo, features)))

    def scene(self, photo: Content, features: Features) -> Array:
        return self._scene(photo, features)

    def text_inputs(self, steps: tuple[Instruction, ...], text: TextNodes, features: Features) -> Arrays:
        # In a guide with more steps than there are segments, neighbours share one.
        segments = text.steps * SEGMENTS // max(SEGMENTS, text.steps[-1] + 1)
        tokens = _WORD_SCALE * self.words.table[text.tokens] if self.words and self.config.width else text.tokens
        return {"tokens": tokens, "positions": text.positions, "segments": segments}

    def contents(self, photo: Content, objects: Objects, features: Features) -> Array:
        rows = np.zeros((1 + len(objects), self._feature_width), np.float32)
        scene, words = self._class_width, self._class_width + self.scenes.width
        rows[:, scene:words] = self.scene(photo, features)
        if objects.detections:
            rows[1:, :scene] = objects.vectors[:, :scene]
        if objects.texts and self.words:
            rows[1:, words:] = _WORD_SCALE * self.words.of(objects.texts)
        return rows

    def forward(self, batch: Batch) -> Tensor:
        return torch.cat([self.text_projection(self.text(batch)), self.visual_projection(self.visual(batch))])

    def initialize(self, examples: Sequence[Example], features: Features, layers: Sequence[Any]) -> None:
        self.scenes.fit_to(np.stack([self._whole(photo, features) for photo in training_photos(examples)]))
        self._scene.cache_clear()
        if self.words:
            self.words.fit()
        if self.config.width:
            self._start_anew(layers)
        else:
            self._start_from_pretrained(layers)

    def pretrained(self, layers: nn.Module) -> list[nn.Parameter]:
        parts = () if self.config.width else (self.text.token, self.text.position, self.text.norm, layers)
        return [parameter for part in parts for parameter in part.parameters()]

    def _whole(self, photo: Content, features: Features) -> Array:
        if self.detector:
            return features.get(self.detector, photo)["vector"]
        return features.get(self.photos, photo)["layers"][2]

    @torch.no_grad()
    def _start_anew(self, layers: Sequence[Any]) -> None:
        """Near steps start with like segments, and a word starts alike in the text and in a screenshot."""
        width = self.config.width
        rates = torch.logspace(-1.3, 0.5, width)[torch.randperm(width)]
        self.text.segment.weight.copy_(
            2**0.5 * torch.cos(torch.arange(SEGMENTS)[:, None] * rates + 7 * torch.rand(width))
        )
        nn.init.normal_(self.text.position.weight, std=0.1)
        nn.init.eye_(self.text.token.weight)
        cast(nn.Linear, self.visual.content[1]).weight[:, -self.text.token.weight.shape[1] :] = self.text.token.weight
        nn.init.normal_(self.visual.kind.weight, std=0.7)
        for layer in layers:
            layer.start_by_copying()

    def _start_from_pretrained(self, layers: Sequence[Any]) -> None:
        from stepsight.features.torch_runtime import load

        name = self.config.start_from or self.config.text_encoder
        try:
            pretrained = locate(name)
        except StepsightError as error:
            if name != VISUALBERT:
                raise
            log.warning("%s. The fusion layers start from %s instead", error, self.config.text_encoder)
            pretrained = locate(self.config.text_encoder)
        bert = load("AutoModel", pretrained, use_safetensors=True)
        try:
            self.text.start_from(bert.embeddings)
            for depth, layer in enumerate(layers):
                layer.start_from(bert.encoder.layer[depth])
        except (AttributeError, IndexError, RuntimeError) as error:
            raise StepsightError(
                f"{name}: its layers are not BERT's in the shape of {self.config.text_encoder}"
            ) from error


class TextEncoding(nn.Module):
    """Token + position in the step + the step's segment. With a `word_width`, tokens come as vectors, not as ids."""

    def __init__(self, shape: Mapping[str, Any], word_width: int) -> None:
        super().__init__()
        width = shape["hidden_size"]
        self.token = nn.Linear(word_width, width, False) if word_width else nn.Embedding(shape["vocab_size"], width)
        self.position = nn.Embedding(shape["max_position_embeddings"], width)
        self.segment = nn.Embedding(SEGMENTS, width)
        self.norm = layer_norm(shape)

    def forward(self, batch: Batch) -> Tensor:
        return self.norm(
            self.token(batch["tokens"]) + self.position(batch["positions"]) + self.segment(batch["segments"])
        )

    def start_from(self, bert: Any) -> None:
        self.token.load_state_dict(bert.word_embeddings.state_dict())
        self.position.load_state_dict(bert.position_embeddings.state_dict())
        self.norm.load_state_dict(bert.LayerNorm.state_dict())
        self.segment.weight.data.copy_(bert.token_type_embeddings.weight[0])


class VisualEncoding(nn.Module):
    """Features + box + the photo's place in the candidate sequence, which stands for its unknown step."""

    def __init__(self, shape: Mapping[str, Any], feature_width: int, dropout: float) -> None:
        super().__init__()
        width = shape["hidden_size"]
        self.content = nn.Sequential(nn.Dropout(dropout), nn.Linear(feature_width, width, bias=False))
        self.box = nn.Linear(4, width, bias=False)
        self.segment = nn.Embedding(limits.ITEMS_PER_QUESTION, width)
        self.kind = nn.Embedding(2, width)  # an object, or a photo's [CLS]
        self.norm = layer_norm(shape)
        for table in (self.box, self.segment, self.kind):
            nn.init.normal_(table.weight, std=0.02 if table is self.box else 0.1)

    def forward(self, batch: Batch) -> Tensor:
        content = self.content(batch["features"]) + self.kind(batch["is_photo"].long())
        return self.norm(content + self.box(batch["boxes"]) + self.segment(batch["places"]))
