"""A trained model on disk: a versioned `config.json` beside `model.safetensors`. Reading it imports no PyTorch."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors.numpy

from stepsight import limits
from stepsight.errors import StepsightError
from stepsight.features.encoder import Arrays
from stepsight.formats.files import parse_json, read_text, replacing, write_atomically
from stepsight.formats.records import Record
from stepsight.models import model_class
from stepsight.models.base import Model, ModelOptions

CONFIG_FILE = "config.json"
WEIGHTS_FILE = "model.safetensors"
VERSION_KEY = "stepsight_checkpoint"
VERSION = 1


def write_config(folder: Path, model: str, settings: Mapping[str, Any], training: Mapping[str, Any]) -> None:
    """It stays the same all through a run, so replacing the weights alone leaves a whole checkpoint."""
    config = {VERSION_KEY: VERSION, "model": model, "settings": settings, "training": training}
    write_atomically(folder / CONFIG_FILE, json.dumps(config, indent=2) + "\n")


def write_weights(folder: Path, weights: Arrays) -> None:
    write_arrays(folder / WEIGHTS_FILE, weights)


def write_arrays(file: Path, arrays: Arrays, metadata: dict[str, str] | None = None) -> None:
    """Straight to the file: a copy in memory of a large model and its optimizer would take gigabytes."""
    with replacing(file) as draft:
        draft.touch()
        mode = draft.stat().st_mode
        try:
            safetensors.numpy.save_file(arrays, draft, metadata)
        except safetensors.SafetensorError as error:
            raise OSError(str(error)) from error
        draft.chmod(mode)  # safetensors leaves a file that only its owner can read


def read_config(folder: Path) -> Record:
    file = folder / CONFIG_FILE
    if not file.is_file():
        raise StepsightError(f"{folder}: not a checkpoint: it has no {CONFIG_FILE}")
    config = Record(parse_json(read_text(file, limits.PAGE_BYTES), file), str(file))
    config.require_version(VERSION_KEY, VERSION)
    if config.get(VERSION_KEY) is None or not isinstance(config.get("settings"), dict):
        raise StepsightError(f"{folder}: not a checkpoint that `stepsight train` wrote")
    return config


def load_checkpoint(folder: Path, options: ModelOptions) -> Model:
    """Calls `from_checkpoint(settings, weights, options)` on the class that config.json names."""
    config = read_config(folder)
    if not (folder / WEIGHTS_FILE).is_file():
        raise StepsightError(f"{folder}: has no {WEIGHTS_FILE} yet; run the same `stepsight train` again to finish it")
    try:
        kind = model_class(config.text("model"))
        if not hasattr(kind, "from_checkpoint"):
            raise StepsightError(f"{config.text('model')} has no trained weights")
        return kind.from_checkpoint(config.get("settings"), safetensors.numpy.load_file(folder / WEIGHTS_FILE), options)
    except safetensors.SafetensorError as error:
        raise StepsightError(f"{folder / WEIGHTS_FILE}: damaged: {error}") from error
    except StepsightError as error:
        raise StepsightError(f"{folder}: {error}") from error
