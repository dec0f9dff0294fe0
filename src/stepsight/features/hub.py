"""Finds a pretrained model's files: in a folder, in the Hugging Face cache, or by downloading them once."""

import hashlib
import json
import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from stepsight import limits
from stepsight.errors import StepsightError
from stepsight.formats.files import parse_json, read_text

log = logging.getLogger(__name__)

# Settings, vocabularies and safetensors: never a pickle, and never code.
_WANTED = ["*.json", "model*.safetensors", "vocab.txt", "merges.txt", "*.model"]
_UNWANTED = ["onnx/*", "openvino/*"]


@dataclass(frozen=True)
class Pretrained:
    name: str
    folder: Path
    revision: str

    @property
    def signature(self) -> bytes:
        """Recognises the same weights under any name or folder, from samples of their file."""
        file, digest = min(self.folder.glob("model*.safetensors")), hashlib.sha256()
        size = file.stat().st_size
        with file.open("rb") as stream:
            for start in range(0, size, size // 64 + 1):
                stream.seek(start)
                digest.update(stream.read(256))
        return digest.digest()

    def settings(self, file: str) -> dict[str, Any]:
        """One of the model's JSON files, or nothing if it has none of that name."""
        path = self.folder / file
        return parse_json(read_text(path, limits.PAGE_BYTES), path) if path.is_file() else {}


@cache
def locate(name: str) -> Pretrained:
    """Touches the network only if the model has never been downloaded."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        if not _complete(folder):
            raise StepsightError(f"{name}: a model's folder needs config.json and model.safetensors")
        return Pretrained(name, folder, _folder_revision(folder))
    snapshot = _downloaded(name) or _download(name)
    return Pretrained(name, snapshot, snapshot.name)


def _complete(folder: Path) -> bool:
    return (folder / "config.json").is_file() and any(folder.glob("model*.safetensors"))


def _folder_revision(folder: Path) -> str:
    files = sorted(
        (file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in folder.iterdir() if file.is_file()
    )
    return hashlib.sha256(json.dumps([str(folder.resolve()), files]).encode()).hexdigest()[:40]


def _downloaded(name: str) -> Path | None:
    # The cache's layout is documented, and reading it here spares a warm run the import of the hub client.
    from huggingface_hub.constants import HF_HUB_CACHE

    repository = Path(HF_HUB_CACHE, "--".join(["models", *name.split("/")]))
    try:
        snapshot = repository / "snapshots" / (repository / "refs" / "main").read_text().strip()
    except OSError:
        return None
    return snapshot if _complete(snapshot) else None


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HFValidationError, RepositoryNotFoundError
    from huggingface_hub.utils import tqdm

    class NoBar(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"disable": True})

    fetch: Callable[..., Any] = partial(snapshot_download, name, allow_patterns=_WANTED, ignore_patterns=_UNWANTED)
    try:
        files = fetch(dry_run=True, tqdm_class=NoBar)
        size = sum(file.file_size or 0 for file in files if file.will_download)
        log.info("Downloading %s from Hugging Face, once: %s MB", name, f"{size / limits.MEGABYTE:,.0f}")
        # Weights come last, so that a snapshot that has them is whole.
        fetch(ignore_patterns=[*_UNWANTED, "*.safetensors"], tqdm_class=NoBar)
        snapshot = Path(fetch())
    except (HFValidationError, RepositoryNotFoundError) as error:
        raise StepsightError(f"{name}: neither a folder nor a model on Hugging Face") from error
    except Exception as error:  # the client lets its transport's and the disk's errors through
        cause = str(error.__cause__ or error).strip().split("\n")[0]
        advice = "First use needs the network, or a folder with the model"
        raise StepsightError(f"{name}: cannot download it from Hugging Face ({cause}). {advice}") from error
    if not _complete(snapshot):
        raise StepsightError(f"{name}: has no model.safetensors; stepsight does not load pickled weights")
    return snapshot
