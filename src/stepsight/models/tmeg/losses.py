"""The contrastive coherence loss (TMEG, Eq. 4) and its targets.

Shapes: S candidate sequences, T steps, A photos in a sequence, D the width.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from stepsight.models.tmeg.config import OriginalConfig
from stepsight.models.tmeg.fusion.layers import rows_of
from stepsight.models.trainable import Batch, Example, padded

UNKNOWN = -1


def coherence_targets(examples: Sequence[Example]) -> Batch:
    """Each [S, A]: `true_steps`, in the right sequences only, and `subjects`, equal for one step's photos."""
    shown: dict[Any, Any] = {p: (e.puzzle.steps, step) for e in examples for p, step in e.true_steps.items()}
    numbers: dict[object, int] = {}
    true_steps, subjects = [], []
    for example in examples:
        for choice, photos in enumerate(example.puzzle.sequences):
            known: Mapping[Any, int] = example.true_steps if choice == example.answer else {}
            true_steps.append(np.array([known.get(photo, UNKNOWN) for photo in photos]))
            subjects.append(np.array([numbers.setdefault(shown.get(p, p), len(numbers)) for p in photos]))
    return {"true_steps": padded(true_steps, np.int64)[0], "subjects": padded(subjects, np.int64)[0]}


def coherence_loss(steps: Tensor, photos: Tensor, batch: Batch, config: OriginalConfig) -> Tensor:
    """Eq. 4: a step against its own photo and K photos of other steps, drawn from every sequence of the batch.

    One question alone has nine such nodes or more, so accumulating gradients leaves the paper's eight negatives.
    """
    true_steps, real, paired = batch["true_steps"], batch["has_photo"], _paired(batch)
    if not paired.any():
        return steps.new_zeros(())
    anchors = F.normalize(rows_of(steps, true_steps * paired)[paired], dim=-1)
    positive = (anchors * F.normalize(photos[paired], dim=-1)).sum(-1, keepdim=True)
    other = batch["subjects"][paired][:, None] != batch["subjects"][real]
    drawn = (torch.rand(other.shape, device=other.device) + other).topk(min(config.negatives, other.shape[1])).indices
    negative = (anchors @ F.normalize(photos[real], dim=-1).T).masked_fill(~other, -torch.inf).gather(1, drawn)
    return -(torch.cat([positive, negative], 1) / config.temperature).log_softmax(1)[:, 0].mean()


def step_contrast_loss(logits: Tensor, batch: Batch) -> Tensor:
    """Ours: a photo against all the steps of its guide, by `logits` [S, A, T]."""
    paired = _paired(batch)
    return F.cross_entropy(logits[paired], batch["true_steps"][paired]) if paired.any() else logits.new_zeros(())


def _paired(batch: Batch) -> Tensor:
    """[S, A]: the photos whose step is known."""
    true_steps = batch["true_steps"]
    return batch["has_photo"] & (true_steps != UNKNOWN) & (true_steps < batch["has_step"].sum(1, keepdim=True))
