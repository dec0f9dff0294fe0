"""Accuracy with honest error bars."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stepsight.errors import InputError, OnError, fail
from stepsight.features.store import Features
from stepsight.formats.datasets.recipeqa import BadQuestionError
from stepsight.models.base import Model, Reading
from stepsight.question import Question, Task
from stepsight.research.answering import Answer, answer_questions

RESAMPLES = 2000
SCORED: tuple[Task | Reading, ...] = (*Task, Reading.SHUFFLED, Reading.IN_ORDER)


@dataclass(frozen=True)
class Outcome:
    """How one question went. `answer` is None where the model could give none, which counts as wrong."""

    qid: str
    guide: str
    task: Task | Reading
    truth: int | None
    answer: int | None = None
    scores: tuple[float, ...] = ()
    correct: bool = False
    in_top_2: bool = False


@dataclass(frozen=True)
class TaskScore:
    """Figures are in percent."""

    task: Task | Reading
    model: str
    n: int
    accuracy: float
    ci95: tuple[float, float]
    p_at_2: float
    unanswered: int


def evaluate(
    entries: Sequence[Question | BadQuestionError],
    model: Model,
    features: Features,
    text_only: bool = False,
    on_error: OnError = fail,
) -> list[Outcome]:
    """An outcome for every entry whose task is known, in order."""
    questions = [entry for entry in entries if isinstance(entry, Question)]
    if questions and all(question.answer is None for question in questions):
        raise InputError(f"{questions[0].file}: holds no answers to score against; use `stepsight answer`")
    for entry in entries:
        if isinstance(entry, BadQuestionError):
            on_error(entry)
        elif entry.answer is None:
            on_error(InputError(f'{entry.where}: no "answer" to score against'))
    answers = iter(answer_questions(questions, model, features, text_only, on_error))
    return [
        _outcome(entry, next(answers))
        if isinstance(entry, Question)
        else Outcome(entry.qid, entry.guide_id, entry.task, None)
        for entry in entries
        if entry.task is not None
    ]


def _outcome(question: Question, said: Answer | None) -> Outcome:
    known = (question.qid, question.guide_id, question.task, question.answer)
    if said is None:
        return Outcome(*known)
    return Outcome(
        *known, said.answer, said.scores, said.answer == question.answer, question.answer in said.ranking[:2]
    )


def score_tasks(outcomes: Sequence[Outcome], model: str) -> list[TaskScore]:
    scores = []
    for task in SCORED:
        if own := [outcome for outcome in outcomes if outcome.task is task]:
            hits = [outcome.correct for outcome in own]
            interval = interval_95(hits, [outcome.guide for outcome in own])
            top_2 = percent([outcome.in_top_2 for outcome in own])
            unanswered = sum(not outcome.scores for outcome in own)
            scores.append(TaskScore(task, model, len(own), percent(hits), interval, top_2, unanswered))
    return scores


def percent(values: Sequence[float]) -> float:
    return round(100 * float(np.mean(values)), 2)


def interval_95(values: Sequence[float], guides: Sequence[str]) -> tuple[float, float]:
    """A bootstrap interval of the mean, in percent. It resamples guides: one guide's questions succeed together."""
    _, group = np.unique(guides, return_inverse=True)
    sums, counts = np.bincount(group, np.asarray(values, dtype=float)), np.bincount(group)
    random = np.random.default_rng(0)
    draws = (random.integers(len(sums), size=len(sums)) for _ in range(RESAMPLES))
    low, high = np.percentile([100 * sums[draw].sum() / counts[draw].sum() for draw in draws], [2.5, 97.5])
    return round(float(low), 2), round(float(high), 2)
