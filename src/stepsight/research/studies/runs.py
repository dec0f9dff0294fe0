"""Which runs some studies need. A run is named by all that decides its result, so studies share it."""

import hashlib
import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any

from stepsight.errors import InputError, OnError, StepsightError
from stepsight.formats.datasets.folder import split_file
from stepsight.formats.datasets.recipeqa import read_questions
from stepsight.models import MODELS, checkpoint_folder, load_model, model_class
from stepsight.models.settings import changed, setting_name
from stepsight.models.trainable import TrainableModel
from stepsight.question import Question, Task
from stepsight.research.overlap import shared_guides
from stepsight.research.studies.rows import Study, Variant
from stepsight.research.training.plan import Plan


@dataclass(frozen=True, eq=False)
class Trial:
    """A data set to train on, and the questions to test on."""

    dataset: Path
    tested_on: Path
    tasks: frozenset[Task]
    questions: Sequence[Question]
    has_step_photos: bool
    split: str = "test"

    @property
    def file(self) -> Path:
        return split_file(self.tested_on, self.split)


@dataclass(frozen=True)
class Run:
    model: str
    plan: Plan | None
    """None for a model that needs no training."""
    trial: Trial
    options: Mapping[str, Any] = field(default_factory=dict)
    """Of such a model."""

    @cached_property
    def name(self) -> str:
        """Of its checkpoint's folder."""
        if self.plan is None:
            return " ".join([self.model, *map(str, self.options.values())])
        described = json.dumps(self.plan.description(), sort_keys=True)
        return f"{self.model.replace(':', '-')}-{hashlib.sha256(described.encode()).hexdigest()[:10]}"


def trials_of(
    dataset: Path, tested_on: Path, split: str, wanted: Collection[frozenset[Task]], on_error: OnError
) -> list[Trial]:
    """One for each set of tasks. If `on_error` lets a guide that was trained on pass, it is left out of the test."""
    used = [name for name in ("train", "val") if name != split]
    seen = [q for name in used for q in read_questions(split_file(dataset, name), on_error=on_error)]
    file = split_file(tested_on, split)
    test = read_questions(file, on_error=on_error)
    if shared := shared_guides(seen, test):
        on_error(
            InputError(
                f"{file}: shares guides with the training or validation split of {dataset}: {shared[0]}"
                + (f" and {len(shared) - 1} more" if shared[1:] else "")
            )
        )
    for question in test:
        if question.answer is None:
            on_error(InputError(f'{question.where}: no "answer" to score against'))
    left_out = set(shared)
    test = [question for question in test if question.answer is not None and question.guide_id not in left_out]
    has_step_photos = any(step.photos for question in seen for step in question.steps)
    return [
        Trial(dataset, tested_on, tasks, [q for q in test if q.task in tasks], has_step_photos, split)
        for tasks in wanted
    ]


def runs_of(
    variant: Variant,
    trial: Trial,
    preset: str,
    settings: Mapping[str, Any],
    seeds: Sequence[int],
    begun: Sequence[Path] = (),
) -> list[Run]:
    """The row's own settings outrank the user's. `begun` are the runs that this row had when it was last written."""
    if not _config_of(variant.model):
        return [Run(variant.model, None, trial, variant.settings)]
    of_preset = {"cpu": variant.on_a_cpu, "paper": variant.on_a_gpu}.get(preset.lower(), {})
    chosen = {**of_preset, **_settings_for(variant.model, settings), **variant.settings}

    def run(seed: int) -> Run:
        def planned(folder: Path | None) -> Run:
            return Run(
                variant.model, Plan.of(variant.model, preset, chosen, trial.dataset, trial.tasks, seed, folder), trial
            )

        # A run's name covers its seed and its data, so only the right one has the name that it would be given.
        return next((own for folder in begun if (own := planned(folder)).name == folder.name), None) or planned(None)

    return list(map(run, seeds))


def tasks_of(model: str) -> frozenset[Task]:
    return (load_model(model) if _is_checkpoint(model) else model_class(model)).tasks


def require_known(settings: Mapping[str, Any], studies: Sequence[Study]) -> None:
    """Each setting must be one of some model in these studies."""
    models = sorted({variant.model for study in studies for variant in study.variants if _config_of(variant.model)})
    for key, value in settings.items():
        if not any(_settings_for(model, {key: value}) for model in models):
            scope, _, name = key.rpartition(".")
            scope = next((model for model in models if model.lower() == scope.lower()), scope)
            if not models or (scope and scope not in models):
                raise StepsightError(f"setting {key}: no such model is trained in this study")
            changed(_config_of(scope or models[-1]), {name: value})  # raises, with advice


def _settings_for(model: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """`KEY` is for every model that has it, and `MODEL.KEY` for one."""
    known = {field.name for field in fields(_config_of(model))}
    given = {setting_name(key): value for key, value in settings.items()}
    scoped = {name: f"{setting_name(model)}.{name}" for name in known}
    return {name: given[key] for name in known for key in (name, scoped[name]) if key in given}


def _config_of(model: str) -> Any:
    """None for a model that is tested as it is."""
    if _is_checkpoint(model):
        return None
    kind = model_class(model)
    return kind.presets["cpu"] if issubclass(kind, TrainableModel) else None


def _is_checkpoint(model: str) -> bool:
    return model not in MODELS and checkpoint_folder(model) is not None
