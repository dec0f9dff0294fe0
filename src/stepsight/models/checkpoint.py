"""A trained model on disk: a versioned `config.json` beside `model.safetensors`. Reading it imports no PyTorch."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import safetensors.numpy

from stepsight import limits
from stepsight.errors import StepsightError
from stepsight.features.encoder import Arrays
from stepsight.formats.files import parse_json, read_text
from stepsight.formats.records import Record
from stepsight.formats.writing import Kind, Writer, write
from stepsight.models import MODELS, model_class
from stepsight.models.base import Model, ModelOptions
from stepsight.models.conversion import converted_config, converted_weights

CONFIG_FILE = "config.json"
WEIGHTS_FILE = "model.safetensors"
VERSION_KEY = "stepsight_checkpoint"
VERSION = 2
_CONFIG = Kind("a checkpoint's config", rb'.*"stepsight_checkpoint"')
_ARRAYS = Kind("a file of weights", rb".{8}\{")


def write_config(folder: Path, model: str, settings: Mapping[str, Any], training: Mapping[str, Any]) -> None:
    """It stays the same all through a run, so replacing the weights alone leaves a whole checkpoint."""
    config = {VERSION_KEY: VERSION, "model": model, "settings": settings, "training": training}
    write(folder / CONFIG_FILE, json.dumps(config, indent=2) + "\n", _CONFIG, inputs=())


def write_weights(folder: Path, weights: Arrays) -> None:
    with Writer(inputs=()) as writer:
        write_arrays(writer, folder / WEIGHTS_FILE, weights)


def write_arrays(writer: Writer, file: Path, arrays: Arrays, metadata: dict[str, str] | None = None) -> None:
    """Straight to the file: a copy in memory of a large model and its optimizer would take gigabytes."""
    with writer.file(file, _ARRAYS).draft() as draft:
        draft.touch()
        mode = draft.stat().st_mode
        try:
            safetensors.numpy.save_file(arrays, draft, metadata)
        except safetensors.SafetensorError as error:
            raise OSError(str(error)) from error
        draft.chmod(mode)  # safetensors leaves a file that only its owner can read


@dataclass(frozen=True)
class Checkpoint:
    """What a folder's config.json says, as it was written."""

    folder: Path
    version: int
    model: str
    settings: dict[str, Any]
    training: dict[str, Any]

    @classmethod
    def read(cls, folder: Path) -> "Checkpoint":
        file = folder / CONFIG_FILE
        if not file.is_file():
            raise StepsightError(f"{folder}: not a checkpoint: it has no {CONFIG_FILE}")
        config = Record(parse_json(read_text(file, limits.PAGE_BYTES), file), str(file))
        config.require_version(VERSION_KEY, VERSION)
        settings, training = config.get("settings"), config.get("training") or {}
        if config.get(VERSION_KEY) is None or not isinstance(settings, dict) or not isinstance(training, dict):
            raise StepsightError(f"{folder}: not a checkpoint that `stepsight train` wrote")
        return cls(folder, config.get(VERSION_KEY), config.text("model"), settings, training)

    def current_config(self) -> tuple[str, dict[str, Any]]:
        return converted_config(self.version, self.model, self.settings)

    def current_weights(self, weights: Arrays) -> Arrays:
        return converted_weights(self.version, self.model, self.settings, weights)


def load_checkpoint(folder: Path, options: ModelOptions) -> Model:
    """Calls `from_checkpoint(settings, weights, options)` on the class that config.json names."""
    stored, file = Checkpoint.read(folder), folder / WEIGHTS_FILE
    if not file.is_file():
        raise StepsightError(f"{folder}: has no {WEIGHTS_FILE} yet; run the same `stepsight train` again to finish it")
    try:
        name, settings = stored.current_config()
        kind = model_class(name)
        if not hasattr(kind, "from_checkpoint"):
            raise StepsightError(f"{name} has no trained weights")
        return kind.from_checkpoint(settings, stored.current_weights(safetensors.numpy.load_file(file)), options)
    except safetensors.SafetensorError as error:
        raise StepsightError(f"{file}: damaged: {error}") from error
    except StepsightError as error:
        raise StepsightError(f"{folder}: {error}") from error


@cache
def downloaded_checkpoint(name: str) -> Path:
    """Of `owner/name` on Hugging Face. The config comes first, so the weights of some other model are never fetched."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import HFValidationError, RemoteEntryNotFoundError, RepositoryNotFoundError

    try:
        folder = Path(hf_hub_download(name, CONFIG_FILE)).parent
        # `module:Class` would let a stranger choose what is imported here.
        if (model := Checkpoint.read(folder).model) not in MODELS:
            raise StepsightError(f"it would import {model}; if you trust that, download it and name its folder")
        hf_hub_download(name, WEIGHTS_FILE, revision=folder.name)
    except StepsightError as error:
        raise StepsightError(f"{name}: {str(error).removeprefix(f'{folder}: ')}") from error
    except (HFValidationError, RepositoryNotFoundError, RemoteEntryNotFoundError) as error:
        raise StepsightError(f"{name}: neither a folder nor a checkpoint on Hugging Face") from error
    except Exception as error:  # the client lets its transport's and the disk's errors through
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise StepsightError(f"{name}: no such folder, and Hugging Face cannot be asked ({cause})") from error
    return folder
