"""Edges with a weight, between the [CLS] nodes of whole steps and pictures. The paper has none.

Its edges are there or not, by a threshold. With few guides to learn from, how strong a match is says more.
Shapes: T steps, P pictures of a question, A of them in one sequence.
"""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from stepsight.features.encoder import Array, unit

_COSINE_SPREAD = 0.02  # of SigLIP 2's cosines between a photo and the steps of its guide
_USUAL_COSINE = 0.08


class Match(IntEnum):
    """The weights between a picture and a step."""

    ANY = 0
    COSINE = 1
    AMONG_STEPS = 2
    """The cosine, less the picture's mean over the steps."""
    AMONG_BOTH = 3
    """Less the step's mean over the sequence's pictures too."""
    DISTINCT = 4
    """Likewise, with what all the steps' vectors share taken out first."""


class Likeness(IntEnum):
    """The weights between two pictures."""

    ANY = 0
    SAME_SHAPE = 1
    SAME_NODE = 2
    VIEW = 3
    """And one more for each further view of a picture."""


def step_matches(photos: Array, steps: Array) -> Array:
    """[2, P, T]: each photo's cosine to each step, and to what sets that step apart. The vectors have length 1."""
    return np.stack([photos @ steps.T, photos @ unit(steps - steps.mean(0)).T / 2]) / _COSINE_SPREAD


def match_weights(matches: Array, sequence: Sequence[int]) -> Array:
    """[A, T, `Match`]"""
    own = matches[:, sequence]
    rows = own - own.mean(2, keepdims=True)
    both = rows - rows.sum(1, keepdims=True) / (len(sequence) + 1)  # few photos say little about a step's mean
    return np.stack([np.ones_like(own[0]), own[0] - _USUAL_COSINE / _COSINE_SPREAD, rows[0], *both], -1)


def photo_likeness(views: Array, aspects: Array) -> Array:
    """[P, P, `Likeness`] from `views` [P, views, width]. A logarithm spreads out the nearly alike."""
    cosines = np.einsum("pvd,qvd->pqv", views, views)
    same_shape = np.abs(np.log(aspects[:, None] / aspects))[..., None] < 0.01
    flags = [np.ones_like(same_shape), same_shape, np.zeros_like(same_shape)]
    return np.concatenate([*flags, -2 * np.log(1.01 - cosines)], -1, dtype=np.float32)


def likeness_weights(likeness: Array, sequence: Sequence[int]) -> Array:
    """[A, A, `Likeness`]"""
    weights, itself = likeness[sequence][:, sequence], np.diag_indices(len(sequence))
    weights[itself] = np.arange(weights.shape[2]) == Likeness.SAME_NODE
    return weights
