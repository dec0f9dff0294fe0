"""A run's folder: the checkpoint, its metrics, and what a killed run needs in order to go on."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import safetensors
import safetensors.numpy

from stepsight.errors import StepsightError
from stepsight.features.encoder import Arrays
from stepsight.formats.records import Record
from stepsight.formats.writing import Kind, Writer
from stepsight.models import checkpoint

STATE_FILE = "state.safetensors"
METRICS_FILE = "metrics.jsonl"
CURVES_FILE = "curves.png"
_VERSION_KEY = "stepsight_state"
_VERSION = 3
_METRICS = Kind("a run's metrics", rb'\{"epoch"')


@dataclass(frozen=True)
class Epoch:
    epoch: int
    """From 1."""
    loss: float
    val_accuracy: float
    """In percent."""
    examples: int
    """Fewer than the training set holds, if the limit of processor time cut the epoch short."""
    seconds: float
    """Of training, by the clock, without validation."""


@dataclass
class Progress:
    epochs: list[Epoch] = field(default_factory=list)
    finished: bool = False
    cpu_seconds: float = 0.0
    untrained_accuracy: float | None = None
    """In validation, before the first update. A state of version 1 lacks it."""
    ambiguous_choices: bool = False
    """A run from before version 3 goes on with the fresh questions that it began with: see `Drafter`."""
    # Of the epoch under way:
    examples: int = 0
    loss_sum: float = 0.0
    seconds: float = 0.0

    @property
    def best(self) -> Epoch:
        """The first with the highest validation accuracy. Its weights are the checkpoint's."""
        return max(self.epochs, key=lambda epoch: epoch.val_accuracy)


def resumable(folder: Path, model: str, settings: Mapping[str, Any], training: Mapping[str, Any]) -> Progress:
    """How far this very run has come. Raises if the folder holds anything else that would be lost."""
    held = [entry.name for entry in folder.iterdir() if not entry.name.startswith(".")] if folder.exists() else []
    if not held:
        return Progress()
    if checkpoint.CONFIG_FILE not in held:
        raise StepsightError(f"{folder}: holds other files than a checkpoint; name a new folder")
    config = checkpoint.Checkpoint.read(folder)
    if held == [checkpoint.CONFIG_FILE]:
        return Progress()  # a run that failed before it had anything to keep
    before = {"model": config.model, **config.settings, **config.training}
    now = {"model": model, **settings, **training}
    for key in (*now, *config.settings):
        if before.get(key) != now.get(key):
            theirs, ours = (own.get(key, "at its default") for own in (before, now))
            raise StepsightError(f"{folder}: holds another run, with {key} {theirs} and not {ours}; name a new folder")
    return _read_progress(folder / STATE_FILE) if STATE_FILE in held else Progress()


def write_state(folder: Path, progress: Progress, arrays: Arrays) -> None:
    """One file, so that the weights, the optimizer and the counts never disagree."""
    state = json.dumps({_VERSION_KEY: _VERSION, "progress": asdict(progress)})
    with Writer(inputs=()) as writer:
        metrics = "".join(json.dumps(asdict(epoch)) + "\n" for epoch in progress.epochs)
        writer.file(folder / METRICS_FILE, _METRICS).write(metrics)
        checkpoint.write_arrays(writer, folder / STATE_FILE, arrays, {"state": state})


def read_arrays(folder: Path) -> Arrays:
    return safetensors.numpy.load_file(folder / STATE_FILE)


def _read_progress(file: Path) -> Progress:
    try:
        with safetensors.safe_open(file, "numpy") as stored:
            state = Record(json.loads(stored.metadata()["state"]), str(file))
        state.require_version(_VERSION_KEY, _VERSION)
        fields = {"ambiguous_choices": True} | state.get("progress")
        return Progress(**fields | {"epochs": [Epoch(**epoch) for epoch in fields["epochs"]]})
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise StepsightError(f"{file}: damaged; delete it to train from the start") from error
