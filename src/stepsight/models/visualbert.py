"""VisualBERT (Li et al. 2019): TMEG's inputs and layers, with no graph, reasoning module or coherence loss."""

from collections.abc import Mapping
from typing import ClassVar

from torch import Tensor, nn

from stepsight.models.base import ModelOptions
from stepsight.models.choices import by_question
from stepsight.models.tmeg.fusion.model import CPU_SETTINGS, FusionConfig, FusionModel
from stepsight.models.trainable import Batch


class VisualBert(FusionModel):
    presets: ClassVar[Mapping[str, FusionConfig]] = {"paper": FusionConfig(), "cpu": FusionConfig(**CPU_SETTINGS)}

    def __init__(self, config: FusionConfig, options: ModelOptions | None = None) -> None:
        super().__init__(config, options)
        self.score = nn.Sequential(nn.Linear(self.width, self.width), nn.Tanh(), nn.Linear(self.width, 1))

    def forward(self, batch: Batch) -> Tensor:
        first = self.fuse(batch, batch["step_nodes"][:, :1])  # the [CLS] that opens the text
        return by_question(self.score(first).flatten(), batch)
