"""Graph-based reasoning (TMEG, section 3.4.4).

Shapes: S candidate sequences, T steps, A photos in a sequence.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from stepsight import limits
from stepsight.align.arrays import NEVER
from stepsight.align.chain import log_partition
from stepsight.models.tmeg.config import TmegConfig
from stepsight.models.tmeg.losses import step_logits
from stepsight.models.trainable import Batch

_SAME_STEP = -3.0  # a question's photos show different steps, but the model may take two for one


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
        self.config, self.order_weight = config, nn.Parameter(torch.zeros(())) if config.ordered_alignment else None

    def forward(self, steps: Tensor, photos: Tensor, batch: Batch) -> Tensor:
        first, separator = self.marks.expand(-1, len(steps), -1, -1)
        states = torch.cat(
            [first, self.project(steps), separator, self.project(photos) + self.places[: photos.shape[1]]], 1
        )
        mark = batch["has_step"][:, :1]
        padding = ~torch.cat([mark, batch["has_step"], mark, batch["has_photo"]], 1)
        for layer in self.layers:
            states = layer(states, src_key_padding_mask=padding)
        scores = self.score(states[:, 0]).flatten()
        if self.order_weight is None:
            return scores
        return scores + self.order_weight * in_order(step_logits(steps, photos, batch, self.config), batch["has_photo"])


def in_order(logits: Tensor, has_photo: Tensor) -> Tensor:
    """[S] from `logits` [S, A, T]: the log-chance that steps drawn for the photos, each on its own, ascend."""
    fit = logits.float().log_softmax(-1).clamp(min=NEVER).masked_fill(~has_photo[..., None], NEVER)
    absent = torch.where(has_photo, NEVER, 0.0)[..., None]  # padding is foreign, and so takes no step
    gaps = F.pad(fit.new_full((len(fit), fit.shape[1] + 1, 1), _SAME_STEP), (0, 1))
    return log_partition(torch.cat([fit, absent], -1), gaps)
