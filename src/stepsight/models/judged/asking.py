"""Puts a guide to the judge: in one request where it fits, else in parts, with the local model's shortlist."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from stepsight.errors import JudgeError
from stepsight.features.encoder import Array
from stepsight.features.judge.answer import Opinions, TooLargeError
from stepsight.features.judge.request import Request
from stepsight.features.judge.session import Session
from stepsight.features.store import Content, Features
from stepsight.models.puzzle import Instruction

log = logging.getLogger(__name__)

MOST_STEPS = 60
MOST_CHARACTERS = 24_000
_HALVINGS = 2
_ADVICE = "give the server a longer context, or lower --judge-pictures or --judge-pixels"


@dataclass(frozen=True)
class Hearing:
    """What the judge said of a guide's items."""

    opinions: Opinions
    chances: Array
    """[items, steps + 1], the last column for another guide. A row without an opinion is all 0."""
    complete: bool
    """Whether every request was answered."""


def ask(
    session: Session,
    steps: Sequence[Instruction],
    items: Sequence[Content],
    features: Features,
    expected: Array | None = None,
) -> Hearing:
    """`expected` [items, steps] holds the local chances. They decide nothing where one request takes the guide."""
    rows = {item: row for row, item in enumerate(items)}
    # Neighbours go into one request, since a step is often told by what has changed. Digests settle ties.
    ranked = sorted(rows, key=lambda item: (0 if expected is None else expected[rows[item]].argmax(), ascii(item)))
    opinions: Opinions = {}
    chances, failures = np.zeros((len(items), len(steps) + 1)), []

    def request(group: list[Content], halvings: int) -> Request:
        shown = list(range(len(steps)))
        if expected is not None and len(steps) > MOST_STEPS >> halvings:
            shown = _shortlist(expected[[rows[item] for item in group]], MOST_STEPS >> halvings)
        words = _within({index: steps[index].words for index in shown}, MOST_CHARACTERS >> halvings)
        return Request(words, len(steps), frozenset(group), session.judge.pixels)

    def hear(groups: list[list[Content]], halvings: int) -> bool:
        requests, answered = [request(group, halvings) for group in groups], []
        for group, asked, reply in zip(groups, requests, session.replies(requests, features), strict=True):
            if isinstance(reply, dict):
                opinions.update(reply)
                for row, item in enumerate(items):
                    if item in reply:
                        chances[row] = _spread(reply, item, asked)
            elif isinstance(reply, TooLargeError) and halvings < _HALVINGS:
                if in_parts := hear(_split(group, math.ceil(len(group) / 2)), halvings + 1):
                    session.remember_too_large(asked, features)
                    _warn_of_halving(session)
                answered.append(in_parts)
                continue
            elif reply is not None:
                failures.append(JudgeError(f"{reply}; {_ADVICE}") if isinstance(reply, TooLargeError) else reply)
            answered.append(isinstance(reply, dict))
        return all(answered)

    complete = hear(_split(ranked, session.judge.pictures), 0)
    if failures:
        left = "Without it, vlm knows nothing" if expected is None else "The result is the local model's alone"
        session.report(failures[0], left)
    return Hearing(opinions, chances, complete)


@cache
def _warn_of_halving(session: Session) -> None:
    log.warning("some guides were too large for the judge and were split, which costs accuracy; %s", _ADVICE)


def _split(items: list[Content], most: int) -> list[list[Content]]:
    """Into the fewest runs of about equal length."""
    parts = math.ceil(len(items) / most)
    return [items[part * len(items) // parts : (part + 1) * len(items) // parts] for part in range(parts)]


def _shortlist(expected: Array, most: int) -> list[int]:
    """Every item's likeliest step, then every item's second, and so on."""
    ranks = np.argsort(np.argsort(-expected, kind="stable")).min(0)
    return sorted(np.lexsort((-expected.max(0), ranks))[:most].tolist())


def _within(words: dict[int, str], characters: int) -> dict[int, str]:
    """The longest steps lose their middle, until all fit."""
    room = characters
    for done, length in enumerate(sorted(map(len, words.values()))):
        if length > (share := room // (len(words) - done)):
            half = max(share // 2 - 2, 1)
            return {n: text if len(text) <= share else f"{text[:half]} … {text[-half:]}" for n, text in words.items()}
        room -= length
    return words


def _spread(opinions: Opinions, item: Content, request: Request) -> Array:
    """What the judge left over goes to the steps that it was not shown, or else to those that it did not name."""
    opinion, row = opinions[item], np.zeros(request.step_count + 1)
    row[list(opinion.chances)], row[-1] = list(opinion.chances.values()), opinion.unrelated
    every = set(range(request.step_count))
    rest = sorted(every - request.steps.keys() or every - opinion.chances.keys() or every)
    row[rest] += max(1 - row.sum(), 0) / len(rest)
    return row
