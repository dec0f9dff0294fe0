"""Makes photo vectors easy to learn from and to compare, by what is common among the training photos."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from stepsight.features.encoder import Array, Encoder, unit
from stepsight.features.store import Content, Features
from stepsight.models.trainable import Example

T = TypeVar("T")

_MOST_SAMPLES = 4096
_STRENGTH = 0.35  # 0.5 would give every component the same variance, the noisy last ones too
_FLOOR = 1e-4  # of the largest variance: a few photos span only a few components


class Whitening(nn.Module):
    """Centres an encoder's `vector`, evens out its main components, and gives the result length 1."""

    mean: Tensor
    basis: Tensor

    def __init__(self, given_width: int, width: int) -> None:
        super().__init__()
        self.width = min(width, given_width)
        self.register_buffer("mean", torch.zeros(given_width))
        self.register_buffer("basis", torch.eye(given_width, self.width))

    def fit(self, examples: Sequence[Example], encoder: Encoder[Any], features: Features) -> None:
        self.fit_to(np.stack([features.get(encoder, photo)["vector"] for photo in training_photos(examples)]))

    def fit_to(self, vectors: Array) -> None:
        self.mean.copy_(torch.from_numpy(vectors.mean(0)))
        self.basis.copy_(torch.from_numpy(principal_axes(vectors - vectors.mean(0), self.width)))

    def of(self, vectors: Array) -> Array:
        return unit((vectors - self.mean.cpu().numpy()) @ self.basis.cpu().numpy())


def principal_axes(centred: Array, count: int) -> Array:
    """[width, count], each scaled down by how much the vectors vary along it."""
    variances, components = np.linalg.eigh(centred.T @ centred)
    relative = variances[-count:] / max(variances[-1], 1e-12)
    return components[:, -count:] / relative.clip(_FLOOR) ** _STRENGTH


def training_photos(examples: Sequence[Example]) -> Sequence[Content]:
    return evenly(list(dict.fromkeys(photo for example in examples for photo in example.puzzle.contents)))


def evenly(things: Sequence[T]) -> Sequence[T]:
    """Enough of them to fit to."""
    return things[:: -(-len(things) // _MOST_SAMPLES)]
