"""TMEG, the Temporal-Modal Entity Graph model, as its paper has it (Zhang et al. 2022).

Sections 3.2 and 3.4.1, the nodes, and Algorithm 1 are in `FusionModel`, which VisualBERT shares. The rest follows here
in the paper's order. docs/models/tmeg.md lists our readings where the paper is silent.

Shapes: S candidate sequences in all, N nodes, Q of them attending, T steps, A photos in a sequence, D the width.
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
from stepsight.models.tmeg.config import ORIGINAL_ON_A_CPU, OriginalConfig
from stepsight.models.tmeg.fusion.batches import QuestionNodes, whole_nodes
from stepsight.models.tmeg.fusion.layers import rows_of
from stepsight.models.tmeg.fusion.model import FusionModel
from stepsight.models.tmeg.graph.edges import Modal, Temporal, entity_graph
from stepsight.models.tmeg.losses import coherence_loss, coherence_targets
from stepsight.models.tmeg.reasoning import Reasoning
from stepsight.models.trainable import Batch, Example, TrainableAffinityModel, padded

_PHOTOS_AT_ONCE = 8  # in a graph for `affinity`: it has learned from sequences of four


class TmegOriginal(FusionModel, TrainableAffinityModel):
    presets: ClassVar[Mapping[str, OriginalConfig]] = {
        "paper": OriginalConfig(),
        "cpu": OriginalConfig(**ORIGINAL_ON_A_CPU),
    }
    has_graph = True

    def __init__(self, config: OriginalConfig, options: ModelOptions | None = None) -> None:
        super().__init__(config, options)
        temporal, modal = _first_biases(config, self.nodes.shape["num_attention_heads"])
        self.temporal_bias, self.modal_bias = nn.Parameter(temporal), nn.Parameter(modal)
        self.reasoning = Reasoning(self.width, config)

    # Section 3.3: the graph

    def node_batch(self, questions: Sequence[QuestionNodes]) -> Batch:
        edges = [own for question in questions for own in self.edges(question)]
        return super().node_batch(questions) | {"edges": padded(edges, np.uint8)[0]}

    def edges(self, question: QuestionNodes) -> list[Array]:
        """[N, N] for each candidate sequence: phi_t and phi_m as one number. An ablation makes its types NONE."""
        config = self.config
        graph = entity_graph(question.text, question.photos, question.named, config)
        temporal = graph.temporal * (config.temporal_edges and config.entity_edges)
        modal = graph.modal * config.modal_edges * (config.entity_edges | (graph.modal == Modal.INTRA))
        both = temporal * len(Modal) + modal
        return [both[nodes][:, nodes] for nodes in map(graph.nodes_of, question.sequences)]

    # Sections 3.4.2 and 3.4.3: edge encoding and fusion

    def edge_bias(self, depth: int, batch: Batch, part: slice, rows: Tensor | None) -> Tensor:
        sums, edges = self.temporal_bias[depth, :, None] + self.modal_bias[depth], batch["edges"][part]  # Eq. 2
        edges = edges if rows is None else rows_of(edges, rows)
        table = sums.flatten(0, 1).T.expand(len(edges), -1, -1)
        types = edges.long().flatten(1)[:, None].expand(-1, table.shape[1], -1)
        return table.gather(2, types).unflatten(2, edges.shape[1:])  # its gradient is far quicker than an embedding's

    def steps_and_photos(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """H^T [S, T, D] and H^V [S, A, D]."""
        fused, steps = self.fuse(batch, whole_nodes(batch)), batch["step_nodes"].shape[1]
        return fused[:, :steps], fused[:, steps:]

    # Section 3.4.4: reasoning and the losses

    def forward(self, batch: Batch) -> Tensor:
        return by_question(self.sequence_scores(*self.steps_and_photos(batch), batch), batch)

    def sequence_scores(self, steps: Tensor, photos: Tensor, batch: Batch) -> Tensor:
        """[S]: P(S, a_j)."""
        return self.reasoning(steps, photos, batch)

    def coherence(self, steps: Tensor, photos: Tensor, batch: Batch) -> Tensor:
        return coherence_loss(steps, photos, batch, self.config)  # Eq. 4

    def training_batch(self, examples: Sequence[Example], features: Features) -> Batch:
        return super().training_batch(examples, features) | coherence_targets(examples)

    def loss(self, batch: Batch) -> Tensor:
        steps, photos = self.steps_and_photos(batch)
        scores = by_question(self.sequence_scores(steps, photos, batch), batch)
        prediction = F.cross_entropy(scores.masked_fill(~batch["is_choice"], -torch.inf), batch["answer"])  # Eq. 5
        return prediction + self.config.balance * self.coherence(steps, photos, batch)  # Eq. 6

    def edge_parameters(self) -> list[nn.Parameter]:
        return [self.temporal_bias, self.modal_bias]

    def parameter_groups(self) -> list[dict[str, Any]]:
        (new, *pretrained), biases = super().parameter_groups(), self.edge_parameters()
        others = [weight for weight in new["params"] if weight not in set(biases)]
        undamped = {"weight_decay": 0.0} if self.config.width else {}
        return [{"params": others}, {"params": biases, "lr": self.config.bias_rate, **undamped}, *pretrained]

    # Beyond the paper's tasks: `place` and `check` use the cosines that Eq. 4 has trained

    def fit(self, steps: Tensor, photos: Tensor, batch: Batch) -> Tensor:
        """[S, A, T]: the logit that a photo shows a step."""
        cosines = F.normalize(photos, dim=-1) @ F.normalize(steps, dim=-1).mT
        return (cosines / self.config.temperature).masked_fill(~batch["has_step"][:, None], -torch.inf)

    def affinity_needs(self, steps: Sequence[Instruction], items: Sequence[Content]) -> Iterable[Need]:
        return list(self.nodes.needs(tuple(steps), items)) if items else ()

    @torch.no_grad()
    def step_logits(self, steps: Sequence[Instruction], items: Sequence[Content], features: Features) -> Array:
        if any(isinstance(item, str) for item in items):
            raise StepsightError("tmeg matches photos to steps, and no headings")
        rows: dict[Content, Array] = {}
        for group in self.photo_groups(items):
            batch = self.on_device(self.node_batch([self.read(tuple(steps), group, [[*range(len(group))]], features)]))
            [logits] = self.fit(*self.steps_and_photos(batch), batch).float().cpu().numpy()
            rows.update(zip(group, logits, strict=True))
        return np.stack([rows[item] for item in items])

    @staticmethod
    def photo_groups(photos: Sequence[Content]) -> list[list[Content]]:
        """Those that `affinity` puts in one graph. They go by content, so the order given tells nothing."""
        distinct = sorted(set(photos), key=repr)
        count = -(-len(distinct) // _PHOTOS_AT_ONCE)
        return [distinct[first::count] for first in range(count)]


def _first_biases(config: OriginalConfig, heads: int) -> tuple[Tensor, Tensor]:
    """Each [layers, types, heads]. The heads start on a type each, but for the last layer's, which gather in [CLS]."""
    temporal, modal = (torch.zeros(config.layers, len(types), heads) for types in (Temporal, Modal))
    role = torch.arange(heads) % 4
    modal[:-1, Modal.INTER_NODE, role % 2 == 0] = config.first_bias
    temporal[:-1, Temporal.OBJECT_NODE, role == 1] = temporal[:-1, Temporal.TEXT_NODE, role == 1] = config.first_bias
    modal[:-1, Modal.INTRA, role == 3] = modal[-1, Modal.INTRA] = config.first_bias
    return temporal, modal
