"""How far a set of questions can be answered without understanding its guides."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np
from natsort import natsort_key
from scipy.optimize import minimize
from scipy.special import softmax

from stepsight.errors import InputError, OnError
from stepsight.features.encoder import Array, unit
from stepsight.features.store import Content, Features, Picture
from stepsight.models.hasty_student import HastyStudent
from stepsight.models.puzzle import Puzzle
from stepsight.question import Question, Task
from stepsight.research.answering import prepare_puzzles, score_puzzles
from stepsight.research.evaluation import interval_95, percent
from stepsight.research.overlap import asked_photos, shared_guides
from stepsight.research.plain_rivals import ColourHistogram, OrderedWordOverlap

_FOLDS = 5
_DECAY = 1.0  # the weights' prior: it keeps a fit on a few questions finite


@dataclass(frozen=True)
class Shortcut:
    """The accuracy, in percent, of one way to answer without understanding the guide."""

    split: str
    task: Task
    shortcut: str
    n: int
    chance: float
    accuracy: float
    ci95: tuple[float, float]
    above_chance: bool
    """Whether the whole interval lies above chance."""


@dataclass(frozen=True)
class Overlap:
    splits: tuple[str, str]
    guides: list[str]
    """The ids, in the second split, of the guides that both have."""
    photos: int


def find_shortcuts(
    split: str, questions: Sequence[Question], student: HastyStudent, features: Features, on_error: OnError
) -> Iterator[Shortcut]:
    puzzles = prepare_puzzles(questions, student, features, on_error=on_error)
    for task in Task:
        indices = [index for index, puzzle in puzzles.items() if puzzle.task is task]
        if not indices:
            continue
        asked, blinded = [questions[index] for index in indices], [puzzles[index] for index in indices]
        uses = Counter(choice for puzzle in blinded for choice in puzzle.choices)
        widest = max(len(question.choices) for question in asked)
        scores = {
            "position": _learned([np.eye(widest)[: len(question.choices)] for question in asked], asked),
            "choices alone": _learned([_choice_traits(p, uses, student, features) for p in blinded], asked),
            "Hasty Student": score_puzzles(blinded, student, features, "Hasty Student"),
        }
        if task is Task.TEXTUAL_CLOZE:
            scores["word overlap"] = score_puzzles(blinded, OrderedWordOverlap(), features, "Word overlap")
        else:
            scores["colours"] = score_puzzles(blinded, ColourHistogram(), features, "Colours")
            scores["file names"] = list(map(_name_scores, asked))
        chance = percent([1 / len(question.choices) for question in asked])
        for name, rows in scores.items():
            hits = [_share_of_hit(row, question.answer) for row, question in zip(rows, asked, strict=True)]
            interval = interval_95(hits, [question.guide_id for question in asked])
            yield Shortcut(split, task, name, len(asked), chance, percent(hits), interval, interval[0] > chance)


def find_overlaps(splits: Mapping[str, Sequence[Question]], features: Features) -> list[Overlap]:
    """Photos are the same if their files are. A step's own photo need not be there."""
    pictures: dict[str, set[Picture]] = {name: set() for name in splits}
    for name, questions in splits.items():
        for photo in {p for q in questions for p in (*asked_photos(q), *(p for step in q.steps for p in step.photos))}:
            with suppress(InputError):
                pictures[name].add(features.picture(photo))
    return [
        Overlap((first, second), shared_guides(splits[first], splits[second]), len(pictures[first] & pictures[second]))
        for first, second in combinations(splits, 2)
    ]


def _share_of_hit(scores: Array, answer: int | None) -> float:
    """Choices that tie for the best share the credit."""
    best = np.isclose(scores, scores.max(), rtol=0, atol=1e-9)
    return float(best[answer] / best.sum())


def _choice_traits(
    puzzle: Puzzle, uses: Counter[tuple[Content, ...]], student: HastyStudent, features: Features
) -> Array:
    """[choices, traits]: how central each is among the others, how large, and how often it is a choice in the set."""
    if puzzle.task is Task.VISUAL_ORDERING:
        pairs = [set(combinations(order, 2)) for order in puzzle.choices]
        return np.array([[sum(len(own & other) for other in pairs)] for own in pairs], float)
    encoders = {item: encoder for encoder, item in student.needs(puzzle)}
    vectors = np.array([features.get(encoders[choice[0]], choice[0])["vector"] for choice in puzzle.choices], float)
    cosines, distances = unit(vectors) @ unit(vectors).T, np.linalg.norm(vectors[:, None] - vectors, axis=2)
    sizes = [
        len(c[0].strip()) if isinstance(c[0], str) else np.linalg.norm(v)
        for c, v in zip(puzzle.choices, vectors, strict=True)
    ]
    counts = [uses[choice] for choice in puzzle.choices]
    return np.column_stack([cosines.mean(1), distances.mean(1), np.log1p(np.array(sizes)), np.log(counts)])


def _learned(traits: Sequence[Array], questions: Sequence[Question]) -> list[Array]:
    """Scores from a linear model of the choices' traits, each fitted on the questions of other guides."""
    counts = np.array([len(rows) for rows in traits])
    real = np.arange(counts.max()) < counts[:, None]
    table = np.zeros((*real.shape, traits[0].shape[1]))
    table[real] = np.concatenate([rows - rows.mean(0) for rows in traits])
    table /= np.maximum(table[real].std(0), 1e-6)
    right = np.arange(real.shape[1]) == np.array([question.answer for question in questions])[:, None]
    folds = np.unique([question.guide_id for question in questions], return_inverse=True)[1] % _FOLDS
    scores = np.zeros(real.shape)
    for fold in np.unique(folds):
        objective = _log_loss(table[folds != fold], real[folds != fold], right[folds != fold])
        scores[folds == fold] = table[folds == fold] @ minimize(objective, np.zeros(table.shape[2]), jac=True).x
    return [row[:count] for row, count in zip(scores, counts, strict=True)]


def _log_loss(table: Array, real: Array, right: Array) -> Callable[[Array], tuple[float, Array]]:
    def value_and_gradient(weights: Array) -> tuple[float, Array]:
        chances = softmax(np.where(real, table @ weights, -np.inf), axis=1)
        value = _DECAY * weights @ weights / 2 - np.log(chances[right] + 1e-300).sum()
        return value, _DECAY * weights + np.einsum("qc,qct->t", chances - right, table)

    return value_and_gradient


def _name_scores(question: Question) -> Array:
    """Prefers a sequence whose names start alike and stand in natural order, as `<recipe>_<step>_<n>.jpg` do."""

    def name(item: object) -> str:
        return getattr(item, "name", "")

    names = Puzzle(
        question.task,
        (),
        tuple(None if item is None else name(item) for item in question.items),
        tuple(tuple(map(name, choice)) for choice in question.choices),
    )

    def score(first: str, second: str) -> float:
        alike = len(os.path.commonprefix([first, second]).rstrip("0123456789"))  # noqa: RUF071 (names, not paths)
        return alike + 0.5 * (natsort_key(first) < natsort_key(second))

    return np.array([sum(score(str(a), str(b)) for a, b in pairwise(sequence)) for sequence in names.sequences], float)
