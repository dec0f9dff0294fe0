"""A photo as a model's input, by the model's own `preprocessor_config.json`."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from stepsight.errors import StepsightError
from stepsight.features.encoder import Array
from stepsight.features.hub import Pretrained


@dataclass(frozen=True)
class PixelRecipe:
    size: int
    short_side: int | None
    """Resize to this and cut out the centre; None squeezes the whole photo into the square."""
    resample: int
    mean: tuple[float, ...]
    deviation: tuple[float, ...]

    @classmethod
    def of(cls, pretrained: Pretrained) -> "PixelRecipe":
        settings = pretrained.settings("preprocessor_config.json")
        try:
            side = _side(settings["size"])
            size, short_side = side, None
            if settings.get("crop_pct"):
                short_side = int(side / settings["crop_pct"])
            elif settings.get("do_center_crop"):
                size, short_side = _side(settings["crop_size"]), side
            mean, deviation = tuple(settings["image_mean"]), tuple(settings["image_std"])
        except KeyError as error:
            raise StepsightError(f"{pretrained.name}: no photo encoder: its preprocessing lacks {error}") from error
        return cls(size, short_side, settings.get("resample", Image.Resampling.BICUBIC), mean, deviation)

    def apply(self, photo: Image.Image) -> Array:
        """[3, size, size], float32."""
        box = None
        if self.short_side:
            half = min(photo.size) * self.size / self.short_side / 2
            box = (photo.width / 2 - half, photo.height / 2 - half, photo.width / 2 + half, photo.height / 2 + half)
        pixels = np.asarray(photo.resize((self.size, self.size), self.resample, box)) / 255
        return ((pixels - self.mean) / self.deviation).astype(np.float32).transpose(2, 0, 1)


def _side(size: int | list[int] | dict[str, int]) -> int:
    if isinstance(size, dict):
        return size.get("shortest_edge") or size["height"]
    return size if isinstance(size, int) else size[0]
