"""TMEG, the Temporal-Modal Entity Graph model (Zhang et al. 2022). docs/models/tmeg.md lists the departures.

Shapes: B questions, C choices, S candidate sequences in all, T steps, A photos in a sequence, D the width.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from stepsight import limits
from stepsight.features.store import Features, Need
from stepsight.models.base import ModelOptions
from stepsight.models.choices import by_question
from stepsight.models.puzzle import Puzzle
from stepsight.models.settings import require
from stepsight.models.tmeg.fusion.batches import Sight
from stepsight.models.tmeg.fusion.layers import rows_of
from stepsight.models.tmeg.fusion.model import CPU_SETTINGS, FusionConfig, FusionModel
from stepsight.models.tmeg.graph.edges import EntityGraph, Modal, Temporal, entity_graphs
from stepsight.models.trainable import Batch, Example, padded

_UNKNOWN = -1


@dataclass(frozen=True, kw_only=True)
class TmegConfig(FusionConfig):
    temporal_edges: bool = True
    modal_edges: bool = True
    balance: float = 0.1
    """lambda_b of Eq. 6; 0 takes the coherence loss out."""
    temperature: float = 0.07
    negatives: int = 8
    reasoning_layers: int = 2
    reasoning_width: int = 512
    reasoning_heads: int = 8
    first_bias: float = 0.0
    """Each head starts with this bias for one type of edge."""
    bias_rate: float = 5e-5
    """The learning rate of the edge biases."""

    def __post_init__(self) -> None:
        super().__post_init__()
        sizes = ("negatives", "reasoning_layers", "reasoning_width", "reasoning_heads", "temperature")
        require(self, "above 0", lambda value: value > 0, *sizes)
        require(
            self, "a multiple of reasoning_heads", lambda value: not value % self.reasoning_heads, "reasoning_width"
        )


class Tmeg(FusionModel):
    presets: ClassVar[Mapping[str, TmegConfig]] = {
        "paper": TmegConfig(),
        "cpu": TmegConfig(**CPU_SETTINGS, reasoning_width=64, reasoning_heads=4, first_bias=5.0, bias_rate=0.03),
    }

    def __init__(self, config: TmegConfig, options: ModelOptions | None = None) -> None:
        super().__init__(config, options)
        heads = self.reader.shape["num_attention_heads"]
        self.temporal_bias = _edge_biases(config, len(Temporal), heads)
        self.modal_bias = _edge_biases(config, len(Modal), heads)
        self.reasoning = Reasoning(self.width, config)

    def needs(self, puzzle: Puzzle) -> Iterable[Need]:
        phrases = self.reader.read(puzzle.steps).phrases
        return [*super().needs(puzzle), *((self.detector.phrases, phrase.words) for phrase in phrases)]

    def graphs(self, sight: Sight, features: Features) -> list[EntityGraph]:
        """One for each candidate sequence."""
        phrases = np.array([features.get(self.detector.phrases, p.words)["vector"] for p in sight.text.phrases])
        return entity_graphs(sight.text, phrases, sight.photos, sight.sequences, self.config)

    def edge_batch(self, sights: Sequence[Sight], features: Features) -> Batch:
        """One number stands for both types of a pair of nodes. An ablation makes its type NONE everywhere."""
        temporal, modal = len(Modal) * self.config.temporal_edges, int(self.config.modal_edges)
        graphs = (graph for sight in sights for graph in self.graphs(sight, features))
        return {"edges": padded((graph.temporal * temporal + graph.modal * modal for graph in graphs), np.uint8)[0]}

    def edge_bias(self, depth: int, edges: Tensor) -> Tensor:
        sums = self.temporal_bias[depth, :, None] + self.modal_bias[depth]  # Eq. 2
        return F.embedding(edges.int(), sums.flatten(0, 1)).permute(0, 3, 1, 2)

    def forward(self, batch: Batch) -> Tensor:
        return by_question(self.reasoning(*self._steps_and_photos(batch), batch), batch)

    def _steps_and_photos(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """H^T [S, T, D] and H^V [S, A, D]."""
        fused = self.fuse(batch, torch.cat([batch["step_nodes"], batch["photo_nodes"]], 1))
        steps = batch["step_nodes"].shape[1]
        return fused[:, :steps], fused[:, steps:]

    def training_batch(self, examples: Sequence[Example], features: Features) -> Batch:
        """Adds, each [S, A]: `true_steps`, in the right sequences only, and `subjects`, equal for one step's photos."""
        shown: dict[Any, Any] = {p: (e.puzzle.steps, step) for e in examples for p, step in e.true_steps.items()}
        numbers: dict[object, int] = {}
        true_steps, subjects = [], []
        for example in examples:
            for choice, photos in enumerate(example.puzzle.sequences):
                known: Mapping[Any, int] = example.true_steps if choice == example.answer else {}
                true_steps.append(np.array([known.get(photo, _UNKNOWN) for photo in photos]))
                subjects.append(np.array([numbers.setdefault(shown.get(p, p), len(numbers)) for p in photos]))
        targets = {"true_steps": padded(true_steps, np.int64)[0], "subjects": padded(subjects, np.int64)[0]}
        return super().training_batch(examples, features) | targets

    def loss(self, batch: Batch) -> Tensor:
        steps, photos = self._steps_and_photos(batch)
        scores = by_question(self.reasoning(steps, photos, batch), batch)
        prediction = F.cross_entropy(scores.masked_fill(~batch["is_choice"], -torch.inf), batch["answer"])  # Eq. 5
        return prediction + self.config.balance * coherence_loss(steps, photos, batch, self.config)  # Eq. 6

    def parameter_groups(self) -> list[dict[str, Any]]:
        new, *pretrained = super().parameter_groups()
        biases = [self.temporal_bias, self.modal_bias]
        others = [weight for weight in new["params"] if weight not in set(biases)]
        return [{"params": others}, {"params": biases, "lr": self.config.bias_rate}, *pretrained]


def _edge_biases(config: TmegConfig, types: int, heads: int) -> nn.Parameter:
    """[layers, types, heads]"""
    favoured = torch.arange(types)[:, None] == torch.arange(heads) % types
    return nn.Parameter(config.first_bias * favoured.repeat(config.layers, 1, 1).float())


def coherence_loss(steps: Tensor, photos: Tensor, batch: Batch, config: TmegConfig) -> Tensor:
    """Eq. 4: a step against its own photo and K photos of other steps, drawn from every sequence of the batch.

    One question alone has nine such nodes or more, so accumulating gradients leaves the paper's eight negatives.
    """
    true_steps, real = batch["true_steps"], batch["has_photo"]
    paired = real & (true_steps != _UNKNOWN) & (true_steps < batch["has_step"].sum(1, keepdim=True))
    if not paired.any():
        return steps.new_zeros(())
    anchors = F.normalize(rows_of(steps, true_steps * paired)[paired], dim=-1)
    positive = (anchors * F.normalize(photos[paired], dim=-1)).sum(-1, keepdim=True)
    other = batch["subjects"][paired][:, None] != batch["subjects"][real]
    drawn = (torch.rand(other.shape, device=other.device) + other).topk(min(config.negatives, other.shape[1])).indices
    negative = (anchors @ F.normalize(photos[real], dim=-1).T).masked_fill(~other, -torch.inf).gather(1, drawn)
    return -(torch.cat([positive, negative], 1) / config.temperature).log_softmax(1)[:, 0].mean()


class Reasoning(nn.Module):
    """P(S, a_j): a shallow transformer over [CLS, H^T, SEP, H^V], and a fully connected layer."""

    def __init__(self, given_width: int, config: TmegConfig) -> None:
        super().__init__()
        width = config.reasoning_width
        self.project = nn.Linear(given_width, width)
        self.marks = nn.Parameter(0.02 * torch.randn(2, 1, 1, width))
        self.places = nn.Parameter(0.2 * torch.randn(limits.ITEMS_PER_QUESTION, width))
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(
                width, config.reasoning_heads, 4 * width, config.dropout, "gelu", batch_first=True, norm_first=True
            )
            for _ in range(config.reasoning_layers)
        )
        self.score = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 1))

    def forward(self, steps: Tensor, photos: Tensor, batch: Batch) -> Tensor:
        first, separator = self.marks.expand(-1, len(steps), -1, -1)
        states = torch.cat(
            [first, self.project(steps), separator, self.project(photos) + self.places[: photos.shape[1]]], 1
        )
        mark = batch["has_step"][:, :1]
        padding = ~torch.cat([mark, batch["has_step"], mark, batch["has_photo"]], 1)
        for layer in self.layers:
            states = layer(states, src_key_padding_mask=padding)
        return self.score(states[:, 0]).flatten()
