"""What a result came from, so that two results can be told apart or repeated."""

import hashlib
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path

from stepsight.models import checkpoint_folder
from stepsight.models.checkpoint import Checkpoint


@dataclass(frozen=True)
class Provenance:
    code: str
    """The version, and a digest of the package's source and weights, which also tells unreleased changes apart."""
    data: str
    """A digest of the question file."""
    seed: int | None = None
    training_data: str | None = None
    """These two are None for a model that is no checkpoint."""


def provenance_of(model: str, questions: Path) -> Provenance:
    folder = checkpoint_folder(model)
    training = Checkpoint.read(folder).training if folder else {}
    data = fingerprint(questions) if questions.is_file() else ""  # a pipe has been read already
    return Provenance(code_version(), data, training.get("seed"), training.get("data"))


@cache
def code_version() -> str:
    package = Path(__file__).parents[1]
    files = sorted(file for file in package.rglob("*") if file.suffix in (".py", ".safetensors"))
    return f"{version('stepsight')}+{fingerprint(*files)[:10]}"


def fingerprint(*files: Path) -> str:
    digest = hashlib.sha256()
    for file in files:
        with file.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()[:16]
