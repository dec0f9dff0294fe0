"""VisualBERT (Li et al. 2019): TMEG's inputs and layers, with no graph, reasoning module or coherence loss."""

from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar

from torch import Tensor, nn

from stepsight.models.base import ModelOptions
from stepsight.models.choices import by_question, mean_of
from stepsight.models.tmeg.config import FUSION_ON_A_CPU, NodesConfig
from stepsight.models.tmeg.fusion.model import FusionModel
from stepsight.models.tmeg.fusion.nodes import Nodes
from stepsight.models.tmeg.fusion.phrase_nodes import PhraseNodes
from stepsight.models.trainable import Batch


class VisualBert(FusionModel):
    """Each preset reads the same nodes as that of `tmeg`."""

    presets: ClassVar[Mapping[str, NodesConfig]] = {
        "paper": NodesConfig(),
        "cpu": replace(NodesConfig(**FUSION_ON_A_CPU), nodes="phrases", heads=2, feature_dropout=0.0),
    }

    def __init__(self, config: NodesConfig, options: ModelOptions | None = None) -> None:
        super().__init__(config, options)
        self.score = nn.Sequential(nn.Linear(self.width, self.width), nn.Tanh(), nn.Linear(self.width, 1))

    def node_encoding(self) -> Nodes:
        if self.config.nodes == "phrases":
            return PhraseNodes(self.config, self.options.runtime, with_places=True)
        return super().node_encoding()

    def forward(self, batch: Batch) -> Tensor:
        if not self.config.width:
            summary = self.fuse(batch, batch["step_nodes"][:, :1])  # the [CLS] that opens the text
        else:  # new layers have not been pretrained to gather everything in one node
            summary = mean_of(self.fuse(batch, batch["photo_nodes"]), batch["has_photo"])
        return by_question(self.score(summary).flatten(), batch)
