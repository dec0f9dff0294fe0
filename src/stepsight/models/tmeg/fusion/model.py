"""The base of TMEG and VisualBERT: from a question to the fused states of its [CLS] nodes.

Shapes: B questions, C choices, S candidate sequences in all, N nodes, Q of them wanted, D the width.
"""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from stepsight.errors import StepsightError
from stepsight.features.detector import FULL_SIZE, MOST_OBJECTS, OWL_VIT, SMALL_SIZE, Detector
from stepsight.features.encoder import Array
from stepsight.features.hub import locate
from stepsight.features.sentence import MINILM
from stepsight.features.store import Content, Features, Need
from stepsight.features.words import BERT_BASE
from stepsight.models.base import ModelOptions
from stepsight.models.guide_reader import GuideReader
from stepsight.models.puzzle import Instruction, Puzzle
from stepsight.models.settings import require
from stepsight.models.tmeg.fusion.batches import Sight, node_batch
from stepsight.models.tmeg.fusion.layers import FusionLayer, Projection, TextEncoding, VisualEncoding, rows_of
from stepsight.models.tmeg.graph.objects import GraphRules, Objects
from stepsight.models.trainable import Batch, Example, TrainableModel, TrainingConfig
from stepsight.models.whitening import Whitening
from stepsight.question import VISUAL_TASKS

log = logging.getLogger(__name__)

VISUALBERT = "uclanlp/visualbert-vqa-coco-pre"
_PAIRS_AT_ONCE = 4_000_000  # of nodes, in one pass through the layers


@dataclass(frozen=True, kw_only=True)
class FusionConfig(GraphRules, TrainingConfig):
    """The defaults are the `paper` preset's."""

    text_encoder: str = BERT_BASE
    """Gives the tokenizer and the layers' shape, and their first weights unless `start_from` names others."""
    start_from: str = VISUALBERT
    layers: int = 12
    most_tokens: int = 512
    detector: str = OWL_VIT
    photo_size: int = FULL_SIZE
    scene_width: int = 256
    projection_width: int = 768
    dropout: float = 0.1
    feature_dropout: float = 0.0
    learning_rate: float = 5e-5
    pretrained_rate: float = 5e-5
    """The learning rate of the pretrained weights; 0 freezes them."""
    micro_batch: int = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self, "at least 1", lambda value: value >= 1, "layers", "scene_width", "projection_width")
        require(self, "at least 3", lambda value: value >= 3, "most_tokens")
        require(self, f"at most {MOST_OBJECTS}", lambda value: value <= MOST_OBJECTS, "objects_per_photo")
        require(self, "below 1", lambda value: value < 1, "dropout", "feature_dropout", "distance_quantile")


CPU_SETTINGS: dict[str, Any] = {
    "text_encoder": MINILM,
    "start_from": "",
    "layers": 2,
    "most_tokens": 48,
    "photo_size": SMALL_SIZE,
    "objects_per_photo": 4,
    "distance_quantile": 0.25,
    "projection_width": 64,
    "dropout": 0.0,
    "feature_dropout": 0.7,  # or it learns a few thousand photos by heart in two epochs
    "learning_rate": 5e-4,
    "pretrained_rate": 0.0,
    "batch_size": 4,
    "micro_batch": 8,
    "epochs": 2,
    "schedule": "linear",
    "warmup_steps": 10,
    "clip": 1.0,
    "cpu_minutes": 13,
}


class FusionModel(TrainableModel):
    tasks = VISUAL_TASKS

    def __init__(self, config: FusionConfig, options: ModelOptions | None = None) -> None:
        super().__init__(config, options)
        self.reader = GuideReader(config.text_encoder, config.most_tokens)
        self.detector = Detector(config.detector, self.options.runtime, config.photo_size)
        shape, (class_width, photo_width) = self.reader.shape, self.detector.widths
        depth, self.width = shape["num_hidden_layers"], shape["hidden_size"]
        require(config, f"at most {depth}, as in {config.text_encoder}", lambda value: value <= depth, "layers")
        self.scenes = Whitening(photo_width, config.scene_width)
        self.text = TextEncoding(shape)
        self.visual = VisualEncoding(shape, class_width + self.scenes.width, config.feature_dropout)
        self.text_projection = Projection(self.width, config.projection_width)
        self.visual_projection = Projection(self.width, config.projection_width)
        self.layers = nn.ModuleList(FusionLayer(shape, config.dropout) for _ in range(config.layers))
        for parameter in self._pretrained():
            parameter.requires_grad_(config.pretrained_rate > 0)
        self._warn_once = cache(log.warning)

    def needs(self, puzzle: Puzzle) -> Iterable[Need]:
        self.reader.read(puzzle.steps)  # so that the whole run's guides are counted before the first batch
        return [(self.detector, photo) for photo in puzzle.contents]

    def look(
        self, steps: tuple[Instruction, ...], photos: Sequence[Content], sequences: list[list[int]], features: Features
    ) -> Sight:
        detections = [features.get(self.detector, photo) for photo in photos]
        scenes = self.scenes.of(np.stack([found["vector"] for found in detections]))
        objects = [Objects.of(found, self.config, scene) for found, scene in zip(detections, scenes, strict=True)]
        if self.config.objects_per_photo and not all(objects):
            self._warn_once("the detector finds no object in some photos: each of those is read as a whole only")
        return Sight(self.reader.read(steps), objects, scenes, sequences)

    def collate(self, puzzles: Sequence[Puzzle], features: Features) -> Batch:
        sights = [self.look(puzzle.steps, puzzle.contents, _indices(puzzle), features) for puzzle in puzzles]
        self.reader.report()
        return node_batch(sights) | self.edge_batch(sights, features)

    def edge_batch(self, sights: Sequence[Sight], features: Features) -> Batch:
        """A model with a graph gives `edges` [S, N, N], which `edge_bias` gets back."""
        return {}

    def edge_bias(self, depth: int, edges: Tensor) -> Tensor:
        """[S, heads, Q, N], for a layer's attention."""
        raise NotImplementedError

    def fuse(self, batch: Batch, wanted: Tensor) -> Tensor:
        """[S, Q, D]: the final states of the nodes `wanted` [S, Q]."""
        flat = torch.cat([self.text_projection(self.text(batch)), self.visual_projection(self.visual(batch))])
        size = max(1, _PAIRS_AT_ONCE // batch["nodes"].shape[1] ** 2)
        parts = [slice(first, first + size) for first in range(0, len(wanted), size)]
        return torch.cat([self._aggregate(flat, batch, part, wanted[part]) for part in parts])

    def _aggregate(self, flat: Tensor, batch: Batch, part: slice, wanted: Tensor) -> Tensor:
        """Algorithm 1. Nothing reads the last layer's other nodes, so it updates the wanted ones only."""
        states = nn.functional.embedding(batch["nodes"][part], flat)
        padding = torch.where(batch["is_node"][part], 0, -torch.inf)[:, None, None]
        for depth, layer in enumerate(self.layers):
            last, bias = layer is self.layers[-1], padding
            if "edges" in batch:
                edges = batch["edges"][part]
                bias = padding + self.edge_bias(depth, rows_of(edges, wanted) if last else edges)
            states = layer(rows_of(states, wanted) if last else states, states, bias)
        return states

    def choice_scores(self, puzzles: Sequence[Puzzle], features: Features) -> list[Array]:
        score = super().choice_scores
        if any(len(self.reader.read(puzzle.steps).tokens) > 2 * self.config.most_tokens for puzzle in puzzles):
            return [score([puzzle], features)[0] for puzzle in puzzles]  # or all are padded to a guide of many steps
        return score(puzzles, features)

    def initialize(self, examples: Sequence[Example], features: Features) -> None:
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
            for depth, layer in enumerate(self.layers):
                layer.start_from(bert.encoder.layer[depth])  # type: ignore[operator]
        except (AttributeError, IndexError, RuntimeError) as error:
            raise StepsightError(
                f"{name}: its layers are not BERT's in the shape of {self.config.text_encoder}"
            ) from error

    def parameter_groups(self) -> list[dict[str, Any]]:
        pretrained = self._pretrained()
        known = set(pretrained)
        groups: list[dict[str, Any]] = [{"params": [weight for weight in self.parameters() if weight not in known]}]
        return (
            [*groups, {"params": pretrained, "lr": self.config.pretrained_rate}]
            if pretrained[0].requires_grad
            else groups
        )

    def _pretrained(self) -> list[nn.Parameter]:
        parts = (self.text.token, self.text.position, self.text.norm, self.layers)
        return [parameter for part in parts for parameter in part.parameters()]


def _indices(puzzle: Puzzle) -> list[list[int]]:
    contents = puzzle.contents
    return [[contents.index(photo) for photo in sequence] for sequence in puzzle.sequences]
