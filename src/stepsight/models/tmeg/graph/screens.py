"""Grounding on screenshots: the recognised lines are the objects, and a phrase is grounded where its words stand."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from stepsight.features.ocr.reader import TextLine
from stepsight.models.ordered.terms import WORD, words
from stepsight.models.tmeg.graph.phrases import Mention, Phrase, guide_phrases, names_nothing

_FULL_LENGTH = 12  # bytes: shorter labels are the common ones, in any language

Words = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Screen:
    lines: tuple[TextLine, ...]
    words: tuple[Words, ...]
    """Of each line, spelled so that case, plurals and misread letters make no difference."""
    read: tuple[TextLine, ...]
    """All lines, from the top down: icons and repeats too."""

    @classmethod
    def of(cls, lines: Sequence[TextLine]) -> "Screen":
        """A line with fewer than two letters is an icon or a number. Of equal lines, a marked one stands for all."""
        distinct: dict[Words, TextLine] = {}
        for line in sorted(lines, key=lambda line: -line.boxed - line.highlighted):
            if own := _label(line.text):
                distinct.setdefault(own, line)
        return cls(tuple(distinct.values()), tuple(distinct), tuple(lines))

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """Without spaces, which are often misread."""
        return tuple(map("".join, self.words))


@dataclass(frozen=True, slots=True)
class Grounding:
    mention: Mention
    line: int
    label: str
    """The letters that the phrase and the line share."""
    is_whole: bool
    """Whether they are all of the line."""
    weight: float
    """Higher for a longer label, and for one that fewer steps have."""


@dataclass(frozen=True, eq=False)
class Wording:
    """A guide's words, spelled as a `Screen`'s are."""

    texts: tuple[str, ...]
    letters: str
    starts: dict[int, tuple[int, int]]
    """For each word, from its place in `letters` to its step and its place there. Likewise `ends`."""
    ends: dict[int, int]
    steps_of: dict[str, set[int]]
    nouns: dict[Words, list[Mention]]

    def mentions_of(self, label: str) -> Iterator[Mention]:
        start, name = self.letters.find(label), ""
        while start >= 0:
            if start in self.starts and (end := self.ends.get(start + len(label))):
                step, first = self.starts[start]
                written = " ".join(self.texts[step][first:end].lower().split())
                name = name or written
                if not names_nothing(written):
                    yield step, Phrase(first, end, written, name)
            start = self.letters.find(label, start + 1)


@lru_cache(maxsize=2048)
def wording(texts: tuple[str, ...]) -> Wording:
    letters, starts, ends = "", {}, {}
    steps_of: dict[str, set[int]] = {}
    for step, text in enumerate(texts):
        for found in WORD.finditer(text):
            word = _spelled(found[0])
            starts[len(letters)], ends[len(letters) + len(word)] = (step, found.start()), found.end()
            steps_of.setdefault(word, set()).add(step)
            letters += word
        letters += "\n"
    nouns: dict[Words, list[Mention]] = {}
    for step, own in enumerate(guide_phrases(texts)):
        for phrase in own:
            nouns.setdefault(_label(phrase.words), []).append((step, phrase))
    nouns.pop((), None)
    return Wording(texts, letters, starts, ends, steps_of, nouns)


def groundings(texts: tuple[str, ...], screen: Screen) -> tuple[Grounding, ...]:
    """Each line that a step quotes whole, such as "Create volume", and each noun phrase that stands within a line."""
    return _groundings(texts, screen.words)


@lru_cache(maxsize=32_768)
def _groundings(texts: tuple[str, ...], lines: tuple[Words, ...]) -> tuple[Grounding, ...]:
    guide = wording(texts)
    found: dict[str, tuple[int, bool, list[Mention]]] = {}
    for line, label in enumerate(map("".join, lines)):
        if label in guide.letters and (mentions := list(guide.mentions_of(label))):
            found.setdefault(label, (line, True, mentions))
    spaced = "\n".join(f" {' '.join(own)} " for own in lines)
    shown = set(spaced.split())
    for noun, mentions in guide.nouns.items():
        if noun[-1] in shown and (at := spaced.find(f" {' '.join(noun)} ")) >= 0:
            found.setdefault("".join(noun), (spaced.count("\n", 0, at), False, mentions))
    return tuple(
        Grounding(mention, line, label, is_whole, length_weight(label) / len(firsts))
        for label, (line, is_whole, mentions) in found.items()
        for firsts in [dict(reversed(mentions))]
        for mention in firsts.items()
    )


def length_weight(label: str) -> float:
    return min(len(label.encode()), _FULL_LENGTH) / _FULL_LENGTH


@lru_cache(maxsize=262_144)
def _label(text: str) -> Words:
    """Less an icon at either end that was read as a character."""
    own = list(map(_spelled, WORD.findall(text)))
    start = len(own) > 1 and len(own[0].encode()) == 1 < len(own[1])
    end = len(own) > start + 1 and len(own[-1].encode()) == 1 < len(own[-2])
    return tuple(own[start : len(own) - end]) if sum(map(str.isalpha, text)) > 1 else ()


@lru_cache(maxsize=131_072)
def _spelled(word: str) -> str:
    return "".join(words(word))
