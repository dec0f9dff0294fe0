"""What the public functions do alike with their arguments."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from stepsight.errors import StepsightError
from stepsight.features.encoder import Runtime
from stepsight.features.judge.session import Session
from stepsight.models import DEFAULT_MODEL, load_model
from stepsight.models.base import AffinityModel, Model, ModelOptions
from stepsight.models.judged.model import JudgedAffinityModel, JudgedModel
from stepsight.models.judged.vlm import VLM, Vlm

StrPath = str | os.PathLike[str]
Paths = StrPath | Iterable[StrPath]
ModelLike = StrPath | Model
_Choice = TypeVar("_Choice", bound=ModelLike | None)


def each_path(paths: Paths) -> list[str]:
    """As they were spelled, since results name a file as it was given."""
    return [os.fspath(paths)] if isinstance(paths, str | os.PathLike) else [os.fspath(path) for path in paths]


def optional_path(path: StrPath | None) -> Path | None:
    return None if path is None else Path(path)


def model_options(
    exact: bool = False, device: str = "auto", photo_encoder: str | None = None, text_encoder: str | None = None
) -> ModelOptions:
    return ModelOptions(runtime=Runtime(exact, device), photo_encoder=photo_encoder, text_encoder=text_encoder)


def chosen_model(model: _Choice, thorough: bool) -> _Choice | str:
    if thorough and model != DEFAULT_MODEL:
        raise StepsightError("--thorough and --model both choose the model: give one")
    return "thorough" if thorough else model


def as_model(model: ModelLike, options: ModelOptions, judge: Session | None = None) -> Model:
    """With a judge, its answers are added to the model's scores; `vlm` is the judge alone."""
    if model_name(model).lower() == VLM and not isinstance(model, Model):
        return Vlm(options, judge)
    loaded = model if isinstance(model, Model) else load_model(os.fspath(model), options)
    if judge is None:
        return loaded
    return JudgedAffinityModel(loaded, judge) if isinstance(loaded, AffinityModel) else JudgedModel(loaded, judge)


def model_name(model: ModelLike) -> str:
    return type(model).__name__ if isinstance(model, Model) else os.fspath(model)
