"""Brings a checkpoint of an earlier version into today's form. Loading and resuming both come through here.

A setting that a checkpoint lacks needs nothing here: `settings.added` says what its absence means.
"""

from collections.abc import Mapping
from typing import Any

from stepsight.features.encoder import Arrays
from stepsight.models.tmeg import conversion as tmeg


def converted_config(version: int, model: str, settings: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """The model that is this architecture today, and its settings."""
    if version == 1 and model in tmeg.MODELS:
        return model, tmeg.converted_settings(model, settings)
    return model, dict(settings)


def converted_weights(version: int, model: str, settings: Mapping[str, Any], weights: Arrays) -> Arrays:
    """`model` and `settings` are as stored. A resumed run keeps its config, so its weights may be converted already."""
    if version == 1 and model in tmeg.MODELS:
        return tmeg.converted_weights(weights)
    return weights
