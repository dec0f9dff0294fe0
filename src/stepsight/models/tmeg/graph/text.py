"""The text nodes of a guide: its tokens, and which of them belong to which noun phrase."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from stepsight.features.encoder import Array
from stepsight.models.tmeg.graph.phrases import Phrase, is_english, noun_phrases

NO_PHRASE = -1
_MARKS = 2  # [CLS] and [SEP]

Mention = tuple[int, Phrase]
"""A phrase, with the index of its step."""
Tokenize = Callable[[str], tuple[Sequence[int], Sequence[tuple[int, int]]]]
"""Gives the ids of a text's tokens, from [CLS] to [SEP], and the characters that each one spans."""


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
    english: bool

    @property
    def phrases(self) -> list[Phrase]:
        return [phrase for _, phrase in self.mentions]


def text_nodes(steps: Sequence[str], tokenize: Tokenize, most_tokens: int, most_per_step: int) -> TextNodes:
    """Shortens a long guide by this rule: the longest steps are cut to one common length, the largest that fits.

    A cut step keeps its noun phrases, from the first on, and then other words from its start. Every step keeps
    [CLS], [SEP] and at least one token, so a guide of very many steps may exceed `most_tokens`.
    """
    english = is_english(steps)
    tokenized = [tokenize(step) for step in steps]
    lengths = np.array([len(ids) - _MARKS for ids, _ in tokenized])
    share = _common_length(lengths, most_tokens - _MARKS * len(steps), most_per_step - _MARKS)
    rows: list[tuple[int, int, int, int]] = []
    phrases: dict[Mention, int] = {}
    for step, (text, (ids, spans)) in enumerate(zip(steps, tokenized, strict=True)):
        found = noun_phrases(text) if english else ()
        owners = _owners(spans, found)
        words = sorted(range(1, len(ids) - 1), key=lambda n: owners[n] is None)[:share]
        for position, n in enumerate([0, *sorted(words), len(ids) - 1]):
            owner = owners[n]
            number = phrases.setdefault((step, owner), len(phrases)) if owner else NO_PHRASE
            rows.append((ids[n], step, position, number))
    tokens, step_of, positions, phrase_of = np.array(rows, dtype=np.int64).T
    dropped = int((lengths - share).clip(0).sum())
    return TextNodes(tokens, step_of, positions, phrase_of, tuple(phrases), dropped, english)


def phrase_nodes(steps: Sequence[str], most_phrases: int) -> TextNodes:
    """For each step a [CLS], and a node for the first mention of each entity. They have no tokens.

    In a long guide the steps take turns, each giving first the entities that fewest other steps have.
    """
    english = is_english(steps)
    firsts = [{p.entity: p for p in reversed(noun_phrases(text))} if english else {} for text in steps]
    counts = Counter(entity for own in firsts for entity in own)
    turns = [
        (turn, step, phrase)
        for step, own in enumerate(firsts)
        for turn, phrase in enumerate(sorted(own.values(), key=lambda phrase: (counts[phrase.entity], phrase.start)))
    ]
    kept = sorted(turns, key=lambda each: each[:2])[:most_phrases]
    mentions = sorted(((step, phrase) for _, step, phrase in kept), key=lambda each: (each[0], each[1].start))
    rows = sorted([*((step, NO_PHRASE) for step in range(len(steps))), *((m[0], n) for n, m in enumerate(mentions))])
    step_of, phrase_of = np.array(rows, dtype=np.int64).T
    positions = np.arange(len(rows)) - np.searchsorted(step_of, step_of)
    return TextNodes(np.zeros_like(step_of), step_of, positions, phrase_of, tuple(mentions), 0, english)


def _common_length(lengths: Array, room: int, longest: int) -> int:
    return next((share for share in range(longest, 1, -1) if np.minimum(lengths, share).sum() <= room), 1)


def _owners(spans: Sequence[tuple[int, int]], phrases: Sequence[Phrase]) -> list[Phrase | None]:
    nearest = np.searchsorted([phrase.start for phrase in phrases], [start for start, _ in spans], "right") - 1
    return [
        phrases[n] if n >= 0 and start < end and start < phrases[n].end else None
        for n, (start, end) in zip(nearest, spans, strict=True)
    ]
