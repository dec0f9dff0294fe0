"""Describes each term that a screenshot shows or a step writes, for `grounding` to weigh. Nothing here is learned.

Checkpoints store weights for these inputs by position: never change or reorder one.

A term is a word, two neighbouring words, or a label: all the words of one line of a screenshot.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import Self

import numpy as np

from stepsight.features.encoder import Array
from stepsight.features.ocr import styles
from stepsight.features.ocr.reader import TextLine
from stepsight.features.splitting import sentences
from stepsight.formats.pages.wording import quoted
from stepsight.models.ordered import terms
from stepsight.models.puzzle import Instruction

Term = tuple[str, ...]
"""Its words. A label begins with an empty one, and has the others joined, since spaces are often misread."""
_SCREEN_INPUTS, _STEP_INPUTS = 37, 15
_MOST_COMPARED = 256  # lines: a long page has thousands


@dataclass(frozen=True)
class Mentions:
    """Each term of each picture, or of each step."""

    owners: Array
    """[mentions]: the picture or the step."""
    terms: Array
    """[mentions]"""
    inputs: Array
    """[mentions, inputs]"""

    def with_traits(self, traits: Array) -> Self:
        """With the traits [terms, inputs] of each mention's term as further inputs."""
        return replace(self, inputs=np.hstack([self.inputs, traits[self.terms]], dtype=np.float32))


@dataclass(frozen=True)
class SharedTerms:
    """The terms that both a picture and a step have."""

    shown: Mentions
    written: Mentions
    words: list[Term]
    """Of each term."""
    pictures: int
    steps: int

    def with_traits(self, traits: Array) -> Self:
        return replace(self, shown=self.shown.with_traits(traits), written=self.written.with_traits(traits))


def shared_terms(pictures: Sequence[Sequence[TextLine]], steps: Sequence[Instruction]) -> SharedTerms:
    screens = [_screen(tuple(lines)) for lines in pictures]
    seen = set().union(*(rows for rows, _ in screens))
    texts = list(map(_text, steps))
    found = [text.stretches(seen) for text in texts]
    words = {term: text.words[slice(*own[-1])] for text, f in zip(texts, found, strict=True) for term, own in f.items()}
    column = {term: index for index, term in enumerate(sorted(words))}

    shown = [{term: row for term, row in rows.items() if term in column} for rows, _ in screens]
    on_screens = [inputs[list(rows.values())] for rows, (_, inputs) in zip(shown, screens, strict=True)]
    in_steps = [text.inputs(own.values()) for text, own in zip(texts, found, strict=True)]
    written = _mentions(found, column, in_steps)
    has = np.zeros((len(steps) + 2, len(column)), np.float32)
    has[written.owners + 1, written.terms] = 1
    earlier = has.cumsum(0)[written.owners, written.terms]
    later = has.sum(0)[written.terms] - earlier - 1
    in_guide = [earlier == 0, later == 0, *(has[written.owners + by, written.terms] for by in (0, 2))]
    traits = [
        (len(term) == 1, not term[0], np.log(len(words[term])), np.log(len("".join(term).encode())) - 2, _digits(term))
        for term in column
    ]
    return SharedTerms(
        _mentions(shown, column, on_screens),
        Mentions(written.owners, written.terms, np.column_stack([written.inputs, *in_guide])),
        [tuple(words[term]) for term in column],
        len(pictures),
        len(steps),
    ).with_traits(np.column_stack([np.reshape(traits, (-1, 5)), np.log(has.sum(0)), has[1:-1].mean(0)]))


def _mentions(found: Sequence[Iterable[Term]], column: dict[Term, int], inputs: Sequence[Array]) -> Mentions:
    owners = np.repeat(np.arange(len(found)), list(map(len, inputs)))
    return Mentions(owners, np.array([column[term] for own in found for term in own], int), np.concatenate(inputs))


def _digits(term: Term) -> float:
    letters = "".join(term)
    return sum(map(str.isdigit, letters)) / len(letters)


@lru_cache(maxsize=256)
def _screen(lines: tuple[TextLine, ...]) -> tuple[dict[Term, int], Array]:
    """Each term's row, and its inputs: how its most striking lines stand out, where they are, and on what a screen."""
    words = [terms.words(line.text) for line in lines]
    rows: dict[Term, int] = {}
    found = [
        (rows.setdefault(term, len(rows)), number)
        for number, own in enumerate(words)
        if own
        for term in (*zip(own), *pairwise(own), ("", *terms.label(own)))
    ]
    if not found:
        return rows, np.zeros((0, _SCREEN_INPUTS), np.float32)
    left, top, right, bottom = np.array([line.box for line in lines]).T
    boxed, highlighted = np.array([(line.boxed, line.highlighted) for line in lines]).T
    heights, lengths = (bottom - top).clip(1e-4), np.array(list(map(len, words))).clip(1)
    across, down = (left + right) / 2, (top + bottom) / 2
    of_lines = [
        *(boxed, boxed**4, boxed**4 / (boxed**4).sum().clip(1), (3 * highlighted).clip(0, 1)),
        (highlighted > 0.15) / max((highlighted > 0.15).sum(), 1),
        *(np.log(heights / np.median(heights)).clip(-1, 1) * 2, 1 / lengths, -np.log(lengths) / 2),
        *(across, 1 - across, down, 1 - down, 1 - 2 * np.abs(across - 0.5), np.exp(-np.arange(len(lines)) / 2)),
        np.array([line.text[:1].isupper() for line in lines]),
        *_standing_out(lines),
    ]
    at, line = np.array(found).T
    inputs = np.full((len(rows), len(of_lines)), -np.inf)
    np.maximum.at(inputs, at, np.stack(of_lines, -1)[line])
    screen = [np.log(len(lines)) - 3, np.log(lengths.sum()) - 4, np.log(np.median(heights)) + 3.5, (boxed > 0.7).any()]
    whole = np.tile(screen, (len(rows), 1))
    return rows, np.column_stack([inputs, np.log(np.bincount(at)), whole]).astype(np.float32)


def _standing_out(lines: Sequence[TextLine]) -> list[Array]:
    """A dialog dims what is behind it, a chosen row or tab has colours of its own, and an author frames a control."""
    drawn = np.array([line.style for line in lines])
    ground, ink, bold, strokes = (
        drawn[:, part] for part in (styles.GROUND, styles.INK, styles.BOLDNESS, styles.STROKES)
    )
    contrast, light, framed = np.abs(ground - ink).max(1), ground.mean(1), strokes.min(1)
    of_colours = [
        *(contrast, contrast / max(contrast.max(), 0.05), 1 - contrast, light, light - light.max()),
        *(drawn[:, styles.APART], _rarity(ground, 0.025), _rarity(ink, 0.15), np.ptp(ink, axis=1)),
        4 * (bold - np.median(bold)).clip(-0.2, 0.2),
    ]
    of_strokes = [
        *(np.sqrt(framed), np.sort(strokes)[:, 1], strokes[:, :2].min(1), strokes[:, 2:].min(1)),
        *(framed / max(framed.max(), 0.05), (framed > 0) / max((framed > 0).sum(), 1) ** 0.5),
    ]
    return [*(2 * own for own in (*of_colours, *of_strokes)), np.array([5 * (line.confidence - 0.9) for line in lines])]


def _rarity(colours: Array, tolerance: float) -> Array:
    others = colours[:: -(-len(colours) // _MOST_COMPARED)]
    alike = (np.abs(colours[:, None] - others).max(-1) < tolerance).sum(1)
    return -np.log(alike.clip(1) / len(others)) / 4


class _Text:
    """A step's words, and for each where it stands and how it is written."""

    def __init__(self, step: Instruction) -> None:
        titles, body = sentences(step.title), sentences(step.text)
        spelled = [
            (word, number, number < len(titles), place > 0 and written != written.lower())
            for number, sentence in enumerate([*titles, *body])
            for place, written in enumerate(terms.WORD.findall(sentence))
            for word in terms.words(written)
        ]
        self.words = [word for word, *_ in spelled]
        self._sentence, self._in_title, self._capital = np.array([own[1:] for own in spelled], int).reshape(-1, 3).T
        apart = set(terms.words(" ".join([*step.terms, *quoted(step.words)])))
        self._apart = np.array([word in apart for word in self.words], int)
        self._leads_on = step.text.rstrip().endswith((":", "\uff1a"))

    def stretches(self, wanted: set[Term]) -> dict[Term, list[tuple[int, int]]]:
        """For each of those terms that it has, where it starts and ends each time."""
        found: dict[Term, list[tuple[int, int]]] = {}
        for start in range(len(self.words)):
            for end in range(start + 1, min(start + terms.LONGEST_LABEL, len(self.words)) + 1):
                own = tuple(self.words[start:end])
                for term in wanted.intersection([own, ("", "".join(own))]):
                    found.setdefault(term, []).append((start, end))
        return dict(sorted(found.items()))

    def inputs(self, stretches: Iterable[list[tuple[int, int]]]) -> Array:
        """A picture tends to show what is written just above it, so most are about nearness to the step's end."""
        rows, length = [], len(self.words)
        for own in stretches:
            (first, _), (last, end) = own[0], own[-1]
            to_end, sentences_after = length - end, self._sentence[-1] - self._sentence[last]
            rows.append(
                [
                    *(np.exp(-to_end / 6), np.exp(-to_end / 30), end / length, np.exp(-first / 10)),
                    *(sentences_after == 0, np.log1p(sentences_after), self._sentence[first] == 0),
                    *(self._in_title[first], self._in_title[last], self._apart[last:end].mean()),
                    max(self._capital[start:stop].mean() for start, stop in own),
                    max(self._capital[start] for start, _ in own),
                    *(np.log(len(own)), np.log(length) - 3, self._leads_on),
                ]
            )
        return np.array(rows, np.float32).reshape(-1, _STEP_INPUTS)


_text = lru_cache(maxsize=256)(_Text)
