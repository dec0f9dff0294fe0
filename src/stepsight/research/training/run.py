"""A training run, from a model's name to its checkpoint."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout

from stepsight.errors import OnError, StepsightError
from stepsight.features.encoder import Runtime
from stepsight.features.store import Features
from stepsight.formats.datasets.folder import guides_file, split_file
from stepsight.models import MODELS, model_class
from stepsight.models.base import ModelOptions
from stepsight.models.checkpoint import write_config
from stepsight.models.settings import changed, setting_name, stored_settings
from stepsight.models.trainable import Example, TrainableModel
from stepsight.question import Task
from stepsight.research.provenance import code_version, fingerprint
from stepsight.research.training.examples import load_examples
from stepsight.research.training.fresh_questions import FreshQuestions
from stepsight.research.training.loop import Loop
from stepsight.research.training.optimizing import start_accelerator
from stepsight.research.training.state import Epoch, OtherRunError, Progress, resumable

log = logging.getLogger(__name__)

TRACKERS_FOLDER = "logs"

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
    former_config: Any = None
    """What the same preset and settings meant in the first release. A run that was started then goes on with it."""

    @classmethod
    def of(
        cls, model: str, preset: str, settings: Mapping[str, Any], dataset: Path, tasks: frozenset[Task], seed: int
    ) -> "Plan":
        model = model.lower() if model.lower() in MODELS else model
        kind = trainable_class(model)
        if preset.lower() not in kind.presets:
            raise StepsightError(f"unknown preset {preset!r}: use {' or '.join(kind.presets)}")
        if not tasks & kind.tasks:
            raise StepsightError(f"{model} answers only {', '.join(sorted(kind.tasks))}")
        preset, former = preset.lower(), None
        if preset == "cpu" and kind.former_settings & set(map(setting_name, settings)):
            preset = "cpu-1"
        config = changed(kind.presets[preset], settings)
        with suppress(KeyError, StepsightError):
            former = changed(kind.presets[f"{preset}-1"], settings)
        return cls(model, config, dataset, tasks & kind.tasks, seed, former)

    @property
    def former(self) -> "Plan | None":
        return self.former_config and replace(self, config=self.former_config, former_config=None)

    def description(self) -> tuple[str, dict[str, Any], dict[str, Any]]:
        """The model, its settings and its training, as a checkpoint records them."""
        data = fingerprint(split_file(self.dataset, "train"), split_file(self.dataset, "val"))
        return (
            self.model,
            stored_settings(self.config),
            {"seed": self.seed, "tasks": sorted(map(str, self.tasks)), "data": data},
        )


def trainable_class(name: str) -> type[TrainableModel]:
    kind = model_class(_TWINS.get(name, name))
    if not issubclass(kind, TrainableModel):
        raise StepsightError(f"{name} has nothing to train; use it with `stepsight eval --model {name}`")
    return kind


def is_first_process() -> bool:
    """Of those that `torchrun` or `accelerate launch` started. It alone writes and prints."""
    return os.environ.get("RANK", "0") == "0"


def run_training(
    plan: Plan,
    folder: Path,
    runtime: Runtime,
    on_epoch: Callable[[Epoch], None],
    on_error: OnError,
    trackers: Sequence[str] = (),
) -> Progress:
    """Starts the run, or goes on with it. `on_epoch` is also told of the epochs done before."""
    plan = _as_started(plan, folder)  # before the lock leaves a file in a folder that is not ours
    description, accelerator = plan.description(), start_accelerator(runtime, trackers, folder)
    with _locked(folder) if accelerator.is_main_process else nullcontext():
        state = resumable(folder, *description)
        for epoch in state.epochs:
            on_epoch(epoch)
        if state.finished:
            log.info("%s: this run is already finished", folder)
            return state
        features = Features()
        with accelerator.main_process_first():
            model, training, validation = untrained(plan, runtime, features, on_error)
        if accelerator.is_main_process:
            for draft in folder.glob(".*.part"):  # of a run that was killed while it saved
                draft.unlink()
            name, settings, training_record = description
            write_config(folder, name, settings, training_record | {"code": code_version()})
        accelerator.init_trackers(TRACKERS_FOLDER, {"model": plan.model, "seed": plan.seed, **description[1]})
        spread = f", in {accelerator.num_processes} processes" if accelerator.num_processes > 1 else ""
        log.info(
            "Training %s on %d examples, validating on %d%s", plan.model, len(training(0)), len(validation), spread
        )
        Loop(model, training, validation, features, accelerator, folder, plan.seed, state).run(on_epoch)
        accelerator.wait_for_everyone()
        for tracker in accelerator.trackers:  # not `end_training`, which would end the group of processes too
            tracker.finish()
        return state


def _as_started(plan: Plan, folder: Path) -> Plan:
    try:
        resumable(folder, *plan.description())
    except OtherRunError:
        if former := plan.former:
            with suppress(OtherRunError):
                resumable(folder, *former.description())
                return former
        raise
    return plan


def untrained(
    plan: Plan, runtime: Runtime, features: Features, on_error: OnError
) -> tuple[TrainableModel, Callable[[int], Sequence[Any]], list[Example]]:
    """The model as its run starts, the examples of each epoch, and those to validate on."""
    torch.manual_seed(plan.seed)
    model = trainable_class(plan.model)(plan.config, ModelOptions(runtime=runtime))
    given, validation = load_examples(plan.dataset, model, plan.tasks, features, on_error)
    training: Callable[[int], Sequence[Any]] = lambda epoch: given  # noqa: E731
    if plan.config.fresh_questions and not model.reads_guides and guides_file(plan.dataset, "train").exists():
        training = FreshQuestions(plan.dataset, plan.tasks, model, features, plan.seed, on_error)
    torch.manual_seed(plan.seed)  # loading an encoder draws random numbers, and a warm cache loads none
    model.initialize(given, features)
    return model, training, validation


def _locked(folder: Path) -> AbstractContextManager[object]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        return FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout as error:
        raise StepsightError(f"{folder}: another run is training here") from error
