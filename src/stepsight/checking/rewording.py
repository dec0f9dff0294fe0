"""Where a page's words changed after a picture was taken, and the picture still shows the old ones."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import pairwise

from stepsight.checking.mismatches import Mismatch
from stepsight.checking.passages import Passage
from stepsight.checking.past import OldSource
from stepsight.checking.phrases import FILLERS, Phrase, Text, is_respelled, parts_of
from stepsight.checking.screens import Line, Screen
from stepsight.checking.sources import Excerpt

_LONGEST_QUOTE = 8  # words
_MOST_WORDS, _MOST_CHANGES = 1500, 40
_CONTEXT = 3  # unchanged words on each side


@dataclass(frozen=True)
class _Change:
    old: Excerpt
    new: Excerpt
    was: range
    now: range
    """The words that went, and those that came."""
    with_context: range
    """Those that went, with a few unchanged ones on each side."""


@dataclass(frozen=True)
class Rewording:
    passage: Passage
    screen: Screen
    past: OldSource
    source: Sequence[str]
    line: int
    """Of the picture in `source`."""

    def mismatches(self) -> Iterator[Mismatch]:
        for change in self._changes:
            if not any(_tells(change.old, n) and self.screen.shows(change.old.words[n], True) for n in change.was):
                continue
            runs = (run for line in self.screen.lines for run in _runs_shown(change, line))
            ways = [way for run, line in runs if (way := self._mismatch(change, run, line))]
            yield from sorted(ways, key=lambda way: -len(way.shown.text) - 20 * way.numbers["reworded_whole_line"])[:1]

    @cached_property
    def _sides(self) -> list[tuple[Excerpt, Excerpt]]:
        return list(
            zip(Excerpt.around(self.past.lines, self.past.line), Excerpt.around(self.source, self.line), strict=True)
        )

    @cached_property
    def _changes(self) -> list[_Change]:
        found = []
        for old, new in self._sides:
            if old.text != new.text and len(old.words) + len(new.words) <= _MOST_WORDS:
                before, after = (list(map(parts_of, side.words)) for side in (old, new))
                matcher = SequenceMatcher(None, before, after, autojunk=False)
                for (a0, b0, same), (a, b, next_same) in pairwise([(0, 0, 0), *matcher.get_matching_blocks()]):
                    was, now = range(a0 + same, a), range(b0 + same, b)
                    around = range(was.start - min(same, _CONTEXT), a + min(next_same, _CONTEXT))
                    found += [_Change(old, new, was, now, around)] * bool(was and now)
        return found[-_MOST_CHANGES:]

    def _mismatch(self, change: _Change, run: Phrase, line: Line) -> Mismatch | None:
        old, new, was = change.old, change.new, change.was
        lost = Phrase(old, max(run.first, was.start), min(run.end, was.stop))
        came = self._in_its_place(change, lost)
        # The unchanged words that the picture shows with the old ones are quoted with the new ones too.
        before = (lost.first - run.first) * (came.first == change.now.start)
        after = (run.end - lost.end) * (came.end == change.now.stop)
        given = Phrase(new, came.first - before, came.end + after)
        if not set(came.parts) - FILLERS or is_respelled(came.parts, lost.parts) or "\n" in given.text:
            return None
        shown = line.find(run.text)
        telling = [word for word in new.words[came.first : came.end] if word.lower() not in FILLERS]
        is_still_said = any(side.has(run.text, exactly=True) for _, side in self._sides)
        numbers = {
            "": 1,
            "marked": old.is_marked(lost),
            "new_marked": new.is_marked(came),
            "both_marked": old.is_marked(lost) and new.is_marked(came),
            "literal": lost.is_literal and came.is_literal,
            "capitals": all(re.match(r"[A-Z]", one.text) for one in (lost, came)),
            "letters": math.log(min(len("".join(lost.parts)), 20) / 6),
            "context": min(run.length - lost.length, 2) / 2,
            "whole_line": shown.is_whole,
            "share_lost": lost.length / len(was),
            "rewritten": math.log(max(len(was), len(change.now))),
            "new_shown": self.screen.shows(given.text, exactly=True),
            "new_words_shown": sum(self.screen.shows(word, exactly=True) for word in telling) / max(len(telling), 1),
            "still_said": is_still_said,
            "still_on_the_page": self.passage.page.has(run.text, exactly=True),
            "outside_its_step": new.line_of(came) not in self.passage.lines,
            "lines_between": math.log1p(abs(new.line_of(came) - self.line) / 4),
            "pointed_at": line.is_pointed_at,
        }
        named = {f"reworded_{name}".rstrip("_"): float(number) for name, number in numbers.items()}
        return Mismatch(given, shown, line.read, named, self.past.commit)

    def _in_its_place(self, change: _Change, lost: Phrase) -> Phrase:
        """All the new words if they are few; else the marked ones that the picture lacks, nearest to the lost ones."""
        new, now = change.new, change.now
        whole = Phrase(new, now.start, now.stop)
        if len(now) <= lost.length + 2 and "\n" not in whole.text:
            return whole
        at = now.start + (lost.first - change.was.start) * len(now) // len(change.was)
        marked = [one for one in new.marked_among(now) if not self.screen.shows(one.text, exactly=True)]
        nearest = Phrase(new, at, min(at + lost.length, now.stop))
        return min(marked, key=lambda one: abs(one.first - at), default=nearest)


def _runs_shown(change: _Change, line: Line) -> Iterator[tuple[Phrase, Line]]:
    """Each longest run of the old words that the line has, around a word that went."""
    old, was, end = change.old, change.was, 0
    least, most = change.with_context.start, change.with_context.stop

    def is_shown(first: int, end: int) -> bool:
        return end - first <= _LONGEST_QUOTE and line.has(Phrase(old, first, end).text, exactly=True)

    for first in was:
        if first >= end and _tells(old, first) and is_shown(first, end := first + 1):
            while end < most and is_shown(first, end + 1):
                end += 1
            start = first
            while start > least and is_shown(start - 1, end):
                start -= 1
            yield Phrase(old, start, end), line


def _tells(text: Text, index: int) -> bool:
    word = text.words[index]
    return len(word) > 1 and word.lower() not in FILLERS
