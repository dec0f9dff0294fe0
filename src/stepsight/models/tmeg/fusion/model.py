"""The base of TMEG and VisualBERT: from a question to the fused states of its [CLS] nodes.

Shapes: B questions, C choices, S candidate sequences in all, N nodes, Q of them wanted, D the width.
"""

import logging
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from stepsight.features.encoder import Array
from stepsight.features.store import Content, Features, Need
from stepsight.models.base import ModelOptions
from stepsight.models.puzzle import Instruction, Puzzle
from stepsight.models.tmeg.config import FusionConfig
from stepsight.models.tmeg.fusion.batches import QuestionNodes, node_batch
from stepsight.models.tmeg.fusion.layers import FusionLayer, rows_of
from stepsight.models.tmeg.fusion.nodes import Nodes
from stepsight.models.tmeg.fusion.token_nodes import TokenNodes
from stepsight.models.trainable import Batch, Example, TrainableModel
from stepsight.question import VISUAL_TASKS

log = logging.getLogger(__name__)

_PAIRS_AT_ONCE = 4_000_000  # of nodes, in one pass through the layers
_USUAL_STEPS = 60


class FusionModel(TrainableModel):
    tasks = VISUAL_TASKS
    has_graph: ClassVar[bool] = False

    def __init__(self, config: FusionConfig, options: ModelOptions | None = None) -> None:
        super().__init__(config, options)
        self.nodes = self.node_encoding()
        self.width = self.nodes.shape["hidden_size"]
        self.layers = nn.ModuleList(FusionLayer(self.nodes.shape, config.dropout) for _ in range(config.layers))
        for parameter in self.nodes.pretrained(self.layers):
            parameter.requires_grad_(config.pretrained_rate > 0)
        self._warn_once = cache(log.warning)

    def node_encoding(self) -> Nodes:
        return TokenNodes(self.config, self.options.runtime, grounded=self.has_graph)

    def needs(self, puzzle: Puzzle) -> Iterable[Need]:
        return list(self.nodes.needs(puzzle.steps, puzzle.contents))

    def read(
        self, steps: tuple[Instruction, ...], photos: Sequence[Content], sequences: list[list[int]], features: Features
    ) -> QuestionNodes:
        question = self.nodes.read(steps, photos, sequences, features)
        if self.config.objects_per_photo and not all(question.photos):
            self._warn_once("the detector finds no object in some photos: each of those is read as a whole only")
        return question

    def collate(self, puzzles: Sequence[Puzzle], features: Features) -> Batch:
        return self.node_batch([self.read(p.steps, p.contents, _indices(p), features) for p in puzzles])

    def node_batch(self, questions: Sequence[QuestionNodes]) -> Batch:
        """A model with a graph adds its edges, which `edge_bias` gets back."""
        self.nodes.reader.report()
        return node_batch(questions)

    def edge_bias(self, depth: int, batch: Batch, part: slice, rows: Tensor | None) -> Tensor | float:
        """[S, heads, Q, N], for a layer's attention from the nodes `rows`, or from all."""
        return 0.0

    def fuse(self, batch: Batch, wanted: Tensor) -> Tensor:
        """[S, Q, D]: the final states of the nodes `wanted` [S, Q]."""
        flat, size = self.nodes(batch), max(1, _PAIRS_AT_ONCE // batch["nodes"].shape[1] ** 2)
        parts = [slice(first, first + size) for first in range(0, len(wanted), size)]
        return torch.cat([self._aggregate(flat, batch, part, wanted[part]) for part in parts])

    def _aggregate(self, flat: Tensor, batch: Batch, part: slice, wanted: Tensor) -> Tensor:
        """Algorithm 1. Nothing reads the last layer's other nodes, so it updates the wanted ones only."""
        states = nn.functional.embedding(batch["nodes"][part], flat)
        for depth, layer in enumerate(self.layers):
            rows = wanted if layer is self.layers[-1] else None
            bias = _padding(batch, part) + self.edge_bias(depth, batch, part, rows)
            states = layer(states if rows is None else rows_of(states, rows), states, bias)
        return states

    def attention(self, batch: Batch) -> Iterator[Tensor]:
        """[S, heads, N, N] for each layer."""
        states, everything = self.nodes(batch)[batch["nodes"]], slice(None)
        for depth, layer in enumerate(self.layers):
            bias = _padding(batch, everything) + self.edge_bias(depth, batch, everything, None)
            yield layer.attention(states, states, bias)  # type: ignore[operator]
            states = layer(states, states, bias)

    def choice_scores(self, puzzles: Sequence[Puzzle], features: Features) -> list[Array]:
        score = super().choice_scores
        if any(len(puzzle.steps) > _USUAL_STEPS for puzzle in puzzles):
            return [score([puzzle], features)[0] for puzzle in puzzles]  # or all are padded to a guide of many steps
        return score(puzzles, features)

    def initialize(self, examples: Sequence[Example], features: Features) -> None:
        self.nodes.initialize(examples, features, list(self.layers))

    def parameter_groups(self) -> list[dict[str, Any]]:
        pretrained = self.nodes.pretrained(self.layers)
        known = set(pretrained)
        groups: list[dict[str, Any]] = [{"params": [weight for weight in self.parameters() if weight not in known]}]
        if pretrained and self.config.pretrained_rate:
            groups.append({"params": pretrained, "lr": self.config.pretrained_rate})
        return groups


def _padding(batch: Batch, part: slice) -> Tensor:
    return torch.where(batch["is_node"][part], 0, -torch.inf)[:, None, None]


def _indices(puzzle: Puzzle) -> list[list[int]]:
    contents = puzzle.contents
    return [[contents.index(photo) for photo in sequence] for sequence in puzzle.sequences]
