"""How photos resemble steps, and each other."""

from collections.abc import Sequence

import numpy as np

from stepsight.features.encoder import Array, Runtime, unit
from stepsight.features.hub import Pretrained
from stepsight.features.siglip import PhotoEncoder, TextEncoder
from stepsight.features.store import Content, Features, Need
from stepsight.models.ordered.head_inputs import Kinds
from stepsight.models.ordered.sources import Source, Vectors, closeness
from stepsight.models.puzzle import Instruction

_COLOUR_LEVELS = 6
_VIEWS = ("vector", "layer1", "layer2", "layer3")


class Photos(Source):
    name = "photos"
    kinds = Kinds(
        fits=("whole", "window", "distinct", "adapted"),
        pairs=("vector", "layer1", "palette", "layout", "aspect", *(f"damped_{view}" for view in _VIEWS)),
    )

    def __init__(self, encoder: str, runtime: Runtime) -> None:
        self._photos, self._steps = PhotoEncoder(encoder, runtime), TextEncoder(encoder, runtime)

    @property
    def pretrained(self) -> Pretrained:
        return self._photos.pretrained

    def needs(self, steps: Sequence[Instruction], items: Sequence[Content]) -> list[Need]:
        return [*((self._photos, item) for item in items), *((self._steps, step.words) for step in steps)]

    def vectors(self, steps: Sequence[Instruction], items: Sequence[Content], features: Features) -> Vectors:
        _, whole = self._read(steps, features)
        photos = self._look(items, features)
        looks = np.concatenate([photos["vector"], photos["layers"][:, 2]], -1)
        views = np.stack([photos["vector"], *photos["layers"].swapaxes(0, 1)[:3]])
        return Vectors(unit(whole - whole.mean(0)), photos["vector"], looks, views)

    def likenesses(
        self, steps: Sequence[Instruction], items: Sequence[Content], features: Features
    ) -> tuple[list[Array], list[Array]]:
        windows, whole = self._read(steps, features)
        photos = self._look(items, features)
        vectors, thumbnails, shape = photos["vector"], photos["thumbnail"], np.log(photos["aspect"])
        fits = [
            vectors @ whole.T,
            np.stack([(vectors @ own.T).max(1) for own in windows], 1),
            vectors @ unit(whole - whole.mean(0)).T,
        ]
        pixels = thumbnails.reshape(len(items), -1).astype(np.float32)
        looks = (vectors, photos["layers"][:, 0], _palettes(thumbnails), unit(pixels - pixels.mean(1, keepdims=True)))
        return fits, [*map(closeness, looks), np.abs(shape[:, None] - shape) < 0.01]

    def _read(self, steps: Sequence[Instruction], features: Features) -> tuple[list[Array], Array]:
        windows = [features.get(self._steps, step.words)["vectors"] for step in steps]
        return windows, unit(np.stack([own.mean(0) for own in windows]))

    def _look(self, items: Sequence[Content], features: Features) -> dict[str, Array]:
        photos = [features.get(self._photos, item) for item in items]
        return {name: np.stack([photo[name] for photo in photos]) for name in photos[0]}


def _palettes(thumbnails: Array) -> Array:
    """The square root of each colour's share, so that a dot product compares two histograms."""
    colours = (thumbnails.astype(int) * _COLOUR_LEVELS // 256) @ _COLOUR_LEVELS ** np.arange(3)
    counts = np.stack([np.bincount(own.ravel(), minlength=_COLOUR_LEVELS**3) for own in colours])
    return unit(np.sqrt(counts, dtype=np.float32))
