"""What a run is to do: a preset with its changes, or, once the run has begun, what its own config says."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stepsight.errors import StepsightError
from stepsight.formats.datasets.folder import split_file
from stepsight.models import MODELS, model_class
from stepsight.models.checkpoint import CONFIG_FILE, Checkpoint
from stepsight.models.settings import changed, means, setting_name, stored_settings
from stepsight.models.trainable import TrainableModel
from stepsight.question import Task
from stepsight.research.provenance import fingerprint

log = logging.getLogger(__name__)

# A model that answers without PyTorch is trained through a twin, whose weights it then loads.
_TWINS = {"ordered": "stepsight.models.ordered.training:TrainableOrdered"}


@dataclass(frozen=True)
class Plan:
    """All that decides a run's result."""

    model: str
    config: Any
    dataset: Path
    tasks: frozenset[Task]
    seed: int
    command: Mapping[str, Any] = field(default_factory=dict)
    """The preset and the names of the settings that were asked for, by which the same command is known again."""
    started: Checkpoint | None = None

    @classmethod
    def of(
        cls,
        model: str,
        preset: str,
        settings: Mapping[str, Any],
        dataset: Path,
        tasks: frozenset[Task],
        seed: int,
        folder: Path | None = None,
    ) -> "Plan":
        """A run that this command began in `folder` goes on as it began, whatever the preset has become since."""
        model, preset = canonical(model), preset.lower()
        kind, given = trainable_class(model), {setting_name(key): value for key, value in settings.items()}
        if not tasks & kind.tasks:
            raise StepsightError(f"{model} answers only {', '.join(sorted(kind.tasks))}")
        if folder and (folder / CONFIG_FILE).is_file() and any(folder.glob("*.safetensors")):
            stored = Checkpoint.read(folder)
            if stored.model == model and _is_begun_by(stored, preset, given):
                name, own = stored.current_config()
                config = trainable_class(name).stored_config(own)
                _say_what_differs(folder, config, kind.presets.get(preset), given)
                return cls(name, config, dataset, tasks & kind.tasks, seed, started=stored)
        if preset not in kind.presets:
            raise StepsightError(f"unknown preset {preset!r}: use {' or '.join(kind.presets)}")
        config = changed(kind.presets[preset], settings)
        return cls(model, config, dataset, tasks & kind.tasks, seed, {"preset": preset, "set": sorted(given)})

    def require_all_read(self) -> None:
        for key, remedy in self.config.unread().items():
            if key in self.command.get("set", ()):
                raise StepsightError(f"setting {key} changes nothing in this model unless you also set {remedy}")

    def description(self) -> tuple[str, dict[str, Any], dict[str, Any]]:
        """The model, its settings and its training, as a checkpoint records them."""
        data = fingerprint(split_file(self.dataset, "train"), split_file(self.dataset, "val"))
        training = {"seed": self.seed, "tasks": sorted(map(str, self.tasks)), "data": data}
        if self.started:
            return self.started.model, self.started.settings, training
        return self.model, stored_settings(self.config), training


def canonical(model: str) -> str:
    """A name in any letter case. `module:Class` stays as it is."""
    return model.lower() if model.lower() in MODELS else model


def trainable_class(name: str) -> type[TrainableModel]:
    kind = model_class(_TWINS.get(name, name))
    if not issubclass(kind, TrainableModel):
        raise StepsightError(f"{name} has nothing to train; use it with `stepsight eval --model {name}`")
    return kind


def _is_begun_by(stored: Checkpoint, preset: str, given: Mapping[str, Any]) -> bool:
    model, settings = stored.current_config()
    held = vars(trainable_class(model).stored_config(settings)) | stored.settings
    if not all(key in held and means(value, held[key]) for key, value in given.items()):
        return False
    if "preset" in stored.training:
        return (stored.training["preset"], stored.training.get("set")) == (preset, sorted(given))
    # Version 1 names no preset. `paper` has never changed, so it can be told from the others.
    paper = trainable_class(stored.model).presets.get("paper")
    shared = (vars(paper).keys() & stored.settings.keys()) - given.keys() if paper else ()
    return (preset == "paper") == (bool(paper) and all(getattr(paper, key) == held[key] for key in shared))


def _say_what_differs(folder: Path, config: Any, preset: Any, given: Mapping[str, Any]) -> None:
    if keys := [
        key for key, value in vars(config).items() if key not in given and value != getattr(preset, key, value)
    ]:
        log.warning("%s: goes on with its own %s; for today's preset, name a new folder", folder, ", ".join(keys))
