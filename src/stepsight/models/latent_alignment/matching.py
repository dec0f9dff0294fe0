"""What the `cpu` preset adds to the cosine of a heading and a step. docs/models/latent-alignment.md says why.

Shapes: B questions, H headings of a question (its choices, or its items), S steps.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from stepsight.align.arrays import NEVER
from stepsight.align.chain import log_marginals
from stepsight.features.encoder import Array, unit
from stepsight.models.choices import mean_of

MATCHES = 5
"""Of a heading to a step: by words, spelling, photos, its usual place, and its likeness to the question's items."""
_WAVES, _RIDGE = 3, 3.0
_COSINE_SPREAD = 0.2  # SigLIP's cosines between words and photos are this much closer together than those of words
_SAME_STEP = -8.0  # a question's items share a step only if the guide has too few
_LEAST_CHANCE = 0.01
_OPENNESS = 0.15  # not learned: most terms of Eq. 1 compare choices at one step, where it cancels


def word_matches(headings: Sequence[Array], steps: Sequence[Array]) -> Array:
    """[H, S] from the vectors of each one's words: how well a heading's words, on average, find their like."""
    cosines = unit(np.concatenate(headings, dtype=np.float32)) @ unit(np.concatenate(steps, dtype=np.float32)).T
    rows, columns = (np.cumsum([0, *map(len, texts[:-1])]) for texts in (headings, steps))
    return np.add.reduceat(np.maximum.reduceat(cosines, columns, 1), rows) / [[len(words)] for words in headings]


def photo_matches(headings: Array, albums: Sequence[Array]) -> Array:
    """[H, S]: how much better a heading fits a step's best photo than the other steps'. 0 for a step with none."""
    matches = np.zeros((len(headings), len(albums)), np.float32)
    if shown := [step for step, photos in enumerate(albums) if len(photos)]:
        best = np.stack([(headings @ albums[step].T).max(1) for step in shown], 1)
        matches[:, shown] = (best - best.mean(1, keepdims=True)) / _COSINE_SPREAD
    return matches


class UsualPlaces(nn.Module):
    """Where in a guide such a heading tends to stand: a ridge regression from its vector to waves over the guide."""

    centre: Tensor
    weights: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("weights", torch.zeros(width, _WAVES))

    def fit(self, headings: Array, progress: Array) -> None:
        centred = headings - headings.mean(0)
        weights = np.linalg.solve(centred.T @ centred + _RIDGE * np.eye(len(self.centre)), centred.T @ _waves(progress))
        self.centre.copy_(torch.from_numpy(headings.mean(0)))
        self.weights.copy_(torch.from_numpy(weights))

    def matches(self, headings: Array, steps: int) -> Array:
        """[H, S]"""
        usual = (headings - self.centre.cpu().numpy()) @ self.weights.cpu().numpy()
        return usual @ _waves((np.arange(steps) + 0.5) / steps).T


def _waves(progress: Array) -> Array:
    return np.cos(np.pi * np.outer(progress, np.arange(1, _WAVES + 1)))


class Matching(nn.Module):
    """A few weights. Those of the matches start at 0, so whatever they add has been learned. Their sign is ignored."""

    def __init__(self) -> None:
        super().__init__()
        self.kinds = nn.Parameter(torch.eye(1 + MATCHES)[0])  # the LSTMs' cosine, and then the matches
        self.usual = nn.Parameter(torch.zeros(1 + MATCHES))
        self.sharpness, self.shift = nn.Parameter(torch.tensor(1.5)), nn.Parameter(torch.tensor(0.0))

    def fits(self, cosines: Tensor, matches: Tensor, is_step: Tensor) -> Tensor:
        """[B, H, S] from `matches` [B, H, S, MATCHES]. A heading that suits every step may have that taken off."""
        kinds = torch.cat([cosines[..., None], matches], -1)
        means = mean_of(kinds.transpose(1, 2).flatten(2), is_step).unflatten(1, (-1, len(self.kinds)))
        # Objective 1 can settle on counting a good match against a step. `abs` would have no slope at the start, 0.
        weights = torch.where(self.kinds < 0, -self.kinds, self.kinds)
        return kinds @ weights - (means @ self.usual)[..., None]

    def open_steps(self, fits: Tensor, is_item: Tensor, is_blank: Tensor, is_step: Tensor) -> Tensor:
        """[B, S]: the log-chance that the blank is at each step, once the other items have theirs, in order."""
        fit = (self.sharpness.exp() * fits).masked_fill(is_blank[..., None], 0)
        fit = fit.masked_fill(~(is_item[..., None] & is_step[:, None]), NEVER)
        absent = torch.where(is_item, NEVER, 0.0)[..., None]  # padding is foreign, and so takes no step
        gaps = F.pad(fit.new_full((len(fit), fit.shape[1] + 1, 1), _SAME_STEP), (0, 1))
        chances = log_marginals(torch.cat([fit, absent], -1), gaps)[..., :-1].exp()
        return (chances[is_blank] + _LEAST_CHANCE).log()

    def forward(self, fits: Tensor, open_steps: Tensor) -> Tensor:
        """From -1 to 1, as the cosines that it stands for."""
        return (fits + _OPENNESS * open_steps[:, None] + self.shift).tanh()
