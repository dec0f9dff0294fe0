"""What a page says of its pictures' places, which no model is shown."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from stepsight.checking.context import Context
from stepsight.checking.examination import Examination
from stepsight.checking.names import Vocabulary, description_of, numbered, stem_of, telling_words
from stepsight.features.encoder import Array
from stepsight.guide import Photo

_SHORTEST_SERIES = 3


def clues_of(exam: Examination) -> dict[str, Array]:
    """Each is [rows, columns] of the comparison, from 0 to 1: how much it speaks for that picture at that step."""
    shown = exam.comparison
    assert shown
    photos, at = [use.photo for use in shown.uses], shown.at.tolist()
    stems, descriptions = list(map(stem_of, photos)), list(map(description_of, photos))
    texts, described = [step.words for step in shown.steps], [""] * len(shown.steps)
    for step, description in zip(at, descriptions, strict=True):
        described[step] += f" {description}"
    read = [" ".join(line.text for line in exam.lines(use)) for use in shown.uses]
    is_drawing = np.array([[photo in exam.inventory.drawings] for photo in photos])
    by_text, words = Vocabulary(texts), telling_words(read, texts)
    return {
        "name": by_text.shares(stems, texts),
        "description": by_text.shares(descriptions, texts),
        # Where only the paths got mixed up, alt texts and captions stay at the right steps.
        "name_and_description": Vocabulary(described).shares(stems, described),
        "words_and_description": telling_words(read, described),
        # The model has weighed a screenshot's words already, and never sees a drawing's.
        "words": words * ~is_drawing,
        "drawn_words": words * is_drawing,
        "numbering": _in_sequence(stems, at, len(texts)),
        "original": _as_in_the_original(photos, at, len(texts), exam.context),
    }


def _in_sequence(stems: Sequence[str], at: Sequence[int], steps: int) -> Array:
    """Most of a series stands in order. Each picture fits the steps between its two neighbours among those."""
    fits, series = np.zeros((len(stems), steps)), defaultdict(list)
    for index, name in enumerate(map(numbered, stems)):
        if name.numbers:
            series[name.series].append((name.numbers, index))
    for members in series.values():
        ordered = [members[n] for n in _longest_rise([numbers for numbers, _ in members])]
        # Chance alone puts about twice the root of a series' length in order.
        if len(members) < _SHORTEST_SERIES or len(ordered) < 0.6 * len(members) - 0.5:
            continue
        for member in members:
            others = [other for other in ordered if other != member]
            after = bisect_left(others, member)
            first = at[others[after - 1][1]] if after else 0
            last = at[others[after][1]] if after < len(others) else steps - 1
            fits[member[1], first : last + 1] = 1
    return fits


def _longest_rise(numbers: Sequence[tuple[int, ...]]) -> list[int]:
    """The indices of a longest subsequence that never falls, by patience sorting."""
    tops: list[tuple[tuple[int, ...], int]] = []
    before: dict[int, int | None] = {}
    for index, number in enumerate(numbers):
        pile = bisect_left(tops, (number, index))
        before[index] = tops[pile - 1][1] if pile else None
        tops[pile : pile + 1] = [(number, index)]
    rise, last = [], tops[-1][1] if tops else None
    while last is not None:
        rise.append(last)
        last = before[last]
    return rise[::-1]


def _as_in_the_original(photos: Sequence[Photo], at: Sequence[int], steps: int, context: Context | None) -> Array:
    fits = np.zeros((len(photos), steps))
    if context and context.original:
        rows = {stem_of(photo): row for row, photo in enumerate(photos)}
        for photo, step in zip(photos, at, strict=True):
            if (twin := context.counterpart_in(context.original, photo)) and stem_of(twin) in rows:
                fits[rows[stem_of(twin)], step] = 1
    return fits
