"""Prepares guides for training: fits the probes in closed form, and finds each item's look-alikes in other guides."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.cluster.vq import kmeans, vq
from scipy.linalg import solve

from stepsight.features.encoder import Array, Encoder, unit
from stepsight.features.store import Content, Features
from stepsight.models.ordered.head_inputs import step_places
from stepsight.models.ordered.sampling import SHOWN, TrainingGuide
from stepsight.models.ordered.sources import Probes, Source, Vectors
from stepsight.models.puzzle import Instruction

_FOLDS = 5
_COMMON_DIRECTIONS = 96
_LOOK_ALIKES = 4
_UNRELATED = 12
_MOST_STEPS = 40  # a longer guide is learned in pieces, since a table grows with the square of its items
_MOST_CANDIDATES = 20_000
_SAME = 0.97  # a cosine above which two items count as one


@dataclass(frozen=True)
class _Settings:
    adapter_ridge: float
    """Like `places_ridge`, in examples' worth of "there is nothing to learn"."""
    places_ridge: float
    nearest: int
    """Look-alikes are drawn from this many."""
    by_chance: int
    """An item's negatives that are no look-alikes."""
    nearest_share: float = 0
    """Or from this share of all, if that is more. Among thousands of screenshots, the nearest are the same screen."""


_SETTINGS = {
    "photos": _Settings(8000, 12000, 20, 1),
    "screens": _Settings(8000, 12000, 20, 1, 0.1),
    "headings": _Settings(2000, 1000, 60, 4),
}


@dataclass(frozen=True)
class LabelledGuide:
    """A guide as one source reads it."""

    steps: tuple[Instruction, ...]
    items: tuple[Content, ...]
    at: Array


def labelled_guides(source: Source, guides: Sequence[Sequence[Instruction]]) -> list[LabelledGuide]:
    found = []
    pieces = (guide[n : n + _MOST_STEPS] for guide in guides for n in range(0, len(guide), _MOST_STEPS))
    for guide in pieces:
        placed: list[tuple[int, Content]]
        if source.name != "headings":
            steps = tuple(replace(step, pictures=()) for step in guide)
            placed = [(index, picture) for index, step in enumerate(guide) for picture in step.pictures]
        else:
            steps = tuple(Instruction("", step.text) for step in guide)
            placed = [(index, step.title.strip()) for index, step in enumerate(guide) if step.title.strip()]
        if len({index for index, _ in placed}) >= (SHOWN if source.name == "headings" else 2):
            found.append(
                LabelledGuide(steps, tuple(item for _, item in placed), np.array([index for index, _ in placed]))
            )
    return found if len(found) > 1 else []


def fit_probes(
    source: Source, guides: Sequence[LabelledGuide], features: Features, start: Probes | None
) -> tuple[Probes, list[Probes]]:
    """Probes from all guides, and for each guide probes that saw neither it nor the guides most like it.

    The heads learn from the second kind, or they would trust the probes more than new guides deserve.
    """
    vectors = [source.vectors(guide.steps, guide.items, features) for guide in guides]
    typical = np.stack([own.items.mean(0) for own in vectors])
    folds = vq(typical, kmeans(typical, min(3 * _FOLDS, len(guides)), iter=3, seed=0)[0])[0] % _FOLDS
    rows = [_rows(source, guide, own) for guide, own in zip(guides, vectors, strict=True)]
    steps, items, looks, places = (np.concatenate(part) for part in zip(*rows, strict=True))
    row_folds = np.repeat(folds, [len(guide.items) for guide in guides])
    adapters = _ridge(steps, items, row_folds, _SETTINGS[source.name].adapter_ridge, start.adapter if start else None)
    placers = _ridge(looks, places, row_folds, _SETTINGS[source.name].places_ridge, start.places if start else None)
    views = np.concatenate([own.views for own in vectors], 1)
    damping = [
        (start.centres, start.commons) if start else _commons(views[:, row_folds != f]) for f in range(_FOLDS + 1)
    ]
    probes = [Probes(adapter, placer, *own) for adapter, placer, own in zip(adapters, placers, damping, strict=True)]
    return probes[-1], [probes[fold] for fold in folds]


def training_guides(
    source: Source, guides: Sequence[LabelledGuide], probes: Sequence[Probes], likeness: Encoder, features: Features
) -> list[TrainingGuide]:
    """Look-alikes are the nearest by `likeness`, as the distractors of question sets are."""
    random = np.random.default_rng(0)
    everything = list(dict.fromkeys(item for guide in guides for item in guide.items))
    candidates = [everything[index] for index in random.permutation(len(everything))[:_MOST_CANDIDATES]]

    def vectors(items: Sequence[Content]) -> Array:
        return unit(np.stack([features.get(likeness, item)["vector"] for item in items]))

    made, space, settings = [], vectors(candidates), _SETTINGS[source.name]
    count = max(settings.nearest, round(settings.nearest_share * len(candidates)))
    for guide, own_probes in zip(guides, probes, strict=True):
        cosines = vectors(guide.items) @ space.T
        allowed = np.flatnonzero(cosines.max(0) < _SAME)
        if not len(allowed):
            continue
        nearest = allowed[np.argsort(-cosines[:, allowed])[:, :count]]
        by_chance = random.choice(allowed, (len(nearest), settings.by_chance))
        hard_negatives = np.concatenate([random.permuted(nearest, axis=1)[:, :_LOOK_ALIKES], by_chance], 1)
        unrelated = random.choice(allowed, _UNRELATED)
        pool = np.union1d(hard_negatives, unrelated)
        table = source.table(guide.steps, [*guide.items, *(candidates[index] for index in pool)], features, own_probes)
        rows = (len(guide.items) + np.searchsorted(pool, part) for part in (hard_negatives, unrelated))
        made.append(TrainingGuide(source.name, table, guide.at, *rows))
    return made


def _rows(source: Source, guide: LabelledGuide, vectors: Vectors) -> tuple[Array, Array, Array, Array]:
    """A heading says where it stands by itself. A photo says so only in how it differs from its guide's others."""
    looks = vectors.looks if source.name == "headings" else vectors.looks - vectors.looks.mean(0)
    items = unit(vectors.items - vectors.items.mean(0))
    return vectors.steps[guide.at], items, looks, step_places(len(guide.steps))[guide.at]


def _ridge(inputs: Array, targets: Array, folds: Array, strength: float, start: Array | None) -> list[Array]:
    """Drawn towards `start`: one solution without each fold, and last one with all."""
    start = np.zeros((inputs.shape[1], targets.shape[1]), np.float32) if start is None else start
    inputs = inputs - inputs.mean(0)
    left = targets - inputs @ start
    squares, products = inputs.T @ inputs + np.diag(strength * (inputs.var(0) + 1e-7)), inputs.T @ left
    held_out = [(inputs[folds == fold], left[folds == fold]) for fold in range(_FOLDS + 1)]
    return [start + solve(squares - x.T @ x, products - x.T @ y, assume_a="pos") for x, y in held_out]


def _commons(views: Array) -> tuple[Array, Array]:
    """Taking them out whitens the largest principal directions, down to the spread of the first that is left alone."""
    centres = views.mean(1) if views.shape[1] else views.sum(1)
    centred = views - centres[:, None]
    spreads, directions = np.linalg.eigh(centred.swapaxes(1, 2) @ centred)
    spreads = spreads.clip(0) + spreads.mean(1, keepdims=True) / 2 + 1e-12
    first = max(spreads.shape[1] - _COMMON_DIRECTIONS, 1)
    taken = 1 - np.sqrt(spreads[:, first - 1 : first] / spreads[:, first:])
    return centres, (directions[..., first:] * np.sqrt(taken)[:, None]).swapaxes(1, 2)
