"""How much a screenshot shares with a step, or with another screenshot, as weights. The paper has none.

An entity counts for less the more steps and screens have it: a menu that is on every screen says little.
Shapes: T steps, P pictures of a question.
"""

from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from typing import Any

import numpy as np

from stepsight.features.encoder import Array
from stepsight.models.tmeg.graph.screens import Screen, groundings, length_weight, wording

_BOXED, _HIGHLIGHTED = 0.7, 0.15
_PLACES = 40  # across and down


class Grounded(IntEnum):
    """The weights between a screenshot and a step."""

    LABELS = 0
    """Whole lines that the step quotes."""
    PHRASES = 1
    """Its noun phrases, within lines."""
    WORDS = 2
    BOXED = 3
    """Its words in a line that the author has framed. Likewise `HIGHLIGHTED`."""
    HIGHLIGHTED = 4
    AMONG_STEPS = 5
    """The first three together, less the screenshot's mean over the steps."""
    SHARE = 6
    """Near 1 where the two match each other and nothing else."""
    STEP_BEFORE = 7
    """`AMONG_STEPS` of the neighbours: a screenshot may show the screen before its step, or after it."""
    STEP_AFTER = 8
    IS_SCREENSHOT = 9


class Recurring(IntEnum):
    """The weights from one screenshot to another: shares of what either has."""

    LABELS = 0
    LABELS_IN_PLACE = 1
    WORDS = 2
    WORDS_OF_THE_GUIDE = 3
    GAINED = 4
    """How many more of its labels the other has than the reverse."""
    BOTH_SCREENSHOTS = 5


def grounded_weights(texts: tuple[str, ...], screens: Sequence[Screen | None]) -> Array:
    """[P, T, `Grounded`]"""
    weights = np.zeros((len(screens), len(texts), len(Grounded)), np.float32)
    shared = {n: _shared(texts, screen) for n, screen in enumerate(screens) if screen}
    if not shared:
        return weights
    _, which, counts = np.unique(np.concatenate([own for own, _ in shared.values()]), False, True, True)
    rarities = np.split(1 / counts[which], np.cumsum([len(own) for own, _ in shared.values()]))
    sums = np.zeros((len(screens), len(texts), Grounded.AMONG_STEPS), np.float32)
    for (n, (_, (entities, cells, values))), rarity in zip(shared.items(), rarities, strict=False):
        sums[n].flat = np.bincount(cells, values * rarity[entities], sums[n].size)
    weights[..., : Grounded.AMONG_STEPS] = np.log1p(4 * sums)
    total = sums[..., : Grounded.BOXED].sum(-1)
    centred = np.log1p(2 * total) - np.log1p(2 * total).mean(1, keepdims=True)
    weights[..., Grounded.AMONG_STEPS] = centred
    weights[..., Grounded.SHARE] = 4 * total / np.sqrt((total.sum(1, keepdims=True) + 0.5) * (total.sum(0) + 0.5))
    weights[:, 1:, Grounded.STEP_BEFORE], weights[:, :-1, Grounded.STEP_AFTER] = centred[:, :-1], centred[:, 1:]
    weights[list(shared), :, Grounded.IS_SCREENSHOT] = 1
    return weights


def recurring_weights(texts: tuple[str, ...], screens: Sequence[Screen | None]) -> Array:
    """[P, P, `Recurring`]"""
    weights = np.zeros((len(screens), len(screens), len(Recurring)), np.float32)
    sets = {n: (*_sets(s), _sets(s)[2] & wording(texts).steps_of.keys()) for n, s in enumerate(screens) if s}
    for one, these in sets.items():
        for other, those in sets.items():
            if one < other:
                counts = [(len(a & b), len(a), len(b)) for a, b in zip(these, those, strict=True)]
                shares = [4 * (both / (a + b - both + 1)) ** 0.5 for both, a, b in counts]
                gained = 4 * counts[0][0] * (1 / (counts[0][1] + 1) - 1 / (counts[0][2] + 1))
                weights[one, other], weights[other, one] = (*shares, gained, 1), (*shares, -gained, 1)
    return weights


@lru_cache(maxsize=16_384)
def _shared(texts: tuple[str, ...], screen: Screen) -> tuple[Array, tuple[Array, Array, Array]]:
    """A hash of each entity in common; and for each term of the sums its entity, its step and kind, and its value."""
    steps_of = wording(texts).steps_of
    terms = [
        ((True, each.label), each.mention[0], Grounded.LABELS if each.is_whole else Grounded.PHRASES, each.weight)
        for each in groundings(texts, screen)
    ]
    shown = (
        (word, kind)
        for line, words in zip(screen.lines, screen.words, strict=True)
        for word in words
        if word in steps_of
        for kind, holds in (
            (Grounded.WORDS, True),
            (Grounded.BOXED, line.boxed > _BOXED),
            (Grounded.HIGHLIGHTED, line.highlighted > _HIGHLIGHTED),
        )
        if holds
    )
    for word, kind in dict.fromkeys(shown):
        weight = length_weight(word) / len(steps_of[word])
        terms += [((False, word), step, kind, weight) for step in steps_of[word]]
    entities, which = np.unique(np.array([hash(term[0]) for term in terms], np.int64), return_inverse=True)
    cells = np.array([step * Grounded.AMONG_STEPS + kind for _, step, kind, _ in terms], np.int32)
    return entities, (which, cells, np.array([term[3] for term in terms], np.float32))


@lru_cache(maxsize=2048)
def _sets(screen: Screen) -> tuple[set[Any], ...]:
    corners = (line.box for line in screen.lines)
    placed = {
        (own, round(x * _PLACES), round(y * _PLACES)) for own, (x, y, *_) in zip(screen.labels, corners, strict=True)
    }
    return set(screen.labels), placed, {word for line in screen.words for word in line}
