"""Two of our additions to a sequence's score: the order of its photos' steps, and the edges' weights themselves.

Shapes: S candidate sequences, T steps, A photos in a sequence.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from stepsight.align.arrays import NEVER
from stepsight.align.chain import log_partition
from stepsight.models.trainable import Batch

_SAME_STEP = -3.0  # a question's photos show different steps, but the model may take two for one
_HIDDEN = 24


def in_order(logits: Tensor, has_photo: Tensor) -> Tensor:
    """[S] from `logits` [S, A, T]: the log-chance that steps drawn for the photos, each on its own, ascend."""
    fit = logits.float().log_softmax(-1).clamp(min=NEVER).masked_fill(~has_photo[..., None], NEVER)
    absent = torch.where(has_photo, NEVER, 0.0)[..., None]  # padding is foreign, and so takes no step
    gaps = F.pad(fit.new_full((len(fit), fit.shape[1] + 1, 1), _SAME_STEP), (0, 1))
    return log_partition(torch.cat([fit, absent], -1), gaps)


class EdgeReadout(nn.Module):
    """Attention's softmax keeps which edge is the strongest, and loses how strong it is. This reads that."""

    def __init__(self, across: int, among: int) -> None:
        super().__init__()
        self.across, self.among = _head(across), _head(among + 2)

    def fit(self, batch: Batch) -> Tensor:
        """[S, A, T], to add to the logit that a photo shows a step."""
        return self.across(batch["across"])[..., 0]

    def forward(self, batch: Batch) -> Tensor:
        """[S]: how well the photos go with the guide, and with each other."""
        real, count = batch["has_photo"], batch["has_photo"].shape[1]
        in_guide = self.across(batch["across"])[..., 1].masked_fill(~batch["has_step"][:, None], NEVER).logsumexp(-1)
        ahead = torch.arange(count, device=real.device) - torch.arange(count, device=real.device)[:, None]
        order = torch.stack([ahead.abs() == 1, ahead.sign()], -1).expand(len(real), -1, -1, -1)
        pairs, other = self.among(torch.cat([batch["among"], order], -1)), real[:, None] & (ahead != 0)
        closest = F.pad(pairs[..., 0].masked_fill(~other, NEVER), (0, 1), value=-5.0).logsumexp(-1)
        return ((in_guide + closest + (pairs[..., 1] * other).sum(-1) / 4) * real).sum(1)


def _head(given: int) -> nn.Module:
    last = nn.Linear(_HIDDEN, 2, bias=False)
    nn.init.zeros_(last.weight)
    return nn.Sequential(nn.Linear(given, _HIDDEN), nn.GELU(), last)
