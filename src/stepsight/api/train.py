from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stepsight.api.arguments import StrPath
from stepsight.errors import OnError, fail
from stepsight.features.encoder import Runtime
from stepsight.formats.datasets.recipeqa import tasks_named
from stepsight.formats.writing import write
from stepsight.report.plots import PLOT, curves_png
from stepsight.research.training.optimizing import Machine
from stepsight.research.training.plan import Plan
from stepsight.research.training.run import is_first_process, run_training
from stepsight.research.training.state import CURVES_FILE, Epoch


@dataclass(frozen=True)
class Training:
    epochs: list[Epoch]
    best: Epoch
    """The epoch whose weights the checkpoint holds."""


def train(
    model: str,
    dataset: StrPath,
    output: StrPath,
    *,
    preset: str = "cpu",
    settings: Mapping[str, Any] | None = None,
    tasks: Iterable[str] = (),
    seed: int = 0,
    device: str = "auto",
    on_epoch: Callable[[Epoch], None] = lambda epoch: None,
    on_error: OnError = fail,
    trackers: Iterable[str] = (),
    workers: int | None = None,
    precision: str = "auto",
) -> Training:
    """Trains a model, by name or `module:Class`, into a checkpoint folder. Called again, it resumes.

    `trackers` names those of Accelerate to log to, such as "tensorboard". `workers` processes make batches ahead of
    the model, and `precision` is "float32" or "bfloat16". By default a GPU gets both, and a CPU neither.
    """
    plan = Plan.of(model, preset, settings or {}, Path(dataset), tasks_named(tasks), seed, Path(output))
    plan.require_all_read()
    logs = [trackers] if isinstance(trackers, str) else list(trackers)
    machine = Machine(Runtime(device=device), workers, precision.strip().lower())
    state = run_training(plan, Path(output), machine, on_epoch, on_error, logs)
    if is_first_process():
        write(Path(output, CURVES_FILE), curves_png(state.epochs, state.best), PLOT, inputs=[dataset])
    return Training(state.epochs, state.best)
