"""Draws samples from a guide whose photos, or headings, are known to be at the right steps.

A sample is a batch of inputs with its targets. It is drawn anew each time, so no two epochs are alike.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np
from numpy.random import Generator

from stepsight.align.repairs import REPAIR_SHARES
from stepsight.features.encoder import Array, Arrays
from stepsight.models.base import Reading
from stepsight.models.ordered.head_inputs import Table
from stepsight.models.ordered.heads import question_inputs, roll_inputs
from stepsight.question import Task

SHOWN = 4
"""The items of a question, and its choices."""
_QUESTIONS = 6
_ROLLS = 4
_PAGES = 16
_MOST_PHOTOS = 24
_ORDERS = np.array(list(permutations(range(SHOWN))))
_RESTS = np.array([np.delete(np.arange(SHOWN), out) for out in range(SHOWN)])


@dataclass(frozen=True)
class TrainingGuide:
    source: str
    table: Table
    """The guide's own items in step order, then items of other guides."""
    at: Array
    """[own items]: the step of each."""
    hard_negatives: Array
    """[own items, some]: for each, items of other guides that could be taken for it."""
    unrelated: Array
    """Items of other guides, drawn by chance."""


def samples(guide: TrainingGuide, random: Generator) -> Iterator[tuple[str, Arrays]]:
    """Each with its kind, which is a `Reading`."""
    if len(set(guide.at)) >= SHOWN:
        if guide.source == "headings":
            yield Reading.QUESTION, _cloze(guide, random, 4 * _QUESTIONS, own_share=0.15)
        else:
            yield Reading.QUESTION, _cloze(guide, random, 2 * _QUESTIONS, own_share=0.4)
            yield Reading.QUESTION, _coherence(guide, random)
            yield Reading.QUESTION, _ordering(guide, random)
    if guide.source != "headings":
        yield Reading.IN_ORDER, _rolls(_varied(guide, random), random)
        yield Reading.SHUFFLED, _rolls(_varied(guide, random), random)
        yield Reading.PUBLISHED, _pages(_varied(guide, random), random)


def _sequence(guide: TrainingGuide, random: Generator) -> Array:
    """Items of different steps, in order."""
    shuffled = random.permutation(len(guide.at))
    one_a_step = shuffled[np.unique(guide.at[shuffled], return_index=True)[1]]
    return np.sort(random.choice(one_a_step, SHOWN, replace=False))


def _cloze(guide: TrainingGuide, random: Generator, count: int, own_share: float) -> Arrays:
    """In `own_share` of them the wrong choices come from the guide itself. The first choice is right, as in all."""
    sequences = np.stack([np.tile(_sequence(guide, random), (SHOWN, 1)) for _ in range(count)])
    blanks = random.integers(SHOWN, size=count)
    for choices, blank in zip(sequences, blanks, strict=True):
        steps = guide.at[choices[0]]
        before, after = np.array([-1, *steps, np.inf])[[blank, blank + 2]]
        elsewhere = np.flatnonzero(~np.isin(guide.at, steps) & ((guide.at < before) | (guide.at > after)))
        own = random.permutation(elsewhere) if random.random() < own_share else elsewhere[:0]
        choices[1:, blank] = [*own, *random.choice(guide.hard_negatives[choices[0, blank]], SHOWN - 1)][: SHOWN - 1]
    inputs = question_inputs(Task.VISUAL_CLOZE, guide.table, sequences, sequences, np.tile(blanks[:, None], SHOWN))
    return inputs | {"at": guide.at[sequences[:, 0]]}


def _coherence(guide: TrainingGuide, random: Generator) -> Arrays:
    shown = np.stack([_sequence(guide, random) for _ in range(_QUESTIONS)])
    out = np.stack([random.permutation(SHOWN) for _ in shown])
    for row, intruder in zip(shown, out[:, 0], strict=True):
        row[intruder] = random.choice(guide.hard_negatives[row[intruder]])
    rests = np.take_along_axis(shown[:, None], _RESTS[out], -1)
    inputs = question_inputs(Task.VISUAL_COHERENCE, guide.table, rests, shown[:, None], out)
    return inputs | {"at": guide.at[rests[:, 0]]}


def _ordering(guide: TrainingGuide, random: Generator) -> Arrays:
    def orders() -> Array:
        return np.concatenate([_ORDERS[:1], random.choice(_ORDERS[1:], SHOWN - 1, replace=False)])

    sequences = np.stack([_sequence(guide, random)[orders()] for _ in range(_QUESTIONS)])
    inputs = question_inputs(Task.VISUAL_ORDERING, guide.table, sequences, sequences, np.zeros(0))
    return inputs | {"at": guide.at[sequences[:, 0]]}


def _varied(guide: TrainingGuide, random: Generator) -> TrainingGuide:
    """Now and then with steps joined, since authors also take several photos of a step."""
    table, size = guide.table, random.choice([1, 2, 3], p=[0.8, 0.14, 0.06])
    starts = np.arange(0, len(table.traits), size)
    if size == 1 or len(starts) < 3:
        return guide
    counts = np.diff([*starts, len(table.traits)]).astype(np.float32)[:, None]
    fits, traits = (np.add.reduceat(values, starts, -2) / counts for values in (table.fits, table.traits))
    terms = {kind: own.joined(starts) for kind, own in table.terms.items()}
    table = replace(table, fits=fits, traits=traits, terms=terms)
    return replace(
        guide, table=replace(table, grounded=table.grounded and table.grounded.joined(starts)), at=guide.at // size
    )


def _subsets(guide: TrainingGuide, random: Generator, count: int, shares: list[float]) -> Array:
    size = np.clip(round(len(guide.at) * random.choice(shares)), 1, _MOST_PHOTOS)
    return np.stack([np.sort(random.choice(len(guide.at), size, replace=False)) for _ in range(count)])


def _rolls(guide: TrainingGuide, random: Generator) -> Arrays:
    """`at` is past the last step for a stray photo."""
    sets = _subsets(guide, random, _ROLLS, [0.15, 0.4, 0.7, 0.7, 0.8, 0.8, 1, 1])
    at = guide.at[sets]
    stray = random.random(sets.shape) < random.choice([0, 0, 0, 0.08, 0.2], (_ROLLS, 1))
    sets[stray], at[stray] = random.choice(guide.unrelated, stray.sum()), len(guide.table.traits)
    return roll_inputs(guide.table, sets) | {"at": at}


def _pages(guide: TrainingGuide, random: Generator) -> Arrays:
    """Guides with at most one fault, each weighted by how often its kind is assumed to occur."""
    sets = _subsets(guide, random, _PAGES, [0.3, 0.5, 0.7, 1, 1, 1])
    at, steps = guide.at[sets], len(guide.table.traits)
    kinds = ["none", *REPAIR_SHARES] * (_PAGES // 4)
    shares = {"none": 1 - sum(REPAIR_SHARES.values()), **REPAIR_SHARES}
    right = {"none": np.zeros(_PAGES, bool), "remove": np.zeros(sets.shape, bool)}
    right |= {"swap": np.zeros((*sets.shape, sets.shape[1]), bool), "move": np.zeros((*sets.shape, steps), bool)}
    for page, kind in enumerate(kinds):
        photo = random.integers(sets.shape[1])
        partners = np.flatnonzero(at[page] != at[page, photo])
        if kind == "swap" and len(partners):
            pair = np.array([photo, random.choice(partners)])
            at[page, pair], right[kind][page, pair, pair[::-1]] = at[page, pair[::-1]], True
        elif kind == "move" and steps > 1:
            right[kind][page, photo, at[page, photo]] = True
            at[page, photo] = (at[page, photo] + random.integers(1, steps)) % steps
        elif kind == "remove":
            sets[page, photo], right[kind][page, photo] = random.choice(guide.hard_negatives[sets[page, photo]]), True
        else:
            right["none"][page] = True
    weights = np.array([shares[kind] * 4 for kind in kinds], np.float32)
    return roll_inputs(guide.table, sets) | right | {"at": at, "weight": weights}
