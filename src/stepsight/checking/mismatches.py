"""Where a step gives one thing, and its picture shows another in that thing's place.

A phrase of the passage that the picture lacks is paired with each phrase of the picture that could stand for it: one
that is spelled much the same, follows the same word, or fills the field of that name.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

from stepsight.checking.passages import Passage
from stepsight.checking.phrases import FILLERS, Phrase, Text, is_respelled, parts_of, shared_parts
from stepsight.checking.screens import Line, Screen
from stepsight.features.ocr.reader import TextLine

_LEAST_LIKENESS = 0.4
_MOST_PHRASES = 60
_WORDS_OF_A_LABEL = 5
_VERSION = re.compile(r"(?<![\d.])\d+(?:[._]\d+){1,2}(?![.\d]*\d)")
_RELEASE = re.compile(r"[a-z] v?\d\d\b|\bv\d", re.I)
_MADE_UP = re.compile(r"\d{5}|\d[a-f]\d|[a-f]\d[a-f]|\d+(?:\.\d+){3}|\d\d[:/]\d\d")  # an id, an address or a time
_HEDGE = re.compile(
    r"\b(?:examples?|e\.g|eg|such as|for instance|similar|any|your (?:own|choice)|unique|may|might|could|vary"
    r"|differ\w*|or (?:later|newer|higher|above|more|greater)|at least|between|up to|if|unless|optional\w*"
    r"|not|instead|suggest\w*)\b",
    re.I,
)
_PLACEHOLDER = re.compile(r"[<\[{#$%]|x{2}|\byour|\.\.\.|user.?(?:id|name)|suffix|initials", re.I)
_OPERATES = re.compile(r"\b(?:click|select|choos|press|tap|open|enter|type|pick|name)\w*(?:\W+\w+){0,2}\W+$", re.I)
_ANY_NAMES = FILLERS | {"com", "org", "net", "io", "www", "http"}
_CHANGES_IT = re.compile(r"\b(?:chang|renam|replac|updat|upgrad|edit|modif|switch)\w*", re.I)
_SENTENCE_END = re.compile(r"[.!?]\s|\n")


@dataclass(frozen=True)
class Mismatch:
    given: Phrase
    shown: Phrase
    line: TextLine
    numbers: dict[str, float]
    commit: str = ""
    """One in which the page said what the picture shows."""


@dataclass(frozen=True)
class SideBySide:
    passage: Passage
    screen: Screen
    neighbours: Sequence[Screen]
    """The pictures before and after this one."""

    def mismatches(self) -> Iterator[Mismatch]:
        """For each phrase, its likest counterpart."""
        for given in self._lacking:
            found: dict[tuple[str, ...], tuple[Phrase, Line, dict[str, float]]] = {}
            for shown, line, way in self._counterparts(given):
                found.setdefault(shown.parts, (shown, line, {}))[2].update({way: 1} if way else {})
            if any(_is_the_same(given, shown) for shown, _, _ in found.values()):
                continue
            rank = {
                parts: _likeness(given.parts, parts)
                + 0.3 * len(ways)
                + (line.is_pointed_at + (shown.length == given.length)) / 8
                for parts, (shown, line, ways) in found.items()
                if self._is_something_else(shown)
            }
            if rank:
                shown, line, ways = found[best := max(rank, key=rank.__getitem__)]
                rivals = sum(other >= rank[best] - 0.1 for other in rank.values())
                numbers = ways | self._of_given(given) | self._of_pair(given, shown, line)
                yield Mismatch(given, shown, line.read, numbers | {"rivals": math.log(rivals)})

    @cached_property
    def _given(self) -> list[Phrase]:
        """Each once."""
        every = (phrase for phrase in self.passage.given if set(phrase.parts) - FILLERS)
        return list({phrase.parts: phrase for phrase in every}.values())[-_MOST_PHRASES:]

    @cached_property
    def _lacking(self) -> list[Phrase]:
        return [given for given in self._given if not self.screen.shows(given.text)]

    def _is_something_else(self, shown: Phrase) -> bool:
        ends = {shown.source.words[shown.first].lower(), shown.source.words[shown.end - 1].lower()}
        is_said = self.passage.text.has(shown.text) or self.passage.listing.has(shown.text)
        return bool(shown.parts) and not ends & FILLERS and not is_said

    def _counterparts(self, given: Phrase) -> Iterator[tuple[Phrase, Line, str]]:
        """Each with the way in which it was found, unless that is by its spelling."""
        words, telling = given.source.words, set(given.parts) - FILLERS
        before = [parts_of(w) for w in words[max(given.first - 4, 0) : given.first] if w.lower() not in FILLERS]
        is_value = given.length == 1 and given.is_literal
        for line in self.screen.lines:
            if telling.intersection(parts_of(line.text)) and (run := _likest(line, given)):
                yield run, line, ""
            for index, word in enumerate(line.words if is_value else ()):
                if (one := Phrase(line, index, index + 1)).is_literal:
                    if index and parts_of(line.words[index - 1]) in before[-1:]:
                        yield one, line, "same_word_before"
                    elif _VERSION.search(given.text) and _VERSION.search(word):
                        yield one, line, ""
            is_field = parts_of(line.words[-1]) in before and (given.is_marked or is_value)
            if is_field and _names_the_field(line, given) and (value := self.screen.value_of(line)):
                yield Phrase(value, 0, len(value.words)), value, "same_field"

    def _of_given(self, given: Phrase) -> dict[str, float]:
        passage, text, (start, end) = self.passage, given.source.text, given.span
        sentence = f"{_SENTENCE_END.split(text[:start])[-1]} {_SENTENCE_END.split(text[end:], 1)[0]}"
        is_prose = given.source is passage.text
        return {
            "marked": given.is_marked,
            "operated": is_prose and bool(_OPERATES.search(text[max(start - 40, 0) : start])),
            "short": len("".join(given.parts)) <= 2,
            "hedged": is_prose and bool(_HEDGE.search(sentence)),
            "placeholder": bool(_PLACEHOLDER.search(text[max(start - 1, 0) : end + 2])),
            "changes_it": is_prose and bool(_CHANGES_IT.search(sentence)),
            "in_a_neighbour": any(screen.shows(given.text) for screen in self.neighbours),
            "others_shown": 1 - len(self._lacking) / len(self._given),
            "others_lacking": math.log(len(self._lacking)),
            "in_an_earlier_step": is_prose and start < passage.own_start,
            "in_a_listing": not is_prose,
            "words_between": math.log1p((len(text) - end) / 60),
        }

    def _of_pair(self, given: Phrase, shown: Phrase, line: Line) -> dict[str, float]:
        both, said, read = shared_parts(given.parts, shown.parts)
        only_numbers = bool(said and read) and all(part.isdigit() for part in said + read)
        named = math.log1p(sum(len(part) for part in both if part.isalpha() and part not in _ANY_NAMES))
        is_name = given.length == shown.length == 1 and given.is_literal and shown.is_literal
        return {
            "likeness": _likeness(given.parts, shown.parts),
            "shared_letters": named,
            "one_for_one": bool(both) and len(said) == len(read) == 1,
            "only_added": not said or not read,
            "numbers_of_one_name": only_numbers * min(named, 2) / 2,
            "variant_of_a_name": is_name and bool(named and said and read),
            "same_shape": _shape(given.text) == _shape(shown.text) and given.is_literal,
            "other_type": any(map(str.isdigit, given.text)) != any(map(str.isdigit, shown.text)),
            "versions": all(
                _VERSION.search(one.text) or (only_numbers and _RELEASE.search(one.text)) for one in (given, shown)
            ),
            "made_up": bool(_MADE_UP.search(given.text) or _MADE_UP.search(shown.text)),
            "whole_line": shown.is_whole,
            "variant_of_a_label": given.is_marked
            and shown.is_whole
            and given.length == shown.length > 1
            and bool(both),
            "in_a_sentence": min(len(line.words) - shown.length, 4) / 4,
            "other_case": given.text[0].isupper() != shown.text[0].isupper(),
            "rest_shown": bool(said) and self.screen.shows(" ".join(said), exactly=True),
            "well_read": min(max((line.read.confidence - 0.8) * 5, 0), 1),
            "pointed_at": line.is_pointed_at,
            "on_the_page": self.passage.page.has(shown.text),
        }


def _likest(line: Line, given: Phrase) -> Phrase | None:
    """The run of about as many words that is most like it."""
    wanted, counts = set(given.parts) - FILLERS, range(max(given.length - 1, 1), given.length + 2)
    runs = (Phrase(line, first, first + count) for count in counts for first in range(len(line.words) - count + 1))
    # No run that shares less than a third of the longer one's parts is alike enough.
    runs = (run for run in runs if 3 * sum(p in wanted for p in run.parts) >= max(len(run.parts), len(wanted)))
    scored = ((_likeness(given.parts, run.parts), run) for run in runs)
    likeness, best = max(scored, key=lambda one: one[0], default=(0, None))
    return best if likeness >= _LEAST_LIKENESS else None


def _likeness(one: Sequence[str], other: Sequence[str]) -> float:
    """From 0 to 1. A part that took another's place costs less than one that is lacking or added."""
    kept = cost = 0
    for edit, a, b, c, d in SequenceMatcher(None, one, other, autojunk=False).get_opcodes():
        if edit == "equal":
            kept += sum(min(len(part), 6) + 1 for part in one[a:b] if part not in _ANY_NAMES)
        else:
            cost += 3 * max(b - a, d - c) + abs(b - a - d + c)
    return kept and kept / (kept + cost)


def _is_the_same(given: Phrase, shown: Phrase) -> bool:
    """Also where a box cuts off an end, and with it half a letter, or one letter is misread."""
    said, read = "".join(given.parts), "".join(shown.parts)
    if re.sub(r"\D", "", read) in re.sub(r"\D", "", said) and len(read) > 5:
        if len(read) < len(said) and (said.startswith(read[:-1]) or said.endswith(read[1:])):
            return True
        if len(said) == len(read) and sum(a != b for a, b in zip(said, read, strict=True) if not a.isdigit()) == 1:
            return True
    return is_respelled(given.parts, shown.parts)


def _names_the_field(label: Text, given: Phrase) -> bool:
    """The label's words stand just before the phrase, in its sentence."""
    if len(label.text) < 4 or len(label.words) > _WORDS_OF_A_LABEL:
        return False
    start = given.source.spans[max(given.first - len(label.words) - 3, 0)][0]
    return Text(_SENTENCE_END.split(given.source.text[start : given.span[0]])[-1]).has(label.text)


def _shape(text: str) -> str:
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d_]+", "a", text))
