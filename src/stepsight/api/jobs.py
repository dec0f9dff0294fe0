"""What `place` and `encode` share as jobs over guides files."""

import hashlib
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
from stepsight.models.base import AffinityModel, ModelOptions


def affinity_model(model: ModelLike, options: ModelOptions, judge: Session | None = None) -> AffinityModel:
    loaded = as_model(model, options, judge)
    if not isinstance(loaded, AffinityModel):
        raise StepsightError(f"model {model_name(model)} only answers questions; it cannot match photos to steps")
    return loaded


@dataclass(frozen=True)
class ModelJob(Job[Result]):
    model: AffinityModel
    name: str

    @property
    def settings(self) -> Mapping[str, Any]:
        weights = hashlib.sha256()  # a checkpoint may be trained again under the same name
        for file in sorted(Path(self.name).glob("*.safetensors")):
            with file.open("rb") as stream:
                weights.update(hashlib.file_digest(stream, "sha256").digest())
        job = type(self).__name__
        return {"job": job, "model": self.name, "weights": weights.hexdigest(), "options": self.model.options}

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
