"""What the public functions do alike with their arguments."""

import os
from collections.abc import Iterable
from pathlib import Path

from stepsight.features.encoder import Runtime
from stepsight.models import load_model
from stepsight.models.base import Model, ModelOptions

StrPath = str | os.PathLike[str]
Paths = StrPath | Iterable[StrPath]
ModelLike = StrPath | Model


def each_path(paths: Paths) -> list[str]:
    """As they were spelled, since results name a file as it was given."""
    return [os.fspath(paths)] if isinstance(paths, str | os.PathLike) else [os.fspath(path) for path in paths]


def optional_path(path: StrPath | None) -> Path | None:
    return None if path is None else Path(path)


def model_options(
    exact: bool = False, device: str = "auto", photo_encoder: str | None = None, text_encoder: str | None = None
) -> ModelOptions:
    return ModelOptions(runtime=Runtime(exact, device), photo_encoder=photo_encoder, text_encoder=text_encoder)


def as_model(model: ModelLike, options: ModelOptions) -> Model:
    return model if isinstance(model, Model) else load_model(os.fspath(model), options)


def model_name(model: ModelLike) -> str:
    return type(model).__name__ if isinstance(model, Model) else os.fspath(model)
