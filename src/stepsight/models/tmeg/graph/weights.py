"""Edges with a weight, between the [CLS] nodes of whole steps and photos.

The paper's edges are there or not, by a threshold. With few guides to learn from, how strong a match is says more.
Shapes: T steps, P photos of a question, A of them in one sequence.
"""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from stepsight.features.encoder import Array, unit

_COSINE_SPREAD = 0.02  # of SigLIP 2's cosines between a photo and the steps of its guide
_USUAL_COSINE = 0.08


class Weight(IntEnum):
    """The first of each modal or temporal group is 1 for every such pair of nodes."""

    STEP_AND_PHOTO = 0
    COSINE = 1
    AMONG_STEPS = 2
    """The cosine, less the photo's mean over the steps."""
    AMONG_BOTH = 3
    """Less the step's mean over the sequence's photos too."""
    DISTINCT = 4
    """Likewise, with what all the steps' vectors share taken out first."""
    TWO_PHOTOS = 5
    SAME_SHAPE = 6
    SAME_NODE = 7
    LIKENESS = 8
    """And one more for each further view of a photo."""


MODAL_WEIGHTS = Weight.TWO_PHOTOS
"""Those before it are modal, and the rest temporal."""


def step_matches(photos: Array, steps: Array) -> Array:
    """[2, P, T]: each photo's cosine to each step, and to what sets that step apart. The vectors have length 1."""
    return np.stack([photos @ steps.T, photos @ unit(steps - steps.mean(0)).T / 2]) / _COSINE_SPREAD


def photo_likeness(views: Array, aspects: Array) -> Array:
    """[P, P, 1 + views] from `views` [P, views, width]. A logarithm spreads out the nearly alike."""
    cosines = np.einsum("pvd,qvd->pqv", views, views)
    same_shape = np.abs(np.log(aspects[:, None] / aspects)) < 0.01
    return np.concatenate([same_shape[..., None], -2 * np.log(1.01 - cosines)], -1, dtype=np.float32)


def edge_weights(matches: Array, likeness: Array, sequence: Sequence[int]) -> Array:
    """[T + A, T + A, `Weight`], symmetric: the steps, and then the photos of the sequence."""
    own, steps, photos = matches[:, sequence], matches.shape[2], len(sequence)
    rows = own - own.mean(2, keepdims=True)
    both = rows - rows.sum(1, keepdims=True) / (photos + 1)  # few photos say little about a step's mean
    across = np.stack([np.ones_like(own[0]), own[0] - _USUAL_COSINE / _COSINE_SPREAD, rows[0], *both], -1)
    alike, itself = likeness[sequence][:, sequence], np.eye(photos, dtype=np.float32)
    weights = np.zeros((steps + photos, steps + photos, Weight.LIKENESS + alike.shape[2] - 1), np.float32)
    weights[steps:, :steps, :MODAL_WEIGHTS], weights[:steps, steps:, :MODAL_WEIGHTS] = across, across.swapaxes(0, 1)
    among = weights[steps:, steps:]
    among[..., Weight.TWO_PHOTOS], among[..., Weight.SAME_NODE] = 1 - itself, itself
    alike = alike * (1 - itself[..., None])
    among[..., Weight.SAME_SHAPE], among[..., Weight.LIKENESS :] = alike[..., 0], alike[..., 1:]
    return weights
