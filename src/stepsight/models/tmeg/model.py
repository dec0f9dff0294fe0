"""`tmeg`: the paper's model with our additions, which `config.ADDITIONS` names. Each overrides one part of it.

Shapes: S candidate sequences in all, N nodes, T steps, P photos of a question, A of them in a sequence.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from stepsight.features.encoder import Array
from stepsight.features.store import Content, Features
from stepsight.models.base import ModelOptions
from stepsight.models.guide_reader import texts_of
from stepsight.models.puzzle import Instruction
from stepsight.models.tmeg import learned_grounding
from stepsight.models.tmeg.config import ADDITIONS, ORIGINAL_ON_A_CPU, TmegConfig
from stepsight.models.tmeg.fusion.batches import QuestionNodes, whole_nodes
from stepsight.models.tmeg.fusion.layers import rows_of
from stepsight.models.tmeg.fusion.nodes import Nodes
from stepsight.models.tmeg.fusion.phrase_nodes import PhraseNodes
from stepsight.models.tmeg.graph.entity_weights import Grounded, Recurring, grounded_weights, recurring_weights
from stepsight.models.tmeg.graph.weights import (
    Likeness,
    Match,
    likeness_weights,
    match_weights,
    photo_likeness,
    step_matches,
)
from stepsight.models.tmeg.learned_grounding import LearnedGrounding
from stepsight.models.tmeg.losses import step_contrast_loss
from stepsight.models.tmeg.original import TmegOriginal
from stepsight.models.tmeg.readout import EdgeReadout, in_order
from stepsight.models.trainable import Batch, padded


@dataclass(frozen=True, eq=False)
class WeightedNodes(QuestionNodes):
    across: list[Array]
    """For each sequence [A, T, weights]: `Match`, then `Grounded`, and then those of `LearnedGrounding`."""
    among: list[Array]
    """For each sequence [A, A, weights]: `Likeness`, and then `Recurring`."""


class Tmeg(TmegOriginal):
    presets: ClassVar[Mapping[str, TmegConfig]] = {
        "paper": TmegConfig(),
        "cpu": TmegConfig(**ORIGINAL_ON_A_CPU, **{key: on for own in ADDITIONS.values() for key, on in own.items()}),
    }

    def __init__(self, config: TmegConfig, options: ModelOptions | None = None) -> None:
        super().__init__(config, options)
        self._across = len(Match) + len(Grounded) * config.entity_weights
        self.grounding = LearnedGrounding() if config.learned_grounding else None
        self._across += learned_grounding.WEIGHTS * config.learned_grounding
        self.weight_bias = self._first_weight_bias(self.nodes) if isinstance(self.nodes, PhraseNodes) else None
        self.order_weight = nn.Parameter(torch.zeros(())) if config.ordered_alignment else None
        self.readout = None
        if config.edge_readout and self.weight_bias is not None:
            self.readout = EdgeReadout(self._across, self.weight_bias.shape[1] - self._across)

    def edge_parameters(self) -> list[nn.Parameter]:
        added = (self.weight_bias, self.order_weight, *(self.readout.parameters() if self.readout else ()))
        return [*super().edge_parameters(), *(parameter for parameter in added if parameter is not None)]

    # Phrase nodes

    def node_encoding(self) -> Nodes:
        if self.config.nodes == "phrases":
            return PhraseNodes(self.config, self.options.runtime, with_places=False)
        return super().node_encoding()

    # SigLIP edges, entity weights and learned grounding

    def read(
        self, steps: tuple[Instruction, ...], photos: Sequence[Content], sequences: list[list[int]], features: Features
    ) -> QuestionNodes:
        question, config = super().read(steps, photos, sequences, features), self.config
        if not isinstance(self.nodes, PhraseNodes):
            return question
        seen = [self.nodes.appearance(photo, features) for photo in photos]
        matches = step_matches(np.stack([own.vector for own in seen]), self.nodes.step_vectors(steps, features))
        likeness = photo_likeness(np.stack([own.views for own in seen]), np.array([own.aspect for own in seen]))
        across = [match_weights(matches, own) * config.match_edges for own in sequences]
        among = [likeness_weights(likeness, own) * config.likeness_edges for own in sequences]
        if config.entity_weights:
            texts, screens = texts_of(steps), question.screens
            grounded = grounded_weights(texts, screens) * (config.entity_edges and config.modal_edges)
            recurring = recurring_weights(texts, screens) * (config.entity_edges and config.temporal_edges)
            across = [np.dstack([weights, grounded[own]]) for weights, own in zip(across, sequences, strict=True)]
            among = [
                np.dstack([weights, recurring[own][:, own]]) for weights, own in zip(among, sequences, strict=True)
            ]
        if self.grounding:
            learned = self.grounding.weights([screen.read if screen else () for screen in question.screens], steps)
            learned *= config.entity_edges and config.modal_edges
            across = [np.dstack([weights, learned[own]]) for weights, own in zip(across, sequences, strict=True)]
        if config.grounding_steps:
            unlikely = np.argsort(np.argsort(-matches[1], kind="stable")) >= config.grounding_steps
            for objects, named, ruled_out in zip(question.photos, question.named, unlikely, strict=True):
                named[ruled_out[[step for step, _ in question.text.mentions]] & bool(objects.detections)] = 0
        return WeightedNodes(**vars(question), across=across, among=among)

    def node_batch(self, questions: Sequence[QuestionNodes]) -> Batch:
        batch = super().node_batch(questions)
        if weighted := [question for question in questions if isinstance(question, WeightedNodes)]:
            batch["across"], _ = padded(own for question in weighted for own in question.across)
            batch["among"], _ = padded(own for question in weighted for own in question.among)
        return batch

    def edge_bias(self, depth: int, batch: Batch, part: slice, rows: Tensor | None) -> Tensor:
        bias = super().edge_bias(depth, batch, part, rows)
        if self.weight_bias is None:
            return bias
        across = (batch["across"][part] @ self.weight_bias[depth, : self._across]).permute(0, 3, 1, 2)
        among = (batch["among"][part] @ self.weight_bias[depth, self._across :]).permute(0, 3, 1, 2)
        wholes = torch.cat([F.pad(across.mT, (across.shape[3], 0)), torch.cat([across, among], 3)], 2)
        ends = F.one_hot(whole_nodes(batch)[part], bias.shape[3]).to(wholes.dtype)
        starts = ends.mT if rows is None else rows_of(ends.mT, rows)
        return starts[:, None] @ wholes @ ends[:, None] + bias

    @torch.no_grad()
    def _first_weight_bias(self, nodes: PhraseNodes) -> nn.Parameter:
        """[layers, weights, heads]. Where a head starts on a photo's steps or its fellows, its [CLS] does too."""
        config, role = self.config, torch.arange(self.config.heads) % 4
        first, to_steps, to_photos = config.first_bias, role % 2 == 0, role == 1
        across = torch.zeros(self._across, config.heads)
        among = torch.zeros(Likeness.VIEW + len(nodes.views) + len(Recurring) * config.entity_weights, config.heads)
        across[Match.ANY, to_steps] = first * 2 / 3
        across[Match.AMONG_BOTH, to_steps] = across[Match.DISTINCT, to_steps] = first / 9
        if config.entity_weights:
            across[len(Match) + Grounded.AMONG_STEPS, to_steps] = first / 3
        if config.learned_grounding:
            across[-learned_grounding.WEIGHTS, to_steps] = first / 6
        among[Likeness.ANY, to_photos], among[Likeness.SAME_NODE, to_photos] = first * 2 / 3, first * 7 / 6
        among[Likeness.VIEW :, to_photos] = first / 12
        return nn.Parameter(torch.cat([across, among]).repeat(config.layers, 1, 1))

    # Contrast with steps

    def coherence(self, steps: Tensor, photos: Tensor, batch: Batch) -> Tensor:
        if self.config.contrast == "steps":
            return step_contrast_loss(self.fit(steps, photos, batch), batch)
        return super().coherence(steps, photos, batch)

    # Ordered alignment and edge readout

    def fit(self, steps: Tensor, photos: Tensor, batch: Batch) -> Tensor:
        return super().fit(steps, photos, batch) + (self.readout.fit(batch) if self.readout else 0)

    def sequence_scores(self, steps: Tensor, photos: Tensor, batch: Batch) -> Tensor:
        scores = super().sequence_scores(steps, photos, batch)
        if self.order_weight is not None:
            scores = scores + self.order_weight * in_order(self.fit(steps, photos, batch), batch["has_photo"])
        return scores + (self.readout(batch) if self.readout else 0)
