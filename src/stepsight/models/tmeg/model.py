"""TMEG, the Temporal-Modal Entity Graph model (Zhang et al. 2022). docs/models/tmeg.md lists the departures.

Shapes: B questions, C choices, S candidate sequences in all, N nodes, T steps, A photos in a sequence, D the width.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from stepsight.errors import StepsightError
from stepsight.features.encoder import Array
from stepsight.features.store import Content, Features, Need
from stepsight.models.base import ModelOptions
from stepsight.models.choices import by_question
from stepsight.models.puzzle import Instruction
from stepsight.models.tmeg.config import PHRASES_ON_A_CPU, TOKENS_ON_A_CPU, TmegConfig
from stepsight.models.tmeg.fusion.batches import Sight
from stepsight.models.tmeg.fusion.layers import rows_of
from stepsight.models.tmeg.fusion.model import FusionModel
from stepsight.models.tmeg.fusion.phrase_nodes import VIEWS
from stepsight.models.tmeg.graph.edges import EntityGraph, Modal, Temporal, entity_graphs
from stepsight.models.tmeg.graph.weights import MODAL_WEIGHTS, Weight, edge_weights
from stepsight.models.tmeg.losses import coherence_loss, coherence_targets, step_logits
from stepsight.models.tmeg.reasoning import Reasoning
from stepsight.models.trainable import Batch, Example, TrainableAffinityModel, padded

_PHOTOS_AT_ONCE = 8  # in a graph for `affinity`: it has learned from sequences of four


class Tmeg(FusionModel, TrainableAffinityModel):
    presets: ClassVar[Mapping[str, TmegConfig]] = {
        "paper": TmegConfig(),
        "cpu": TmegConfig(
            **PHRASES_ON_A_CPU,
            contrast="steps",
            ordered_alignment=True,
            balance=0.5,
            temperature=0.1,
            reasoning_width=48,
            reasoning_heads=4,
            first_bias=4.0,
            bias_rate=0.02,
        ),
        "cpu-1": TmegConfig(**TOKENS_ON_A_CPU, reasoning_width=64, reasoning_heads=4, first_bias=5.0, bias_rate=0.03),
    }
    has_graph = True

    def __init__(self, config: TmegConfig, options: ModelOptions | None = None) -> None:
        super().__init__(config, options)
        heads = self.nodes.shape["num_attention_heads"]
        self.temporal_bias = _edge_biases(config, len(Temporal), heads)
        self.modal_bias = _edge_biases(config, len(Modal), heads)
        self.weight_bias = self._weight_biases(heads) if config.nodes == "phrases" else None
        self.reasoning = Reasoning(self.width, config)

    def graphs(self, sight: Sight) -> list[EntityGraph]:
        """One for each candidate sequence."""
        return entity_graphs(sight.text, sight.phrases, sight.photos, sight.sequences, self.config, sight.may_ground)

    def sight_batch(self, sights: Sequence[Sight]) -> Batch:
        """In `edges`, one number stands for both types of a pair of nodes. An ablation makes its type NONE."""
        batch = super().sight_batch(sights)
        temporal, modal = len(Modal) * self.config.temporal_edges, int(self.config.modal_edges)
        graphs = (graph for sight in sights for graph in self.graphs(sight))
        batch["edges"], _ = padded((graph.temporal * temporal + graph.modal * modal for graph in graphs), np.uint8)
        if self.weight_bias is not None:
            weights, _ = padded(edge_weights(s.matches, s.likeness, own) for s in sights for own in s.sequences)  # type: ignore[arg-type]
            weights[..., :MODAL_WEIGHTS] *= self.config.modal_edges
            weights[..., MODAL_WEIGHTS:] *= self.config.temporal_edges
            wholes = zip(
                _wholes(batch).numpy(), torch.cat([batch["has_step"], batch["has_photo"]], 1).numpy(), strict=True
            )
            batch["weights"], batch["weighted_nodes"] = (
                weights,
                padded((own[real] for own, real in wholes), np.int64)[0],
            )
        return batch

    def edge_bias(self, depth: int, batch: Batch, part: slice, rows: Tensor | None) -> Tensor:
        sums, edges = self.temporal_bias[depth, :, None] + self.modal_bias[depth], batch["edges"][part]  # Eq. 2
        bias = F.embedding((edges if rows is None else rows_of(edges, rows)).int(), sums.flatten(0, 1))
        if self.weight_bias is not None:
            ends = F.one_hot(batch["weighted_nodes"][part], edges.shape[1]).to(bias.dtype)[:, None]
            starts = ends.mT if rows is None else rows_of(ends[:, 0].mT, rows)[:, None]
            weighted = (batch["weights"][part] @ self.weight_bias[depth]).permute(0, 3, 1, 2)
            return starts @ weighted @ ends + bias.permute(0, 3, 1, 2)
        return bias.permute(0, 3, 1, 2).contiguous()  # as fused attention kernels require

    def forward(self, batch: Batch) -> Tensor:
        return by_question(self.reasoning(*self._steps_and_photos(batch), batch), batch)

    def _steps_and_photos(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """H^T [S, T, D] and H^V [S, A, D]."""
        fused, steps = self.fuse(batch, _wholes(batch)), batch["step_nodes"].shape[1]
        return fused[:, :steps], fused[:, steps:]

    def training_batch(self, examples: Sequence[Example], features: Features) -> Batch:
        return super().training_batch(examples, features) | coherence_targets(examples)

    def loss(self, batch: Batch) -> Tensor:
        steps, photos = self._steps_and_photos(batch)
        scores = by_question(self.reasoning(steps, photos, batch), batch)
        prediction = F.cross_entropy(scores.masked_fill(~batch["is_choice"], -torch.inf), batch["answer"])  # Eq. 5
        return prediction + self.config.balance * coherence_loss(steps, photos, batch, self.config)  # Eq. 6

    def affinity_needs(self, steps: Sequence[Instruction], items: Sequence[Content]) -> Iterable[Need]:
        return list(self.nodes.needs(tuple(steps), items)) if items else ()

    @torch.no_grad()
    def step_logits(self, steps: Sequence[Instruction], items: Sequence[Content], features: Features) -> Array:
        """What the coherence loss has trained."""
        if any(isinstance(item, str) for item in items):
            raise StepsightError("tmeg matches photos to steps, and no headings")
        rows: dict[Content, Array] = {}
        for group in self.photo_groups(items):
            sight = self.look(tuple(steps), group, [[*range(len(group))]], features)
            batch = self.on_device(self.sight_batch([sight]))
            [logits] = step_logits(*self._steps_and_photos(batch), batch, self.config).float().cpu().numpy()
            rows.update(zip(group, logits, strict=True))
        return np.stack([rows[item] for item in items])

    @staticmethod
    def photo_groups(photos: Sequence[Content]) -> list[list[Content]]:
        """Those that `affinity` puts in one graph. They go by content, so the order given tells nothing."""
        distinct = sorted(set(photos), key=repr)
        count = -(-len(distinct) // _PHOTOS_AT_ONCE)
        return [distinct[first::count] for first in range(count)]

    def parameter_groups(self) -> list[dict[str, Any]]:
        new, *pretrained = super().parameter_groups()
        few = (self.temporal_bias, self.modal_bias, self.weight_bias, self.reasoning.order_weight)
        biases = [bias for bias in few if bias is not None]
        others = [weight for weight in new["params"] if weight not in set(biases)]
        undamped = {"weight_decay": 0.0} if self.weight_bias is not None else {}
        return [{"params": others}, {"params": biases, "lr": self.config.bias_rate, **undamped}, *pretrained]

    @torch.no_grad()
    def _weight_biases(self, heads: int) -> nn.Parameter:
        """[layers, weights, heads]. Of four heads, two start on a photo's steps, one on its fellows, one on types."""
        first, role = self.config.first_bias, torch.arange(heads) % 4
        bias = torch.zeros(self.config.layers, Weight.LIKENESS + VIEWS, heads)
        bias[:, Weight.STEP_AND_PHOTO, role < 2] = first
        bias[:, Weight.AMONG_BOTH, role < 2] = bias[:, Weight.DISTINCT, role < 2] = first / 6
        bias[:, Weight.TWO_PHOTOS, role == 2], bias[:, Weight.SAME_NODE, role == 2] = first, 1.75 * first
        bias[:, Weight.LIKENESS :, role == 2] = first / 8
        for typed in (self.temporal_bias, self.modal_bias):
            typed.zero_()[:, 1:, role == 3] = first / 2
        return nn.Parameter(bias)


def _wholes(batch: Batch) -> Tensor:
    """[S, T + A]: the [CLS] nodes."""
    return torch.cat([batch["step_nodes"], batch["photo_nodes"]], 1)


def _edge_biases(config: TmegConfig, types: int, heads: int) -> nn.Parameter:
    """[layers, types, heads]"""
    favoured = torch.arange(types)[:, None] == torch.arange(heads) % types
    return nn.Parameter(config.first_bias * favoured.repeat(config.layers, 1, 1).float())
