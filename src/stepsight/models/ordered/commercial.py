"""`ordered-commercial`: `ordered`, learned only from guides whose licences allow commercial use."""

from pathlib import Path

from stepsight.features.encoder import Arrays
from stepsight.models.base import ModelOptions
from stepsight.models.ordered.model import Ordered, shipped_weights

COMMERCIAL_WEIGHTS = Path(__file__).with_name("commercial.safetensors")
"""It borrows no part of the default's. Without heads for screenshots, it takes those as photos."""


class Commercial(Ordered):
    def __init__(self, options: ModelOptions | None = None, weights: Arrays | None = None) -> None:
        super().__init__(options, weights or shipped_weights(COMMERCIAL_WEIGHTS))
