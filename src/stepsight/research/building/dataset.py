"""From guides to the splits of a data set, with their questions."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, get_args

from stepsight import progress
from stepsight.errors import InputError, OnError, StepsightError
from stepsight.features.encoder import Encoder
from stepsight.features.store import Features
from stepsight.formats.datasets.folder import Split
from stepsight.guide import Guide
from stepsight.question import Question, Task
from stepsight.research.building.cleaning import cleaned
from stepsight.research.building.distractors import Pool
from stepsight.research.building.drafting import SIZE, Distractors, Drafter, items_by_step
from stepsight.research.building.splits import split_guides

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How a data set is made. docs/datasets.md explains each field."""

    seed: int
    tasks: frozenset[Task]
    split_by: str
    val: float
    test: float
    per_guide: int | None
    min_photos: int
    distractors: Distractors
    neighbours: int

    def __post_init__(self) -> None:
        if not (self.val >= 0 and self.test >= 0 and self.val + self.test <= 1):
            raise StepsightError("the shares of val and test must be 0 or more, and 1 at most together")
        if self.distractors not in get_args(Distractors):
            raise StepsightError(f"unknown distractors {self.distractors!r}: use nearest, same-guide or mixed")
        if self.neighbours < SIZE - 1 or (self.per_guide is not None and self.per_guide < 1):
            raise StepsightError(f"it takes at least {SIZE - 1} neighbours, and 1 question a guide")


@dataclass(frozen=True)
class SplitStatistics:
    """A column of the TMEG paper's Table 1. Steps, words and photos are means over the guides."""

    split: str
    guides: int
    steps: float
    words: float
    photos: float
    questions: dict[Task, int]


def build_splits(
    guides: Iterable[Guide],
    recipe: Recipe,
    photos: Encoder[Any],
    headings: Encoder[Any],
    features: Features,
    on_error: OnError,
) -> dict[str, Split]:
    guides = _with_enough_photos(cleaned(guides, photos, features, on_error), recipe.min_photos)
    if not guides:
        raise InputError("no guide to make questions from")
    # A small collection needs more questions of each guide to train on.
    per_guide = recipe.per_guide or max(1, min(8, 4000 // len(guides)))
    splits = {}
    for name, own in split_guides(guides, recipe.split_by, recipe.val, recipe.test, recipe.seed).items():
        textual = pool_of(own, Task.TEXTUAL_CLOZE, headings, features, recipe.neighbours)
        visual = pool_of(own, Task.VISUAL_CLOZE, photos, features, recipe.neighbours)
        questions: list[Question] = []
        for guide in progress.track(own, f"Drawing questions ({name})", len(own)):
            for task in recipe.tasks:
                source = textual if task is Task.TEXTUAL_CLOZE else visual
                questions += Drafter(guide, task, source, recipe.distractors, recipe.seed).questions(per_guide)
        splits[name] = Split(own, sorted(questions, key=lambda question: question.qid))
    _check_filled(splits, recipe)
    return splits


def pool_of(guides: Sequence[Guide], task: Task, encoder: Encoder[Any], features: Features, neighbours: int) -> Pool:
    items = (item for guide in guides for step in items_by_step(guide, task) for item in step)
    return Pool(items, encoder, features, neighbours)


def statistics(name: str, split: Split) -> SplitStatistics:
    counts = {task: sum(question.task is task for question in split.questions) for task in Task}
    return SplitStatistics(
        name,
        len(split.guides),
        round(fmean(len(guide.steps) for guide in split.guides), 2),
        round(fmean(sum(len(step.text.split()) for step in guide.steps) for guide in split.guides), 2),
        round(fmean(len(guide.placed_photos) for guide in split.guides), 2),
        {task: count for task, count in counts.items() if count},
    )


def _with_enough_photos(guides: list[Guide], least: int) -> list[Guide]:
    kept = [guide for guide in guides if len(guide.placed_photos) >= least]
    if not kept:
        return guides  # a collection without photos still gives textual cloze
    if len(kept) < len(guides):
        log.info("Guides left out for having fewer than %d photos: %d", least, len(guides) - len(kept))
    return kept


def _check_filled(splits: dict[str, Split], recipe: Recipe) -> None:
    empty = [name for name, split in splits.items() if not split.questions]
    if empty:
        steps = 2 * SIZE - 1 if recipe.distractors == "same-guide" else SIZE
        raise InputError(
            f"no question can be made for {' or '.join(empty)}: a split needs guides in which {steps} steps have a "
            "photo or a heading of their own; add guides, or change --val, --test or --seed"
        )
