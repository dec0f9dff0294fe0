"""The words in a picture, as text that can be searched."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from stepsight.checking.phrases import Phrase, Text
from stepsight.features.ocr.reader import TextLine

_MOST_LINES, _MOST_WORDS = 400, 40  # of a picture, of a line
_BOXED = 0.6


@dataclass(frozen=True)
class Line(Text):
    read: TextLine = field(kw_only=True)

    @property
    def is_pointed_at(self) -> bool:
        return self.read.boxed > _BOXED

    def find(self, words: str) -> Phrase:
        """The fewest of its words that have these. It must have them."""
        count = len(self.words)
        runs = (Phrase(self, first, first + n) for n in range(1, count + 1) for first in range(count - n + 1))
        return next((run for run in runs if Text(run.text).has(words, exactly=True)), Phrase(self, 0, count))


@dataclass(frozen=True)
class Screen:
    read: Sequence[TextLine]

    @cached_property
    def lines(self) -> list[Line]:
        lines = (Line(line.text, read=line) for line in self.read[:_MOST_LINES])
        return [line for line in lines if 0 < len(line.words) <= _MOST_WORDS]

    def shows(self, words: str, exactly: bool = False) -> bool:
        return self._everything.has(words, exactly)

    def value_of(self, label: Line) -> Line | None:
        """The nearest line to its right, else the one just below."""
        left, top, right, bottom = label.read.box
        middle, beside, below = (top + bottom) / 2, list[Line](), list[Line]()
        for line in self.lines:
            box = line.read.box
            if right <= box[0] < right + 0.4 and box[1] < middle < box[3]:
                beside.append(line)
            elif 0 < box[1] - middle < 3 * (bottom - top) and abs(box[0] - left) < 0.04:
                below.append(line)
        return min(beside, key=lambda line: line.read.box[0], default=None) or next(iter(below), None)

    @cached_property
    def _everything(self) -> Text:
        return Text("\n".join(line.text for line in self.read))
