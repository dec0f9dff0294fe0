"""VisualBERT (Li et al. 2019): TMEG's inputs and layers, with no graph, reasoning module or coherence loss."""

from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar

from torch import Tensor, nn

from stepsight.models.base import ModelOptions
from stepsight.models.choices import by_question, mean_of
from stepsight.models.tmeg.config import PHRASES_ON_A_CPU, TOKENS_ON_A_CPU, FusionConfig
from stepsight.models.tmeg.fusion.model import FusionModel
from stepsight.models.trainable import Batch


class VisualBert(FusionModel):
    presets: ClassVar[Mapping[str, FusionConfig]] = {
        "paper": FusionConfig(),
        "cpu": replace(FusionConfig(**PHRASES_ON_A_CPU), heads=2, feature_dropout=0.0),
        "cpu-1": FusionConfig(**TOKENS_ON_A_CPU),
    }

    def __init__(self, config: FusionConfig, options: ModelOptions | None = None) -> None:
        super().__init__(config, options)
        self.score = nn.Sequential(nn.Linear(self.width, self.width), nn.Tanh(), nn.Linear(self.width, 1))

    def forward(self, batch: Batch) -> Tensor:
        if self.config.nodes == "tokens":
            summary = self.fuse(batch, batch["step_nodes"][:, :1])  # the [CLS] that opens the text
        else:  # new layers have not been pretrained to gather everything in one node
            summary = mean_of(self.fuse(batch, batch["photo_nodes"]), batch["has_photo"])
        return by_question(self.score(summary).flatten(), batch)
