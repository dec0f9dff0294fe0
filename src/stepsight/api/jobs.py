"""What `place` and `encode` share as jobs over guides files."""

import hashlib
import inspect
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stepsight.api.arguments import ModelLike, as_model, model_name
from stepsight.engines.job import Job, Result
from stepsight.errors import InputError, OnError, StepsightError, fail
from stepsight.features.judge.session import Session
from stepsight.formats.reading import read_guides
from stepsight.guide import Guide
from stepsight.models import MODELS
from stepsight.models.base import AffinityModel, Model, ModelOptions


def affinity_model(model: ModelLike, options: ModelOptions, judge: Session | None = None) -> AffinityModel:
    loaded = as_model(model, options, judge)
    if not isinstance(loaded, AffinityModel):
        raise StepsightError(f"model {model_name(model)} only answers questions; it cannot match photos to steps")
    return loaded


def model_settings(model: Model | None, name: str) -> dict[str, Any]:
    """What a receipt knows a model by. A checkpoint, an encoder's folder or a plug-in may change and keep its name."""
    options, digest = model.options if model else ModelOptions(), hashlib.sha256()
    folders = map(Path, filter(None, [None if name in MODELS else name, options.photo_encoder, options.text_encoder]))
    files = [file for at in folders for kind in ("config.json", "model*.safetensors") for file in sorted(at.glob(kind))]
    modules = (sys.modules.get(name.partition(":")[0]), *map(inspect.getmodule, type(model).__mro__))
    files += [Path(file) for module in modules if (file := getattr(module, "__file__", None))]
    for file in filter(Path.is_file, files):
        with file.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    for tensor in getattr(model, "state_dict", dict)().values():  # of one that was trained in this process
        digest.update(tensor.detach().cpu().double().numpy().tobytes())
    return {"model": name, "weights": digest.hexdigest(), "options": options}


@dataclass(frozen=True)
class ModelJob(Job[Result]):
    model: AffinityModel
    name: str

    @property
    def settings(self) -> Mapping[str, Any]:
        return {"job": type(self).__name__, **model_settings(self.model, self.name)}

    @property
    def device(self) -> str:
        return self.model.options.runtime.device

    def read(self, file: str, on_error: OnError) -> Iterable[Guide]:
        return read_guides([file], on_error)


def shard_files(given: Sequence[str], on_error: OnError = fail) -> list[str]:
    """Files as given, and for a folder the guides files directly in it."""
    files = []
    for name in given:
        if not Path(name).is_dir():
            files.append(name)
        elif found := sorted(str(f) for f in Path(name).glob("[!.]*") if f.suffix.lower() in (".jsonl", ".ndjson")):
            files += found
        else:
            on_error(InputError(f"{name}: no guides files (*.jsonl) in this folder"))
    return files


def naming(guide: Guide, on_error: OnError) -> OnError:
    """Among thousands of guides, a photo's path does not say where to look."""
    return lambda error: on_error(type(error)(f"{guide.where}: {error}"))
