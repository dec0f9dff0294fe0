"""Two models on the same questions."""

from collections.abc import Sequence
from dataclasses import dataclass

from stepsight.formats.datasets.recipeqa import BadQuestionError
from stepsight.models.base import Reading
from stepsight.question import Question, Task
from stepsight.research.evaluation import SCORED, Outcome, interval_95, percent


@dataclass(frozen=True)
class Disagreement:
    """Indices into `choices`, or for a placed photo steps from 1. An answer is None where a model gave none."""

    qid: str
    guide: str
    choices: list[str]
    truth: int | None
    answer: int | None
    other_answer: int | None


@dataclass(frozen=True)
class Comparison:
    """On one task, in percent. `difference` is the first model's accuracy less the other's."""

    task: Task | Reading
    other_model: str
    other_accuracy: float
    difference: float
    difference_ci95: tuple[float, float]
    only_model_right: int
    only_other_right: int
    disagreements: list[Disagreement]


def compare_outcomes(
    first: Sequence[Outcome],
    other: Sequence[Outcome],
    other_model: str,
    entries: Sequence[Question | BadQuestionError] | None = None,
) -> list[Comparison]:
    """The interval is of the paired difference: what both models get right, or wrong, adds nothing to its width.

    `entries` are the questions, where the outcomes are of questions.
    """
    questions = [None] * len(first) if entries is None else [entry for entry in entries if entry.task is not None]
    asked = list(zip(questions, first, other, strict=True))
    comparisons = []
    for task in SCORED:
        own = [(entry, ours, theirs) for entry, ours, theirs in asked if ours.task is task]
        if not own:
            continue
        gains = [ours.correct - theirs.correct for _, ours, theirs in own]
        disagreements = [
            Disagreement(ours.qid, ours.guide, _choices(entry), ours.truth, ours.answer, theirs.answer)
            for entry, ours, theirs in own
            if ours.answer != theirs.answer
        ]
        accuracy = percent([theirs.correct for _, _, theirs in own])
        interval = interval_95(gains, [ours.guide for _, ours, _ in own])
        comparisons.append(
            Comparison(
                task, other_model, accuracy, percent(gains), interval, gains.count(1), gains.count(-1), disagreements
            )
        )
    return comparisons


def _choices(question: object) -> list[str]:
    choices = question.choices if isinstance(question, Question) else ()
    return [", ".join(item if isinstance(item, str) else item.name for item in choice) for choice in choices]
