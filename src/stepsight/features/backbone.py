"""One vector a photo from a vision backbone, such as the papers' ResNet-50."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from PIL.Image import Image

from stepsight.features.encoder import Array, Arrays, Encoder
from stepsight.features.pixels import PixelRecipe

RESNET_50 = "microsoft/resnet-50"


class Backbone(Encoder[Image]):
    """Gives `vector`: the pooled output, not normalised."""

    preprocessing = "pooled-1"
    batch_size = 8
    decode_at_least = 512

    def preprocess(self, given: Image) -> Array:
        return self._recipe.apply(given)

    def encode(self, batch: Sequence[Array]) -> list[Arrays]:
        from stepsight.features.torch_runtime import to_array, to_device

        pooled = self._model(pixel_values=to_device(np.stack(batch), self.runtime)).pooler_output
        return [{"vector": vector} for vector in to_array(pooled.flatten(1))]

    @cached_property
    def _recipe(self) -> PixelRecipe:
        return PixelRecipe.of(self.pretrained)

    @cached_property
    def _model(self) -> Any:
        from stepsight.features.torch_runtime import load_frozen

        model = load_frozen(self.pretrained, self.runtime)
        return getattr(model, "vision_model", model)
