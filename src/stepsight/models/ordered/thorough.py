"""`thorough`: `ordered` with a second, larger encoder beside its own."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from stepsight.features.encoder import Arrays, Runtime
from stepsight.features.siglip import SIGLIP_2_LARGE
from stepsight.features.store import Content, Features
from stepsight.models.base import ModelOptions
from stepsight.models.ordered.head_inputs import Table
from stepsight.models.ordered.model import Ordered, shipped_weights
from stepsight.models.ordered.photos import Photos
from stepsight.models.ordered.sources import Probes
from stepsight.models.puzzle import Instruction

THOROUGH_WEIGHTS = Path(__file__).with_name("thorough.safetensors")
"""The heads for photos. All else is the default model's."""


class TwoEncoders(Photos):
    kinds = replace(Photos.kinds, fits=(*Photos.kinds.fits, "large_whole", "large_window", "large_distinct"))

    def __init__(self, encoder: str, runtime: Runtime) -> None:
        super().__init__(encoder, runtime)
        self._large = Photos(SIGLIP_2_LARGE, runtime)

    def table(
        self, steps: Sequence[Instruction], items: Sequence[Content], features: Features, probes: Probes | None
    ) -> Table:
        # Not among the `needs`, or a guide of screenshots would wait for an encoder that it does not use.
        features.prepare(self._large.needs(steps, items))
        table = super().table(steps, items, features, probes)
        fits, _ = self._large.likenesses(steps, items, features)
        return replace(table, fits=np.concatenate([table.fits, np.stack(fits, -1)], -1))


class Thorough(Ordered):
    photo_source = TwoEncoders

    def __init__(self, options: ModelOptions | None = None, weights: Arrays | None = None) -> None:
        super().__init__(options, shipped_weights() | shipped_weights(THOROUGH_WEIGHTS) if weights is None else weights)
