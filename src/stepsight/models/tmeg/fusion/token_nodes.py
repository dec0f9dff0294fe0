"""Node encoding as in the paper (TMEG, section 3.4.1): a node for every token, embedded as BERT does it."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from stepsight import limits
from stepsight.errors import StepsightError
from stepsight.features.detector import Detector
from stepsight.features.hub import locate
from stepsight.features.store import Content, Features, Need
from stepsight.models.guide_reader import GuideReader
from stepsight.models.puzzle import Instruction
from stepsight.models.settings import require
from stepsight.models.tmeg.config import VISUALBERT, FusionConfig
from stepsight.models.tmeg.fusion.batches import Sight, visual_inputs
from stepsight.models.tmeg.fusion.layers import Projection, layer_norm
from stepsight.models.tmeg.graph.objects import Objects
from stepsight.models.trainable import Batch, Example
from stepsight.models.whitening import Whitening

log = logging.getLogger(__name__)

SEGMENTS = 64


class TokenNodes(nn.Module):
    def __init__(self, config: FusionConfig, detector: Detector, grounded: bool) -> None:
        """Only a model with a graph has its phrases `grounded`."""
        super().__init__()
        self.config, self.detector, self._grounded = config, detector, grounded
        self.reader = GuideReader(config.text_encoder, config.most_tokens)
        self.shape, (class_width, photo_width) = self.reader.shape, detector.widths
        depth, width = self.shape["num_hidden_layers"], self.shape["hidden_size"]
        require(config, f"at most {depth}, as in {config.text_encoder}", lambda value: value <= depth, "layers")
        self.scenes = Whitening(photo_width, config.scene_width)
        self.text = TextEncoding(self.shape)
        self.visual = VisualEncoding(self.shape, class_width + self.scenes.width, config.feature_dropout)
        self.text_projection = Projection(width, config.projection_width)
        self.visual_projection = Projection(width, config.projection_width)

    def needs(self, steps: tuple[Instruction, ...], photos: Sequence[Content]) -> Iterator[Need]:
        phrases = self.reader.read(steps).phrases  # so that the whole run's guides are counted before the first batch
        yield from ((self.detector, photo) for photo in photos)
        yield from ((self.detector.phrases, phrase.words) for phrase in phrases if self._grounded)

    def look(
        self, steps: tuple[Instruction, ...], photos: Sequence[Content], sequences: list[list[int]], features: Features
    ) -> Sight:
        text, detections = self.reader.read(steps), [features.get(self.detector, photo) for photo in photos]
        scenes = self.scenes.of(np.stack([found["vector"] for found in detections]))
        objects = [Objects.of(found, self.config, scene) for found, scene in zip(detections, scenes, strict=True)]
        phrases = [features.get(self.detector.phrases, p.words)["vector"] for p in text.phrases if self._grounded]
        # In a guide with more steps than there are segments, neighbours share one.
        segments = text.steps * SEGMENTS // max(SEGMENTS, text.steps[-1] + 1)
        text_inputs = {"tokens": text.tokens, "positions": text.positions, "segments": segments}
        photo_inputs = [  # a photo's [CLS] holds the scene alone
            visual_inputs(own, np.vstack([np.pad(scene, (own.vectors.shape[1] - len(scene), 0)), own.vectors]))
            for own, scene in zip(objects, scenes, strict=True)
        ]
        return Sight(text, np.array(phrases), objects, sequences, text_inputs, photo_inputs)

    def forward(self, batch: Batch) -> Tensor:
        return torch.cat([self.text_projection(self.text(batch)), self.visual_projection(self.visual(batch))])

    def initialize(self, examples: Sequence[Example], features: Features, layers: Sequence[Any]) -> None:
        from stepsight.features.torch_runtime import load

        self.scenes.fit(examples, self.detector, features)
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

    def pretrained(self, layers: nn.Module) -> list[nn.Parameter]:
        parts = (self.text.token, self.text.position, self.text.norm, layers)
        return [parameter for part in parts for parameter in part.parameters()]


class TextEncoding(nn.Module):
    """Token + position in the step + the step's segment. It starts as BERT's embedding layer."""

    def __init__(self, shape: Mapping[str, Any]) -> None:
        super().__init__()
        self.token = nn.Embedding(shape["vocab_size"], shape["hidden_size"])
        self.position = nn.Embedding(shape["max_position_embeddings"], shape["hidden_size"])
        self.segment = nn.Embedding(SEGMENTS, shape["hidden_size"])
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
