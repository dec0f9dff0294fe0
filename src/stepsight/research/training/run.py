"""A training run, from a model's name to its checkpoint."""

import logging
import os
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import torch

from stepsight.errors import OnError
from stepsight.features.encoder import Runtime
from stepsight.features.store import Features
from stepsight.formats.datasets.folder import guides_file
from stepsight.formats.writing import working_in
from stepsight.models.base import ModelOptions
from stepsight.models.checkpoint import write_config
from stepsight.models.trainable import Example, TrainableModel
from stepsight.research.provenance import code_version
from stepsight.research.training.examples import load_examples
from stepsight.research.training.fresh_questions import FreshQuestions
from stepsight.research.training.loop import Loop
from stepsight.research.training.optimizing import Machine, start_accelerator
from stepsight.research.training.plan import Plan, trainable_class
from stepsight.research.training.state import Epoch, Progress, resumable

log = logging.getLogger(__name__)

TRACKERS_FOLDER = "logs"


def is_first_process() -> bool:
    """Of those that `torchrun` or `accelerate launch` started. It alone writes and prints."""
    return os.environ.get("RANK", "0") == "0"


def run_training(
    plan: Plan,
    folder: Path,
    machine: Machine,
    on_epoch: Callable[[Epoch], None],
    on_error: OnError,
    trackers: Sequence[str] = (),
) -> Progress:
    """Starts the run, or goes on with it. `on_epoch` is also told of the epochs done before."""
    description = plan.description()
    resumable(folder, *description)  # a folder that is not ours is refused before anything slow
    accelerator = start_accelerator(machine.runtime, trackers, folder)
    with working_in(folder, "another run is training here") if accelerator.is_main_process else nullcontext():
        state = resumable(folder, *description)
        for epoch in state.epochs:
            on_epoch(epoch)
        if state.finished:
            log.info("%s: this run is already finished", folder)
            return state
        features = Features()
        with accelerator.main_process_first():
            model, training, validation = untrained(plan, machine.runtime, features, on_error, state.ambiguous_choices)
        if accelerator.is_main_process and not plan.started:
            name, settings, record = description
            write_config(folder, name, settings, record | {**plan.command, "code": code_version()})
        accelerator.init_trackers(TRACKERS_FOLDER, {"model": plan.model, "seed": plan.seed, **description[1]})
        spread = f", in {accelerator.num_processes} processes" if accelerator.num_processes > 1 else ""
        log.info(
            "Training %s on %d examples, validating on %d%s", plan.model, len(training(0)), len(validation), spread
        )
        Loop(model, training, validation, features, accelerator, folder, plan, state).run(machine, on_epoch)
        accelerator.wait_for_everyone()
        for tracker in accelerator.trackers:  # not `end_training`, which would end the group of processes too
            tracker.finish()
        return state


def untrained(
    plan: Plan, runtime: Runtime, features: Features, on_error: OnError, ambiguous_choices: bool = False
) -> tuple[TrainableModel, Callable[[int], Sequence[Any]], list[Example]]:
    """The model as its run starts, the examples of each epoch, and those to validate on."""
    torch.manual_seed(plan.seed)
    model = trainable_class(plan.model)(plan.config, ModelOptions(runtime=runtime))
    tasks = plan.tasks & model.tasks  # its settings may narrow those of its class
    given, validation = load_examples(plan.dataset, model, tasks, features, on_error)
    training: Callable[[int], Sequence[Any]] = lambda epoch: given  # noqa: E731
    if plan.config.fresh_questions and not model.reads_guides and guides_file(plan.dataset, "train").exists():
        training = FreshQuestions(plan.dataset, tasks, model, features, plan.seed, on_error, ambiguous_choices)
    torch.manual_seed(plan.seed)  # loading an encoder draws random numbers, and a warm cache loads none
    model.initialize(given, features)
    return model, training, validation
