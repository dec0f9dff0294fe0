"""The words that a picture answers for."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from stepsight.checking.examination import Examination
from stepsight.checking.phrases import Phrase, Text, given_in
from stepsight.checking.sources import Excerpt
from stepsight.checking.uses import Use
from stepsight.errors import InputError
from stepsight.formats.files import read_text

_STEPS_BACK = 8
_LONGEST_SOURCE = 300_000  # bytes: a longer page is read, but its source is not compared


@dataclass(frozen=True)
class Passage:
    """A picture's step, after those before it that have no picture: a form shows what several steps have filled in."""

    text: Text
    given: Sequence[Phrase]
    own_start: int
    """Where in `text` its own step starts."""
    listing: Text
    """The blocks of code among those steps."""
    lines: range
    """Of the page."""
    page: Text
    """All that the page says, its blocks of code too."""


@dataclass
class Passages:
    exam: Examination

    def of(self, use: Use) -> Passage:
        steps = [use.step]
        if use.photo is use.step.photos[0]:
            for step in reversed(use.guide.steps[max(use.index - _STEPS_BACK, 0) : use.index]):
                if step.photos:
                    break
                steps.insert(0, step)
        *before, own = (f"{step.title}\n{step.text}\n" for step in steps)
        text = Text("".join([*before, own]))
        known = [line for line in (steps[0].line, use.step.end_line, use.photo.line) if line and self.source(use)]
        lines = range(min(known), max(known) + 1) if known else range(0)
        plain = Excerpt.of(self._source[lines.start - 1 : lines.stop - 1]).text.split("\n")
        listing = Text("\n".join(line for line in plain if not text.has(line.strip())))
        given = given_in(text, [term for step in steps for term in step.terms])
        given = [phrase for phrase in given_in(listing, ()) if phrase.length == 1 and phrase.is_literal] + given
        return Passage(text, given, sum(map(len, before)), listing, lines, self._page)

    def source(self, use: Use) -> Sequence[str]:
        """The page's lines. Empty for a file that people do not read by lines."""
        return () if use.photo.place else self._source

    @cached_property
    def _source(self) -> list[str]:
        with suppress(InputError):
            return read_text(self.exam.context.file, _LONGEST_SOURCE).split("\n") if self.exam.context else []
        return []

    @cached_property
    def _page(self) -> Text:
        steps = (f"{step.title}\n{step.text}" for guide in self.exam.procedures for step in guide.steps)
        return Text("\n".join([*steps, *(Excerpt.of([line]).text for line in self._source)]))
