"""Scores placing on guides whose photos stand at their true steps: they are taken out, and placed again."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from stepsight import progress
from stepsight.errors import InputError, OnError
from stepsight.features.store import Features
from stepsight.guide import Guide, Photo
from stepsight.models.base import AffinityModel, Reading
from stepsight.placing.roll import Placement, Roll, pictures_of
from stepsight.research.evaluation import Outcome, TaskScore, percent, score_tasks


@dataclass(frozen=True)
class PlacingScore(TaskScore):
    """`n` counts photos. `p_at_2` is how often the true step is the proposed one or the runner-up."""

    exact: float
    """The guides with every photo right."""
    kendall: float | None
    """Kendall's tau between true and proposed steps, from -100 to 100: the mean over the guides that have an order."""


def evaluate_placing(
    guides: Iterable[Guide], model: AffinityModel, features: Features, on_error: OnError
) -> list[Outcome]:
    """An outcome for each task and photo, with its name as `qid`. `truth` and `answer` are steps, from 1."""
    outcomes: list[Outcome] = []
    for guide in progress.track(guides, "Placing", None):
        outcomes += _outcomes(guide, model, features, lambda e, at=guide.where: on_error(type(e)(f"{at}: {e}")))  # type: ignore[misc]
        features.forget_photos()
    return outcomes


def score_placing(outcomes: Sequence[Outcome], model: str) -> list[TaskScore]:
    scores: list[TaskScore] = []
    for score in score_tasks(outcomes, model):
        # Runs, since two guides may have one id.
        runs = groupby(outcomes, lambda outcome: (outcome.guide, outcome.task))
        guides = [list(own) for (_, task), own in runs if task is score.task]
        taus = [tau for own in guides if (tau := _kendall(own)) is not None]
        exact = percent([all(outcome.correct for outcome in own) for own in guides])
        scores.append(PlacingScore(**vars(score), exact=exact, kendall=percent(taus) if taus else None))
    return scores


def _outcomes(guide: Guide, model: AffinityModel, features: Features, on_error: OnError) -> Iterator[Outcome]:
    pictures = dict(pictures_of([photo for _, photo in guide.placed_photos], features, on_error))
    places = {(pictures.get(p, p), number): p for number, step in enumerate(guide.steps, 1) for p in step.photos}
    steps = Counter(content for content, _ in places)
    truth = {photo: number for (content, number), photo in places.items() if steps[content] == 1}  # else it has none
    bare = replace(guide, steps=tuple(replace(step, photos=()) for step in guide.steps), loose_photos=())
    in_order = [photo for photo in truth if photo in pictures]
    for task, photos in (
        (Reading.SHUFFLED, sorted(in_order, key=lambda photo: pictures[photo].digest)),
        (Reading.IN_ORDER, in_order),
    ):
        said = _placed(bare, photos, task is Reading.IN_ORDER, model, features, on_error) if photos else {}
        for photo, step in truth.items():
            if own := said.get(photo):
                hits = own.step == step, step in (own.step, own.runner_up)
                yield Outcome(photo.name, guide.id, task, step, own.step, (own.confidence,), *hits)
            else:
                yield Outcome(photo.name, guide.id, task, step)


def _placed(
    guide: Guide, photos: Sequence[Photo], in_order: bool, model: AffinityModel, features: Features, on_error: OnError
) -> dict[Photo, Placement]:
    try:
        roll = Roll([guide], photos, model, features, in_order=in_order, on_error=on_error)
    except InputError as error:
        on_error(error)
        return {}
    return dict(zip(roll.photos, roll.placements(roll.solve()), strict=True))


def _kendall(outcomes: Sequence[Outcome]) -> float | None:
    """Over the pairs of photos from different steps. One that was put at a single step, or at none, counts as 0."""
    steps = np.array([(outcome.truth, outcome.answer) for outcome in outcomes], float).T
    true, said = np.nan_to_num(np.sign(steps[:, :, None] - steps[:, None]))
    return float((true * said).sum() / pairs) if (pairs := np.abs(true).sum()) else None
