"""The text nodes of a guide: its tokens, and which of them belong to which phrase."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stepsight.features.encoder import Array
from stepsight.models.tmeg.graph.phrases import Mention, Phrase

NO_PHRASE = -1
_MARKS = 2  # [CLS] and [SEP]

Tokens = tuple[Sequence[int], Sequence[int]]
"""The ids of a step's tokens, from [CLS] to [SEP], and the character at which each one starts."""


@dataclass(frozen=True, eq=False)
class TextNodes:
    """Each array has one entry a node, step after step."""

    tokens: Array
    steps: Array
    positions: Array
    """Within the step; its [CLS] is at 0."""
    phrase_of: Array
    """An index into `mentions`, or `NO_PHRASE`."""
    mentions: tuple[Mention, ...]
    dropped: int
    """How many tokens the shortening left out."""

    @property
    def phrases(self) -> list[Phrase]:
        return [phrase for _, phrase in self.mentions]


def token_nodes(
    steps: Sequence[Tokens], phrases: Sequence[Sequence[Phrase]], most_tokens: int, most_per_step: int, spread: bool
) -> TextNodes:
    """Shortens a long guide by this rule: the longest steps are cut to one common length, the largest that fits.

    A cut step keeps its `phrases` in their order, and then other words from its start. With `spread` it keeps one token
    of each phrase before a second of any. Every step keeps [CLS], [SEP] and at least one token, so a guide of very
    many steps may exceed `most_tokens`.
    """
    lengths = np.array([len(ids) - _MARKS for ids, _ in steps])
    share = _common_length(lengths, most_tokens - _MARKS * len(steps), most_per_step - _MARKS)
    rows: list[tuple[int, int, int, int]] = []
    numbers: dict[Mention, int] = {}
    for step, ((ids, starts), own) in enumerate(zip(steps, phrases, strict=True)):
        last = len(ids) - 1
        spans = [(p, range(bisect_left(starts, p.start, 1, last), bisect_left(starts, p.end, 1, last))) for p in own]
        owners = {span[0]: phrase for phrase, span in spans if spread and span}
        if len(owners) < share:
            owners |= {n: phrase for phrase, span in spans for n in span}
        kept = list(dict.fromkeys([*owners, *range(1, min(last, share + 1))]))[:share]
        for position, n in enumerate([0, *sorted(kept), last]):
            number = numbers.setdefault((step, owners[n]), len(numbers)) if n in owners else NO_PHRASE
            rows.append((ids[n], step, position, number))
    tokens, step_of, positions, phrase_of = np.array(rows, dtype=np.int64).T
    return TextNodes(tokens, step_of, positions, phrase_of, tuple(numbers), int((lengths - share).clip(0).sum()))


def phrase_nodes(phrases: Sequence[Sequence[Phrase]], most_phrases: int) -> TextNodes:
    """For each step a [CLS] and a node for each of its `phrases`; in a long guide the steps take turns. No tokens."""
    turns = [(turn, step, phrase) for step, own in enumerate(phrases) for turn, phrase in enumerate(own[:most_phrases])]
    kept = sorted(turns, key=lambda each: each[:2])[:most_phrases]
    mentions = sorted(((step, phrase) for _, step, phrase in kept), key=lambda each: (each[0], each[1].start))
    rows = sorted([*((step, NO_PHRASE) for step in range(len(phrases))), *((m[0], n) for n, m in enumerate(mentions))])
    step_of, phrase_of = np.array(rows, dtype=np.int64).T
    positions = np.arange(len(rows)) - np.searchsorted(step_of, step_of)
    return TextNodes(np.zeros_like(step_of), step_of, positions, phrase_of, tuple(mentions), 0)


def _common_length(lengths: Array, room: int, longest: int) -> int:
    shares = np.arange(2, longest + 1)
    return int(shares[np.minimum(lengths, shares[:, None]).sum(1) <= room].max(initial=1))
