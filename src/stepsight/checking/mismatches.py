"""Where a step gives one thing, and its picture shows another in that thing's place.

A phrase of the passage that the picture lacks is paired with each phrase of the picture that could stand for it: one
that is spelled much the same, follows the same word, fills the field of that name, or is what the page used to say.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

from stepsight.checking.passages import Passage
from stepsight.checking.phrases import FILLERS, Phrase, Text, parts_of, shared_parts
from stepsight.features.ocr.reader import TextLine

_LEAST_LIKENESS = 0.3
_MISREAD = 0.8  # two texts that are this alike may be one
_MOST_PHRASES, _MOST_LINES, _MOST_WORDS = 60, 400, 40  # of a passage, of a picture, of a line
_WORDS_OF_A_LABEL = 5
_VERSION = re.compile(r"(?<![\d.])\d+(?:[._]\d+){1,2}(?![.\d]*\d)")
_HEDGE = re.compile(
    r"\b(?:examples?|e\.g|eg|such as|instance|like|similar|any|your (?:own|choice)|unique|may|might|could|vary"
    r"|differ\w*|or (?:later|newer|higher|above|more|greater)|at least|latest|between|up to|if|unless|optional\w*"
    r"|not|instead)\b",
    re.I,
)
_PLACEHOLDER = re.compile(r"[<\[{#$%]|x{2}|\byour|\.\.\.", re.I)
_CHANGES_IT = re.compile(r"\b(?:chang|renam|replac|updat|upgrad|edit|modif|switch)\w*", re.I)
_SENTENCE_END = re.compile(r"[.!?]\s|\n")

_Line = tuple[Text, TextLine]


@dataclass(frozen=True)
class Mismatch:
    given: Phrase
    shown: Phrase
    line: TextLine
    numbers: dict[str, float]


@dataclass(frozen=True)
class SideBySide:
    passage: Passage
    lines: Sequence[TextLine]
    neighbours: Text
    """The words in the pictures before and after this one."""

    def mismatches(self) -> Iterator[Mismatch]:
        for given in self._lacking:
            found: dict[tuple[str, ...], tuple[Phrase, TextLine, dict[str, float]]] = {}
            for shown, line, way in self._counterparts(given):
                found.setdefault(shown.parts, (shown, line, {}))[2].update({way: 1} if way else {})
            if any(_is_the_same(given, shown) for shown, _, _ in found.values()):
                continue
            found = {parts: one for parts, one in found.items() if self._is_something_else(one[0])}
            likeness = {parts: _likeness(given.parts, parts) for parts in found}
            of_given = self._of_given(given) if found else {}
            for parts, (shown, line, ways) in found.items():
                rivals = sum(other >= likeness[parts] - 0.1 for other in likeness.values())
                numbers = ways | of_given | self._of_pair(given, shown, line) | {"rivals": math.log(rivals)}
                yield Mismatch(given, shown, line, numbers)

    @cached_property
    def _lines(self) -> list[_Line]:
        texts = ((Text(line.text), line) for line in self.lines[:_MOST_LINES])
        return [(text, line) for text, line in texts if 0 < len(text.words) <= _MOST_WORDS]

    @cached_property
    def _given(self) -> list[Phrase]:
        """Each once."""
        every = [*self.passage.replaced, *self.passage.given]
        return list({phrase.parts: phrase for phrase in every if set(phrase.parts) - FILLERS}.values())[-_MOST_PHRASES:]

    @cached_property
    def _lacking(self) -> list[Phrase]:
        everything = Text("\n".join(line.text for line in self.lines))
        return [given for given in self._given if not everything.has(given.text)]

    @cached_property
    def _used_to_say(self) -> dict[tuple[str, ...], Text]:
        return {phrase.parts: Text(old) for phrase, old in self.passage.replaced.items()}

    def _is_something_else(self, shown: Phrase) -> bool:
        ends = {shown.source.words[shown.first].lower(), shown.source.words[shown.end - 1].lower()}
        return bool(shown.parts) and not ends & FILLERS and not self.passage.text.has(shown.text)

    def _counterparts(self, given: Phrase) -> Iterator[tuple[Phrase, TextLine, str]]:
        """Each with the way in which it was found, unless that is by its spelling."""
        words, telling, old = given.source.words, set(given.parts) - FILLERS, self._used_to_say.get(given.parts)
        before = [
            parts_of(word) for word in words[max(given.first - 4, 0) : given.first] if word.lower() not in FILLERS
        ]
        for text, line in self._lines:
            if telling.intersection(parts_of(text.text)) and (run := _likest(text, given.parts, given.length)):
                yield run, line, ""
            if old and text.has(old.text) and (run := _likest(text, parts_of(old.text), len(old.words))):
                yield run, line, "replaced"
            for index, word in enumerate(text.words):
                if given.length == 1 and given.is_literal and _is_spelled_alike(given.text, word):
                    yield Phrase(text, index, index + 1), line, ""
                if parts_of(word) in before[-1:] and index + given.length < len(text.words):
                    yield Phrase(text, index + 1, index + 1 + given.length), line, "same_word_before"
            if parts_of(text.words[-1]) in before and _names_the_field(text, given) and (value := self._value_of(line)):
                yield Phrase(value[0], 0, len(value[0].words)), value[1], "same_field"

    def _value_of(self, label: TextLine) -> _Line | None:
        """The nearest line to its right, else the one just below."""
        left, top, right, bottom = label.box
        middle, beside, below = (top + bottom) / 2, list[_Line](), list[_Line]()
        for text, line in self._lines:
            if right <= line.box[0] < right + 0.4 and line.box[1] < middle < line.box[3]:
                beside.append((text, line))
            elif 0 < line.box[1] - middle < 3 * (bottom - top) and abs(line.box[0] - left) < 0.04:
                below.append((text, line))
        return min(beside, key=lambda o: o[1].box[0], default=None) or next(iter(below), None)

    def _of_given(self, given: Phrase) -> dict[str, float]:
        passage, text, (start, end) = self.passage, given.source.text, given.span
        sentence = f"{_SENTENCE_END.split(text[:start])[-1]} {_SENTENCE_END.split(text[end:], 1)[0]}"
        is_read = given.source is passage.text
        return {
            "marked": given.is_marked,
            "literal": given.is_literal,
            "short": len("".join(given.parts)) <= 2,
            "hedged": bool(_HEDGE.search(sentence)),
            "placeholder": bool(_PLACEHOLDER.search(text[max(start - 1, 0) : end + 2])),
            "changes_it": bool(_CHANGES_IT.search(sentence)),
            "in_a_neighbour": self.neighbours.has(given.text),
            "others_shown": 1 - len(self._lacking) / len(self._given),
            "others_lacking": math.log(len(self._lacking)),
            "in_an_earlier_step": is_read and start < passage.own.start,
            "in_the_alt_text": is_read and start >= passage.own.stop,
            "words_between": is_read * math.log1p(max(passage.own.stop - end, 0) / 60),
            "unchanged": passage.lost is not None and (not passage.lost.text or passage.lost.has(given.text)),
        }

    def _of_pair(self, given: Phrase, shown: Phrase, line: TextLine) -> dict[str, float]:
        both, said, read = shared_parts(given.parts, shown.parts)
        is_on_the_page, lost = self.passage.page.has(shown.text), self.passage.lost
        only_numbers = bool(said and read) and all(part.isdigit() for part in said + read)
        named = math.log1p(sum(len(part) for part in both if part.isalpha()))
        return {
            "likeness": _likeness(given.parts, shown.parts),
            "shared_letters": named,
            "one_for_one": bool(both) and len(said) == len(read) == 1,
            "only_added": not said or not read,
            "only_numbers": only_numbers,
            "numbers_of_one_name": only_numbers * min(named, 2) / 2,
            "variant_of_a_name": given.is_literal and shown.is_literal and bool(named and said and read),
            "same_shape": _shape(given.text) == _shape(shown.text) and given.is_literal,
            "other_type": any(map(str.isdigit, given.text)) != any(map(str.isdigit, shown.text)),
            "versions": bool(_VERSION.search(given.text) and _VERSION.search(shown.text)),
            "whole_line": shown.is_whole,
            "well_read": min(max((line.confidence - 0.8) * 5, 0), 1),
            "pointed_at": max(line.boxed, line.highlighted),
            "on_the_page": is_on_the_page,
            "once_given": bool(lost and lost.has(shown.text) and not lost.has(given.text)),
            "lost_from_the_page": bool(
                lost and lost.has(shown.text) and not lost.has(given.text) and not is_on_the_page
            ),
        }


def _likest(line: Text, parts: Sequence[str], length: int) -> Phrase | None:
    """The run of about so many words that is most like these parts."""
    wanted, counts = set(parts), range(max(length - 1, 1), length + 2)
    runs = (Phrase(line, first, first + count) for count in counts for first in range(len(line.words) - count + 1))
    scored = [(_likeness(parts, run.parts), run) for run in runs if not wanted.isdisjoint(run.parts)]
    likeness, best = max(scored, key=lambda one: one[0], default=(0, None))
    return best if likeness >= _LEAST_LIKENESS else None


def _likeness(one: Sequence[str], other: Sequence[str]) -> float:
    """From 0 to 1. A part that took another's place costs less than one that is lacking."""
    both, first, second = shared_parts(one, other)
    kept = sum(min(len(part), 6) + 1 for part in both if part not in FILLERS)
    return kept and kept / (kept + 3 * max(len(first), len(second)) + abs(len(first) - len(second)))


def _is_spelled_alike(given: str, word: str) -> bool:
    """Two versions or addresses, or one word that was misread."""
    if _VERSION.search(given) and _VERSION.search(word):
        return True
    if abs(len(given) - len(word)) > 4 or len(given) < 6:
        return False
    return _shape(given) == _shape(word) or SequenceMatcher(None, given.lower(), word.lower()).quick_ratio() > _MISREAD


def _is_the_same(given: Phrase, shown: Phrase) -> bool:
    """But for a misread letter, an article, another form or order of the words, or the end that a box cuts off."""
    _, said, read = shared_parts(*([part for part in one.parts if part not in FILLERS] for one in (given, shown)))
    one, other = "".join(said), "".join(read)
    if sorted(said) == sorted(read) or (len(other) > 2 and one.startswith(other) and shown.is_whole):
        return True
    if re.sub(r"[^2-9]", "", one) != re.sub(r"[^2-9]", "", other) or (one.isdigit() and other.isdigit()):
        return False  # 0 and 1 are misread as letters
    is_misread = SequenceMatcher(None, one, other).ratio() >= _MISREAD - 0.2 * (len(one) < 6)
    return bool(one and other) and (is_misread or (len(one) > 3 and one[:5] == other[:5]))


def _names_the_field(label: Text, given: Phrase) -> bool:
    """The label's words stand just before the phrase, in its sentence."""
    if len(label.text) < 4 or len(label.words) > _WORDS_OF_A_LABEL:
        return False
    start = given.source.spans[max(given.first - len(label.words) - 3, 0)][0]
    return Text(_SENTENCE_END.split(given.source.text[start : given.span[0]])[-1]).has(label.text)


def _shape(text: str) -> str:
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d_]+", "a", text))
