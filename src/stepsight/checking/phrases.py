"""The values and names that a step gives, and how they compare with the words in a picture."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from itertools import groupby

from stepsight.formats.pages.wording import quoted

_WORD = re.compile(r"[^\W_](?:[^\s/\\:=,;|()\[\]{}<>\"'“”‘’`]*[^\W_])?")  # noqa: RUF001
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\dA-Za-z_]+")
_LITERAL = re.compile(r"\d|\w_\w|[a-z][A-Z]|\w\w\.\w\w|\w-\w+-\w")
_NUMBER = re.compile(r"v?\d+(?:\.(?:\d+|x))*")
_PART_OF_A_PAGE = re.compile(r"(?:step|task|fig|figure|lab|exercise|line|module|part|section|chapter)s?", re.I)
_MASK = re.compile(r"x{3,}")
_LOOK_ALIKES = str.maketrans("l10", "iio")
_MISREAD = 0.8  # two texts that are this alike may be one
_LONGEST_PHRASE = 12  # words
_LONGEST_WORD = 100
_FOUND_WITHOUT_SPACES = 5  # characters: fewer are found by chance
_FILLERS = "a an and are as at be by for from in into is it of on or that the then this to will with you your"
FILLERS = frozenset(_FILLERS.split())


@lru_cache(maxsize=1 << 14)
def parts_of(text: str) -> tuple[str, ...]:
    """`DS1_v2` has ds, 1, v and 2. A plural has those of its singular."""
    return tuple(part.casefold().removesuffix("s" * (len(part) > 3)) for part in _PART.findall(text))


@dataclass(frozen=True)
class Text:
    """A step's words, or a line of a picture."""

    text: str

    @cached_property
    def spans(self) -> list[tuple[int, int]]:
        """Of each word. A path or an assignment has several."""
        return [word.span() for word in _WORD.finditer(self.text) if len(word[0]) <= _LONGEST_WORD]

    @cached_property
    def words(self) -> list[str]:
        return [self.text[start:end] for start, end in self.spans]

    @cached_property
    def _spaced(self) -> str:
        return f" {' '.join(parts_of(self.text))} "

    @cached_property
    def _squeezed(self) -> str:
        return _squeezed(self.text)

    def has(self, words: str, exactly: bool = False) -> bool:
        """In spite of case, spacing and misread letters. `exactly` does not find a short word inside another."""
        if f" {' '.join(parts_of(words))} " in self._spaced:
            return True
        squeezed, least = _squeezed(words), _FOUND_WITHOUT_SPACES * (1 + exactly)
        return len(squeezed) >= least and squeezed in self._squeezed and not words[-1].isdigit()


@dataclass(frozen=True)
class Phrase:
    """The words of a text from `first` up to `end`."""

    source: Text
    first: int
    end: int
    is_marked: bool = False
    """The page bolds it, quotes it or sets it as code."""

    @property
    def span(self) -> tuple[int, int]:
        return self.source.spans[self.first][0], self.source.spans[self.end - 1][1]

    @cached_property
    def text(self) -> str:
        return self.source.text[slice(*self.span)]

    @cached_property
    def parts(self) -> tuple[str, ...]:
        return parts_of(self.text)

    @property
    def length(self) -> int:
        return self.end - self.first

    @property
    def is_literal(self) -> bool:
        """It is spelled as no word of a language is."""
        return bool(_LITERAL.search(self.text))

    @property
    def is_whole(self) -> bool:
        """It is its line, but for an icon that was read as a letter."""
        return all(len(word) == 1 for word in (*self.source.words[: self.first], *self.source.words[self.end :]))


def given_in(text: Text, terms: Sequence[str]) -> list[Phrase]:
    """What the text sets apart: as one of the marked `terms`, by its spelling, or by capitals within a sentence."""
    found, taken = list(_marked(text, (*terms, *quoted(text.text)))), set[int]()
    for phrase in found:
        taken.update(range(phrase.first, phrase.end) if phrase.length == 1 else ())
    literals = [n for n, word in enumerate(text.words) if n not in taken and _LITERAL.search(word)]
    found += [Phrase(text, n - _is_a_version(text, n), n + 1) for n in literals if not _counts_parts(text, n)]
    for phrase in found:
        taken.update(range(phrase.first, phrase.end) if phrase.is_marked else ())
    for is_name, run in groupby(range(len(text.words)), lambda n: n not in taken and _is_capitalised(text, n)):
        if is_name and len(words := list(run)) <= _LONGEST_PHRASE:
            found.append(Phrase(text, words[0], words[-1] + 1))
    return sorted(found, key=lambda phrase: (phrase.is_marked, phrase.first))


def shared_parts(one: Sequence[str], other: Sequence[str]) -> tuple[list[str], list[str], list[str]]:
    """The parts that both have in the same order, those of only the first, and those of only the second."""
    both: list[str] = []
    first: list[str] = []
    second: list[str] = []
    for change, a, b, c, d in SequenceMatcher(None, one, other, autojunk=False).get_opcodes():
        if change == "equal":
            both += one[a:b]
        else:
            first += one[a:b]
            second += other[c:d]
    return both, first, second


def _marked(text: Text, terms: Sequence[str]) -> Iterator[Phrase]:
    starts = {start: n for n, (start, _) in enumerate(text.spans)}
    for term in dict.fromkeys(item for path in terms for item in re.split(r"\s(?:-?>|→|\|)\s", path)):
        own = Text(term)
        if 0 < len(own.words) <= _LONGEST_PHRASE:
            places = (found.start() + own.spans[0][0] for found in re.finditer(re.escape(term), text.text))
            firsts = (starts[place] for place in places if place in starts)
            if (
                first := next((n for n in firsts if text.words[n : n + len(own.words)] == own.words), None)
            ) is not None:
                yield Phrase(text, first, first + len(own.words), is_marked=True)


def _is_a_version(text: Text, index: int) -> bool:
    """A number that follows a name, which then belongs to it."""
    name = _word_before(text, index)
    return bool(_NUMBER.fullmatch(text.words[index])) and (name != name.lower() or name == "version")


def _counts_parts(text: Text, index: int) -> bool:
    return bool(_NUMBER.fullmatch(text.words[index]) and _PART_OF_A_PAGE.fullmatch(_word_before(text, index)))


def _word_before(text: Text, index: int) -> str:
    return text.words[index - 1] if index and text.text[text.spans[index - 1][1] : text.spans[index][0]] == " " else ""


def _is_capitalised(text: Text, index: int) -> bool:
    gap = text.text[text.spans[index - 1][1] : text.spans[index][0]] if index else "\n"
    return text.words[index][0].isupper() and not re.search(r"[.!?\n,]", gap)


def is_respelled(one: Sequence[str], other: Sequence[str]) -> bool:
    """The same but for a misread letter, an article, another form or order of the words, or a value for one's xxx."""
    _, said, read = shared_parts(*([part for part in own if part not in FILLERS] for own in (one, other)))
    first, second = "".join(said), "".join(read)
    if sorted(said) == sorted(read) or first == second:
        return True
    if len(around := _MASK.split(first)) > 1 and second.startswith(around[0]) and second.endswith(around[-1]):
        return True
    if re.sub(r"[^2-9]", "", first) != re.sub(r"[^2-9]", "", second) or (first.isdigit() and second.isdigit()):
        return False  # 0 and 1 are misread as letters
    if _squeezed(first) == _squeezed(second) or (len(first) > 4 and first[:5] == second[:5] and len(said) == len(read)):
        return True
    return bool(first and second) and SequenceMatcher(None, first, second).ratio() >= _MISREAD - 0.2 * (len(first) < 6)


@lru_cache(maxsize=1 << 14)
def _squeezed(text: str) -> str:
    return "".join(_PART.findall(text)).casefold().translate(_LOOK_ALIKES)
