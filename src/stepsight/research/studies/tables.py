"""From the results of runs to a table with intervals."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from stepsight.features.encoder import Array
from stepsight.question import Task
from stepsight.research.evaluation import RESAMPLES, percent
from stepsight.research.studies.results import Result
from stepsight.research.studies.rows import Study, Variant
from stepsight.research.studies.runs import Trial

AVERAGE = "average"


@dataclass(frozen=True)
class Figure:
    """In percent: the mean over the seeds, with a 95% interval from resampling the test's guides."""

    accuracy: float
    ci95: tuple[float, float]
    by_seed: list[float]


@dataclass(frozen=True)
class StudyRow:
    label: str
    model: str
    published: dict[str, float]
    figures: dict[str, Figure] = field(default_factory=dict)
    """By column. Empty if the row was not run, and `problem` then says why."""
    problem: str = ""
    p_at_2: float | None = None
    not_separated_from: list[str] = field(default_factory=list)
    """The rows whose paired difference from this one, in the last column, has 0 within its interval."""
    examples: int = 0
    """Trained on in a run, over all its epochs: the mean over the row's runs."""
    cpu_seconds: float = 0.0
    checkpoints: list[str] = field(default_factory=list)
    controls: dict[str, Figure] = field(default_factory=dict)
    """The last column again, untrained or with the steps' text spoilt."""
    validation: dict[str, list[float]] = field(default_factory=dict)
    """Each run's accuracy on the validation split, "trained" and "untrained"."""
    provenance: list[dict[str, Any]] = field(default_factory=list)
    """Each run's code version, data digests and seed."""
    median_checkpoint: str | None = None
    """The run in the middle by validation accuracy, or the lower of two: the one to publish."""


@dataclass(frozen=True)
class StudyTable:
    study: str
    title: str
    columns: list[str]
    rows: list[StudyRow]
    questions: int
    guides: int
    swept: str = ""
    split: str = "test"


@dataclass(frozen=True)
class Measured:
    results: Sequence[Sequence[Result]]
    """For each trial, one a seed."""
    checkpoints: list[str]


def tabulate(study: Study, trials: Sequence[Trial], measured: Sequence[Measured | str]) -> StudyTable:
    """`measured` follows the study's variants; text there says why one has no result."""
    scorer = _Scorer(study, trials)
    hits = {
        variant.label: np.hstack([[result.correct for result in seeds] for seeds in own.results])
        for variant, own in zip(study.variants, measured, strict=True)
        if isinstance(own, Measured)
    }
    draws = {label: scorer.resampled(own.mean(0)) for label, own in hits.items()}

    def row(variant: Variant, own: Measured | str) -> StudyRow:
        published = dict(zip(scorer.paper_columns, variant.published, strict=False))
        if variant.published_p_at_2:
            published["p_at_2"] = variant.published_p_at_2
        if isinstance(own, str):
            return StudyRow(variant.label, variant.model, published, problem=own)
        mine, figures = draws[variant.label], scorer.figures(hits[variant.label])
        gaps = {label: _interval(mine[:, -1] - other[:, -1]) for label, other in draws.items()}
        results = [result for seeds in own.results for result in seeds]
        return StudyRow(
            variant.label,
            variant.model,
            published,
            figures,
            p_at_2=percent([hit for result in results for hit in result.in_top_2]),
            not_separated_from=[
                name for name, (low, high) in gaps.items() if name != variant.label and low <= 0 <= high
            ],
            examples=round(np.mean([result.examples for result in results])),
            cpu_seconds=round(float(np.mean([result.cpu_seconds for result in results])), 1),
            checkpoints=own.checkpoints,
            controls={
                name: scorer.figures(np.hstack([[r.controls[name] for r in seeds] for seeds in own.results]))[
                    scorer.columns[-1]
                ]
                for name in results[0].controls
                if all(name in result.controls for result in results)
            },
            validation={
                name: [result.validation[name] for result in results if name in result.validation]
                for name in results[0].validation
            },
            provenance=[result.provenance for result in results if result.provenance],
            median_checkpoint=_median(own),
        )

    rows = list(map(row, study.variants, measured))
    return StudyTable(study.name, study.title, scorer.columns, rows, *scorer.size, study.swept, trials[0].split)


def _median(measured: Measured) -> str | None:
    """Of the first trial's seeds. The test has no say in it."""
    runs = zip(measured.results[0], measured.checkpoints, strict=False)
    ranked = sorted((result.validation["trained"], name) for result, name in runs if result.validation)
    return ranked[(len(ranked) - 1) // 2][1] if ranked else None


class _Scorer:
    """A cell is one task of one trial. A column is the mean of its cells, as the papers' averages are."""

    def __init__(self, study: Study, trials: Sequence[Trial]) -> None:
        asked = [(number, question) for number, trial in enumerate(trials) for question in trial.questions]
        cells = sorted({(number, question.task) for number, question in asked})
        self._cell = np.array([cells.index((number, question.task)) for number, question in asked])
        guides, self._guide = np.unique([f"{number} {q.guide_id}" for number, q in asked], return_inverse=True)
        self.size = len(asked), len(guides)
        self._shape = len(guides), len(cells)
        if study.transfer:
            names = [f"{trial.dataset.resolve().name} to {trial.tested_on.resolve().name}" for trial in trials]
            names = names if len(set(names)) > 1 else ["first to second", "second to first"]
            member = {name: [cell[0] == number for cell in cells] for number, name in enumerate(names)}
        else:
            member = {task.value: [cell[1] is task for cell in cells] for task in Task if task in study.tasks}
        if len(member) > 1:
            member[AVERAGE] = [True] * len(cells)
        self.paper_columns = list(member)
        self.columns = [name for name, own in member.items() if any(own)]
        self._member = np.array([member[name] for name in self.columns], float).T
        self._draws = np.random.default_rng(0).multinomial(len(guides), [1 / len(guides)] * len(guides), RESAMPLES)

    def figures(self, hits: Array) -> dict[str, Figure]:
        """By column, from `hits` [seeds, questions]."""
        by_seed = np.array([self.scores(seed) for seed in hits])
        return {
            column: Figure(round(float(seeds.mean()), 2), _interval(drawn), seeds.round(2).tolist())
            for column, seeds, drawn in zip(self.columns, by_seed.T, self.resampled(hits.mean(0)).T, strict=True)
        }

    def scores(self, hits: Array) -> Array:
        """[columns]"""
        return self._weighted(hits, np.ones(self._shape[0]))

    def resampled(self, hits: Array) -> Array:
        """[resamples, columns], from the same draws for every row, so that differences are paired."""
        return self._weighted(hits, self._draws)

    def _weighted(self, hits: Array, guide_weights: Array) -> Array:
        sums, counts = np.zeros((2, *self._shape))
        np.add.at(sums, (self._guide, self._cell), hits)
        np.add.at(counts, (self._guide, self._cell), 1)
        sums, counts = guide_weights @ sums, guide_weights @ counts
        with np.errstate(invalid="ignore"):  # a draw may miss every guide of a rare task
            return 100 * (sums / np.maximum(counts, 1)) @ self._member / ((counts > 0) @ self._member)


def _interval(draws: Array) -> tuple[float, float]:
    low, high = np.nanpercentile(draws, [2.5, 97.5])
    return round(float(low), 2), round(float(high), 2)
