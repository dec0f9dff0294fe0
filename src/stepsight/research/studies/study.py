"""Runs studies: checks all that it can, says how many runs there are, and does them one by one."""

import logging
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from stepsight.errors import InputError, OnError, StepsightError
from stepsight.features.encoder import Runtime
from stepsight.research.studies.record import recorded_runs
from stepsight.research.studies.results import Result, is_done, result_of
from stepsight.research.studies.rows import Study, Variant
from stepsight.research.studies.runs import Run, Trial, require_known, runs_of, tasks_of, trials_of
from stepsight.research.studies.tables import Measured, StudyTable, tabulate

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Conditions:
    """What is the same for every row."""

    dataset: Path
    other: Path | None
    preset: str
    settings: Mapping[str, Any]
    seeds: Sequence[int]
    controls: bool = True
    split: str = "test"
    test_on: Path | None = None


def narrowed(
    studies: Sequence[Study], models: Collection[str], own_models: Sequence[str], conditions: Conditions
) -> list[Study]:
    """What can be decided without the data: the rows of `models`, or all, a row for each of the user's own models,
    and whether the settings are known."""
    for model in dict.fromkeys(own_models):
        studies = _with_row(studies, model)
    offered = sorted({variant.model for study in studies for variant in study.variants})
    if unknown := set(models) - set(offered):
        raise StepsightError(
            f"no row of this study has the model {min(unknown)}: use {', '.join(offered)}, or give it one with --add"
        )
    kept = {*(models or offered), *own_models}
    studies = [replace(s, variants=tuple(v for v in s.variants if v.model in kept)) for s in studies]
    studies = [study for study in studies if study.variants]
    if conditions.other is None and any(study.transfer for study in studies):
        studies = _without(studies, [s for s in studies if s.transfer], "needs a second data set: give --other")
    if conditions.test_on and all(study.transfer for study in studies):
        raise StepsightError("the study transfer tests on DATASET and --other, and takes no --test-on")
    require_known(conditions.settings, studies)
    return studies


def _with_row(studies: Sequence[Study], model: str) -> list[Study]:
    tasks = tasks_of(model)
    fitting = [study for study in studies if study.tasks <= tasks and not study.swept]
    if not fitting:
        why = (
            f"its rows are values of {studies[0].swept}"
            if studies[0].swept
            else "the model does not answer all its tasks"
        )
        raise StepsightError(f"the study {studies[0].name} has no row for {model}: {why}")
    row = Variant(f"{model}, added", model)
    return [replace(study, variants=(*study.variants, row)) if study in fitting else study for study in studies]


class StudyRunner:
    def __init__(
        self, studies: Sequence[Study], conditions: Conditions, folder: Path, runtime: Runtime, on_error: OnError
    ) -> None:
        self._conditions, self._folder, self._runtime, self._on_error = conditions, folder, runtime, on_error
        self._trials = self._trials_of(studies)
        unasked = [study for study in studies if not all(trial.questions for trial in self._trials[study.name])]
        self._studies = _without(studies, unasked, "finds no test question of its tasks")
        self._runs = {
            (study.name, variant.label): self._runs_of(study, variant)
            for study in self._studies
            for variant in study.variants
        }
        self._results: dict[tuple[str, Trial], Result | str] = {}
        distinct = {(run.name, run.trial): run for row in self._runs.values() for seeds in row for run in seeds}
        self._total = len(distinct)
        trained = {run.name for run in distinct.values() if run.plan}
        to_do = {run.name for run in distinct.values() if run.plan and not is_done(run, folder, conditions.controls)}
        log.info(
            "Training runs: %d, of which %d are done and %d to do. Results to gather: %d",
            *(len(trained), len(trained - to_do), len(to_do), self._total),
        )

    @property
    def names(self) -> list[str]:
        return [study.name for study in self._studies]

    def tables(self, on_failure: OnError) -> Iterator[StudyTable]:
        """Each study's table, as soon as its runs are done."""
        for study in self._studies:
            measured = [self._measure(study, variant, on_failure) for variant in study.variants]
            yield tabulate(study, self._trials[study.name], measured)

    def _trials_of(self, studies: Sequence[Study]) -> dict[str, list[Trial]]:
        first, second = self._conditions.dataset, self._conditions.other
        plain = [(first, self._conditions.test_on or first)]
        pairs = {s.name: [(first, second), (second, first)] if s.transfer and second else plain for s in studies}
        found = {}
        for pair in dict.fromkeys(pair for own in pairs.values() for pair in own):
            for trial in trials_of(*pair, self._conditions.split, {study.tasks for study in studies}, self._on_error):
                found[pair, trial.tasks] = trial
        return {study.name: [found[pair, study.tasks] for pair in pairs[study.name]] for study in studies}

    def _runs_of(self, study: Study, variant: Variant) -> list[list[Run]]:
        trials, given = self._trials[study.name], self._conditions
        if variant.needs_step_photos and not all(trial.has_step_photos for trial in trials):
            return []
        begun = recorded_runs(self._folder, study, variant, given.preset, given.settings)
        return [runs_of(variant, trial, given.preset, given.settings, given.seeds, begun) for trial in trials]

    def _measure(self, study: Study, variant: Variant, on_failure: OnError) -> Measured | str:
        runs = self._runs[study.name, variant.label]
        if not runs:
            return "the training guides have no photos"
        tried = [[self._result(run, f"{study.name}, {variant.label}", on_failure) for run in seeds] for seeds in runs]
        if failures := [result for seeds in tried for result in seeds if isinstance(result, str)]:
            return failures[0]
        results = [[result for result in seeds if isinstance(result, Result)] for seeds in tried]
        return Measured(results, [f"runs/{run.name}" for seeds in runs for run in seeds if run.plan])

    def _result(self, run: Run, label: str, on_failure: OnError) -> Result | str:
        key = (run.name, run.trial)
        if key not in self._results:
            if not is_done(run, self._folder, self._conditions.controls):
                log.info("Result %d of %d: %s (%s)", len(self._results) + 1, self._total, label, run.name)
            try:
                self._results[key] = result_of(
                    run, self._folder, self._runtime, self._on_error, self._conditions.controls
                )
            except Exception as error:  # such as a GPU's memory running out: the other runs may well fit
                cause = str(error) if isinstance(error, StepsightError) else f"{type(error).__name__}: {error}"
                self._results[key] = failure = cause.strip().partition("\n")[0]
                on_failure(InputError(f"{label}: {failure}"))
        return self._results[key]


def _without(studies: Sequence[Study], impossible: Sequence[Study], reason: str) -> list[Study]:
    if len(impossible) == len(studies):
        raise StepsightError(f"the study {impossible[0].name} {reason}")
    for study in impossible:
        log.warning("the study %s is left out, as it %s", study.name, reason)
    return [study for study in studies if study not in impossible]
