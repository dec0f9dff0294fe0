"""Tells which step is which after a page was edited, so that a pin follows its step."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass

_REWORDED = 0.5  # the likeness from which a step is an old one in other words
_REWORDED_IN_PLACE = 0.25
_CLEARLY_BETTER = 0.1
_QUOTED = 60
_WORD = re.compile(r"[\u2e80-\u9fff]|[^\W_\u2e80-\u9fff]+")  # Chinese and Japanese have no spaces


@dataclass(frozen=True)
class Wording:
    procedure: str
    title: str
    """Without the step's number, which changes with its place."""
    text: str

    def __str__(self) -> str:
        return f"“{self.title or self.text[:_QUOTED]}”"

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(_WORD.findall(f"{self.title} {self.text}".casefold()))


def identify(steps: Sequence[Wording], known: Mapping[str, Wording]) -> list[str]:
    """An id for each step: a known step's where it is that one, and else a new one.

    `known` begins with the page's last steps in their order, and goes on with those that it had earlier.
    """
    ids, old = list(known), list(known.values())
    same = _unchanged(steps, old)
    same |= _reworded(steps, old, same)
    fresh = (str(number) for number in range(len(known) + len(steps)) if str(number) not in known)
    return [ids[same[index]] if index in same else next(fresh) for index in range(len(steps))]


def _unchanged(new: Sequence[Wording], old: Sequence[Wording]) -> dict[int, int]:
    """Steps with equal words, such as "Click Next", are told apart by their procedure and their neighbours."""
    sides = [[step.words for step in steps] for steps in (new, old)]
    contexts: list[Callable[[Sequence[Wording], list[tuple[str, ...]], int], Hashable]] = [
        lambda steps, words, at: None,
        lambda steps, words, at: steps[at].procedure,
        lambda steps, words, at: tuple(words[max(at - 1, 0) : at]),
        lambda steps, words, at: tuple(words[at + 1 : at + 2]),
    ]
    same: dict[int, int] = {}
    for context, must_be_alone in [*((context, True) for context in contexts), (contexts[0], False)]:
        groups: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for side, (steps, taken) in enumerate([(new, set(same)), (old, set(same.values()))]):
            for at in (at for at in range(len(steps)) if at not in taken):
                groups[sides[side][at], context(steps, sides[side], at)][side].append(at)
        for now, before in groups.values():
            if len(now) == len(before) == 1 or not must_be_alone:
                same.update(zip(now, before, strict=False))
    return same


def _reworded(new: Sequence[Wording], old: Sequence[Wording], same: Mapping[int, int]) -> dict[int, int]:
    """The likest pairs first. A step that two others resemble equally goes to neither, and its pins are named."""
    now = [at for at in range(len(new)) if at not in same]
    before = sorted(set(range(len(old))) - set(same.values()))
    new_words, old_words = ([set(step.words) for step in steps] for steps in (new, old))
    counts = Counter(word for words in [*old_words, *(new_words[at] for at in now)] for word in words)
    # The cosine of inverse frequencies. A word that is in both versions of just one step is as rare as any.
    weights = {word: max(count - 1, 1) ** -2 for word, count in counts.items()}
    new_sizes, old_sizes = ([sum(weights.get(w, 0) for w in own) for own in side] for side in (new_words, old_words))

    def likeness(at: int, was: int) -> float:
        shared = sum(weights[word] for word in new_words[at] & old_words[was])
        by_words = shared / (math.sqrt(new_sizes[at] * old_sizes[was]) or 1)
        return (1 + by_words) / 2 if new[at].title and new[at].title == old[was].title else by_words

    def is_in_place(at: int, was: int) -> bool:
        return at == was == 0 or same.get(at - 1) == was - 1 or same.get(at + 1) == was + 1

    pairs = {(at, was): score for at in now for was in before if (score := likeness(at, was)) >= _REWORDED_IN_PLACE}
    pairs = {pair: score for pair, score in pairs.items() if score >= _REWORDED or is_in_place(*pair)}
    found: dict[int, int] = {}
    decided: set[int] = set()
    for at, was in sorted(pairs, key=pairs.__getitem__, reverse=True):
        if at not in found and was not in decided:
            decided.add(was)
            rivals = (pairs.get((other, was), 0) for other in now if other != at and other not in found)
            if pairs[at, was] - max(rivals, default=0) >= _CLEARLY_BETTER:
                found[at] = was
    return found
