"""Puts a guide to the judge: in one request where it fits, else in parts, with the local model's shortlist."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stepsight.features.encoder import Array
from stepsight.features.judge.matching import Matching, Opinion
from stepsight.features.judge.proofreading import ENLARGEMENT, PageContent, Verdict, proofread
from stepsight.features.judge.request import shortened
from stepsight.features.judge.session import Session
from stepsight.features.judge.splitting import MOST_CHARACTERS, ask_in_parts
from stepsight.features.store import Content, Features
from stepsight.models.puzzle import Instruction

MOST_STEPS = 60
ONLY_LOCAL = "The result is the local model's alone"
NOTHING_LEFT = "Without it, vlm knows nothing"


@dataclass(frozen=True)
class Hearing:
    """What the judge said of a guide's items."""

    opinions: dict[Content, Opinion]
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
    last_asked: dict[Content, Matching] = {}

    def request(group: Sequence[Content], halvings: int) -> Matching:
        shown = list(range(len(steps)))
        if expected is not None and len(steps) > MOST_STEPS >> halvings:
            shown = _shortlist(expected[[rows[item] for item in group]], MOST_STEPS >> halvings)
        words = _within({index: steps[index].words for index in shown}, MOST_CHARACTERS >> halvings)
        matching = Matching(words, len(steps), frozenset(group), pixels=session.judge.pixels)
        last_asked.update(dict.fromkeys(group, matching))
        return matching

    heard, chances = ask_in_parts(session, ranked, request, features), np.zeros((len(items), len(steps) + 1))
    for row, item in enumerate(items):
        if item in heard.said:
            chances[row] = _spread(heard.said[item], last_asked[item])
    if heard.failure:
        session.report(heard.failure, NOTHING_LEFT if expected is None else ONLY_LOCAL)
    return Hearing(heard.said, chances, heard.complete)


def ask_about_page(
    session: Session, content: PageContent, features: Features, without: str = ONLY_LOCAL
) -> dict[int, Verdict] | None:
    heard = proofread(session, content, ENLARGEMENT * session.judge.pixels, features)
    if heard.failure:
        session.report(heard.failure, without)
    return heard.said if heard.complete else None


def _shortlist(expected: Array, most: int) -> list[int]:
    """Every item's likeliest step, then every item's second, and so on."""
    ranks = np.argsort(np.argsort(-expected, kind="stable")).min(0)
    return sorted(np.lexsort((-expected.max(0), ranks))[:most].tolist())


def _within(words: dict[int, str], characters: int) -> dict[int, str]:
    """The longest steps lose their middle, until all fit."""
    room = characters
    for done, length in enumerate(sorted(map(len, words.values()))):
        if length > (share := room // (len(words) - done)):
            return {index: shortened(text, share) for index, text in words.items()}
        room -= length
    return words


def _spread(opinion: Opinion, request: Matching) -> Array:
    """What the judge left over goes to the steps that it was not shown, or else to those that it did not name."""
    row = np.zeros(request.step_count + 1)
    row[list(opinion.chances)], row[-1] = list(opinion.chances.values()), opinion.unrelated
    every = set(range(request.step_count))
    rest = sorted(every - request.steps.keys() or every - opinion.chances.keys() or every)
    row[rest] += max(1 - row.sum(), 0) / len(rest)
    return row
