"""Steps and photos in one small space: SigLIP 2's vectors, through one projection for both."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from stepsight.features.encoder import Array, Runtime, unit
from stepsight.features.siglip import PhotoEncoder, TextEncoder
from stepsight.features.store import Content, Features, Need
from stepsight.models.puzzle import Instruction
from stepsight.models.trainable import Example, vector_width
from stepsight.models.whitening import evenly, principal_axes, training_photos


class SharedSpace(nn.Module):
    """Each modality has its own centre, since SigLIP keeps all texts apart from all photos. The axes are shared."""

    centres: Tensor
    basis: Tensor

    def __init__(self, encoder: str, runtime: Runtime, width: int) -> None:
        super().__init__()
        self.photos, self.texts = PhotoEncoder(encoder, runtime), TextEncoder(encoder, runtime)
        self.given_width = vector_width(self.photos)
        self.width = min(width, self.given_width)
        self.register_buffer("centres", torch.zeros(2, self.given_width))
        self.register_buffer("basis", torch.eye(self.given_width, self.width))

    def needs(self, steps: Sequence[Instruction], photos: Sequence[Content]) -> Iterator[Need]:
        yield from ((self.texts, step.words) for step in steps)
        yield from ((self.photos, photo) for photo in photos)

    def fit(self, examples: Sequence[Example], features: Features) -> None:
        steps = evenly(list(dict.fromkeys(step for example in examples for step in example.puzzle.steps)))
        both = self.step_vectors(steps, features), self.photo_vectors(training_photos(examples), features)
        centred = np.concatenate([unit(own - own.mean(0)) for own in both])
        self.centres.copy_(torch.from_numpy(np.stack([own.mean(0) for own in both])))
        self.basis.copy_(torch.from_numpy(principal_axes(centred, self.width)))

    def step_vectors(self, steps: Sequence[Instruction], features: Features) -> Array:
        """The encoder's own. A step's is the mean of all its windows, so no word is left out."""
        return unit(np.stack([features.get(self.texts, step.words)["vectors"].mean(0) for step in steps]))

    def photo_vectors(self, photos: Sequence[Content], features: Features) -> Array:
        return np.stack([features.get(self.photos, photo)["vector"] for photo in photos])

    def of_steps(self, vectors: Array) -> Array:
        return self._projected(vectors, 0)

    def of_photos(self, vectors: Array) -> Array:
        return self._projected(vectors, 1)

    def _projected(self, vectors: Array, modality: int) -> Array:
        """With entries of about 1."""
        return unit((vectors - self.centres[modality].cpu().numpy()) @ self.basis.cpu().numpy()) * self.width**0.5
