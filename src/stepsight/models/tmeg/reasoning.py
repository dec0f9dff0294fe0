"""Graph-based reasoning (TMEG, section 3.4.4).

Shapes: S candidate sequences, T steps, A photos in a sequence.
"""

import torch
from torch import Tensor, nn

from stepsight import limits
from stepsight.models.tmeg.config import OriginalConfig
from stepsight.models.trainable import Batch


class Reasoning(nn.Module):
    """P(S, a_j): a shallow transformer over [CLS, H^T, SEP, H^V], and a fully connected layer."""

    def __init__(self, given_width: int, config: OriginalConfig) -> None:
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
