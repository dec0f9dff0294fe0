"""Finds a pretrained model's files: in a folder, in the Hugging Face cache, or by downloading them once."""

import hashlib
import json
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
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
class Pin:
    revision: str
    files: tuple[str, ...]
    """What it needs besides config.json and the weights."""


_PIXELS = ("preprocessor_config.json",)
_WORD_PIECES = ("tokenizer.json", "tokenizer_config.json", "vocab.txt")
_SIGLIP = (*_PIXELS, "tokenizer.json", "tokenizer.model", "tokenizer_config.json")
_CLIP = (*_PIXELS, "merges.txt", "special_tokens_map.json", "tokenizer_config.json", "vocab.json")

# The shipped weights and the published figures come from these.
PINS = {
    "google/siglip2-base-patch16-224": Pin("75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2", _SIGLIP),
    "google/siglip2-large-patch16-256": Pin("787800c8990e6f058423089178e718139608408c", _SIGLIP),
    "google/owlvit-base-patch32": Pin("cbc355fb364588351c5d51c7f74465e8e7ec6f72", _CLIP),
    "google-bert/bert-base-uncased": Pin("86b5e0934494bd15c9632b12f734a8a67f723594", _WORD_PIECES),
    "microsoft/resnet-50": Pin("34c2154c194f829b11125337b98c8f5f9965ff19", _PIXELS),
    "sentence-transformers/all-MiniLM-L6-v2": Pin("1110a243fdf4706b3f48f1d95db1a4f5529b4d41", _WORD_PIECES),
}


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
    """Touches the network only if some of the model's files have never been downloaded."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        if not _has_weights(folder):
            raise StepsightError(f"{name}: a model's folder needs config.json and model.safetensors")
        return Pretrained(name, folder, _folder_revision(folder))
    pin, snapshot = PINS.get(name), _snapshot_of_main(name)
    if pin and _holds(pinned := _repository(name) / "snapshots" / pin.revision, pin.files):
        return Pretrained(name, pinned, pin.revision)
    if pin or not snapshot or not _holds(snapshot, _listed_files(name, snapshot.name)):
        snapshot = _download_or_make_do(name, snapshot)
    if pin and snapshot.name != pin.revision:
        message = "%s: revision %s is not to be had here, so %s of its main branch is used; results may differ"
        log.warning(message, name, pin.revision[:12], snapshot.name[:12])
    return Pretrained(name, snapshot, snapshot.name)


def _has_weights(folder: Path) -> bool:
    return (folder / "config.json").is_file() and any(file.is_file() for file in folder.glob("model*.safetensors"))


def _holds(snapshot: Path, files: Sequence[str] | None) -> bool:
    """Other programs share the hub's cache, and each fetches only the files that it needs."""
    return files is not None and _has_weights(snapshot) and all((snapshot / file).is_file() for file in files)


def _folder_revision(folder: Path) -> str:
    files = sorted(
        (file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in folder.iterdir() if file.is_file()
    )
    return hashlib.sha256(json.dumps([str(folder.resolve()), files]).encode()).hexdigest()[:40]


def _repository(name: str) -> Path:
    # The cache's layout is documented, and reading it here spares a warm run the import of the hub client.
    from huggingface_hub.constants import HF_HUB_CACHE

    return Path(HF_HUB_CACHE, "--".join(["models", *name.split("/")]))


def _snapshot_of_main(name: str) -> Path | None:
    try:
        return _repository(name) / "snapshots" / (_repository(name) / "refs" / "main").read_text().strip()
    except OSError:
        return None


def _listed_files(name: str, revision: str) -> list[str] | None:
    """What a whole snapshot holds, if the hub client has kept the repository's listing."""
    from huggingface_hub import get_cached_repo_tree
    from huggingface_hub.errors import CachedRepoTreeNotFoundError
    from huggingface_hub.utils import filter_repo_objects

    try:
        paths = [file.path for file in get_cached_repo_tree(name, revision=revision)]
    except CachedRepoTreeNotFoundError:
        return None
    return list(filter_repo_objects(paths, allow_patterns=_WANTED, ignore_patterns=_UNWANTED))


def _download_or_make_do(name: str, cached: Path | None) -> Path:
    cached_revision = cached.name if cached else None
    try:
        return _download(name, PINS[name].revision if name in PINS else cached_revision)
    except StepsightError:
        if not cached:
            raise
        files = PINS[name].files if name in PINS else _listed_files(name, cached.name)
        if not _holds(cached, files or ()):
            raise
        if files is None:
            log.warning("%s: cannot ask Hugging Face whether the cached copy is whole; it is used as it is", name)
        return cached


def _download(name: str, revision: str | None) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HFValidationError, RepositoryNotFoundError
    from huggingface_hub.utils import tqdm

    class NoBar(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"disable": True})

    fetch: Callable[..., Any] = partial(snapshot_download, name, allow_patterns=_WANTED, ignore_patterns=_UNWANTED)
    try:
        files = []
        if revision:
            with suppress(Exception):  # a mirror may serve the main branch only, and each refuses in its own way
                files = fetch(revision=revision, dry_run=True, tqdm_class=NoBar)
        if not files or any(file.commit_hash != revision for file in files):
            revision, files = None, fetch(dry_run=True, tqdm_class=NoBar)
        if size := sum(file.file_size or 0 for file in files if file.will_download):
            log.info("Downloading %s from Hugging Face, once: %s MB", name, f"{size / limits.MEGABYTE:,.0f}")
        snapshot = Path(fetch(revision=revision, tqdm_class=None if size > limits.MEGABYTE else NoBar))
    except (HFValidationError, RepositoryNotFoundError) as error:
        raise StepsightError(f"{name}: neither a folder nor a model on Hugging Face") from error
    except Exception as error:  # the client lets its transport's and the disk's errors through
        cause = str(error.__cause__ or error).strip().split("\n")[0]
        advice = "First use needs the network, or a folder with the model"
        raise StepsightError(f"{name}: cannot download it from Hugging Face ({cause}). {advice}") from error
    if not _has_weights(snapshot):
        raise StepsightError(f"{name}: has no model.safetensors; stepsight does not load pickled weights")
    return snapshot
