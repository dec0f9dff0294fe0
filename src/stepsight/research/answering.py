"""Puts questions to a model."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stepsight import progress
from stepsight.errors import InputError, MissingPhotoError, OnError, StepsightError, fail
from stepsight.features.encoder import Array
from stepsight.features.store import Features
from stepsight.models.base import Model
from stepsight.models.puzzle import Puzzle, blind
from stepsight.question import Question, Task

_BATCH = 16


@dataclass(frozen=True)
class Answer:
    qid: str
    answer: int
    """The index of the best choice, from 0."""
    scores: tuple[float, ...]
    ranking: tuple[int, ...]
    """Every choice's index, the best first."""
    judged: bool | None = None
    """None without a judge. False where it failed, and this is the local model's answer."""


def prepare_puzzles(
    questions: Sequence[Question], model: Model, features: Features, text_only: bool = False, on_error: OnError = fail
) -> dict[int, Puzzle]:
    """The questions that the model can take, by their index, with their features encoded."""
    puzzles = blind_questions(questions, model, features, text_only, on_error)
    return encoded_puzzles(puzzles, questions, model, features, on_error)


def blind_questions(
    questions: Sequence[Question], model: Model, features: Features, text_only: bool = False, on_error: OnError = fail
) -> dict[int, Puzzle]:
    puzzles = {}
    for index, question in enumerate(questions):
        try:
            if question.task not in model.tasks:
                raise InputError(f"this model does not answer {question.task}")
            puzzles[index] = blind(question, features, model.reads_step_photos and not text_only)
        except InputError as error:
            is_spare = isinstance(error, MissingPhotoError) and question.task is Task.TEXTUAL_CLOZE
            on_error(type(error)(f"{question.where}: {error}{' (--text-only answers without it)' * is_spare}"))
    return puzzles


def encoded_puzzles(
    puzzles: dict[int, Puzzle], questions: Sequence[Question], model: Model, features: Features, on_error: OnError
) -> dict[int, Puzzle]:
    """Encodes their features, and takes out those with a photo that cannot be read."""
    if failures := features.prepare(need for puzzle in puzzles.values() for need in model.needs(puzzle)):
        for index, puzzle in list(puzzles.items()):
            if failure := next((failures[item] for _, item in model.needs(puzzle) if item in failures), None):
                del puzzles[index]
                on_error(type(failure)(f"{questions[index].where}: {failure}"))
    return puzzles


def answer_questions(
    questions: Sequence[Question], model: Model, features: Features, text_only: bool = False, on_error: OnError = fail
) -> list[Answer | None]:
    """One entry a question; None where `on_error` was told why it has no answer."""
    puzzles = prepare_puzzles(questions, model, features, text_only, on_error)
    answers: list[Answer | None] = [None] * len(questions)
    scored = score_puzzles(list(puzzles.values()), model, features, "Answering")
    for scores, (index, puzzle) in zip(scored, puzzles.items(), strict=True):
        judged = model.was_judged(puzzle)
        if judged is False and np.isnan(scores).all():  # `vlm` without its judge's answer, which has been reported
            continue
        if scores.shape != (len(puzzle.choices),) or not np.isfinite(scores).all():
            on_error(InputError(f"{questions[index].where}: the model gave no finite score for each choice"))
            continue
        ranking = rank_choices(puzzle, scores)
        answers[index] = Answer(questions[index].qid, ranking[0], tuple(scores.tolist()), ranking, judged)
    return answers


def rank_choices(puzzle: Puzzle, scores: Array) -> tuple[int, ...]:
    """Best first. A hash of their content orders tied choices, so that no position is favoured."""

    def lot(index: int) -> bytes:
        return hashlib.sha256(ascii((puzzle.items, puzzle.choices[index])).encode()).digest()

    return tuple(sorted(range(len(scores)), key=lambda index: (-scores[index], lot(index))))


def score_puzzles(puzzles: Sequence[Puzzle], model: Model, features: Features, description: str) -> list[Array]:
    """Puzzles of one guide go into the same batch, where a model may read the guide once."""
    order = sorted(range(len(puzzles)), key=lambda index: [step.words for step in puzzles[index].steps[:2]])
    scored: dict[int, Array] = {}
    with progress.task(description, len(puzzles)) as advance:
        for first in range(0, len(order), _BATCH):
            batch = order[first : first + _BATCH]
            scores = model.choice_scores([puzzles[index] for index in batch], features)
            if len(scores) != len(batch):
                raise StepsightError(f"{type(model).__name__} scored {len(scores)} of {len(batch)} questions")
            scored.update((index, np.asarray(row, dtype=float)) for index, row in zip(batch, scores, strict=True))
            advance(len(batch))
    return [scored[index] for index in range(len(puzzles))]
