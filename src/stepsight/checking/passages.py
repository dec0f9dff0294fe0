"""The words that a picture answers for, now and when it last changed."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cached_property

from stepsight.checking.examination import Examination
from stepsight.checking.names import description_of
from stepsight.checking.past import Past
from stepsight.checking.phrases import Phrase, Text, given_in, parts_of
from stepsight.checking.uses import Use
from stepsight.errors import InputError
from stepsight.formats.files import read_text

_STEPS_BACK = 8
_LONGEST_SOURCE = 300_000  # bytes: a longer page is read, but its source is not compared
_REPLACED_WORDS, _REWRITTEN_WORDS = 6, 2000
_MARKUP = re.compile(
    r"\]\([^()\s]*\)|</?[a-z][^<>]{0,300}>|(?<!\S)\S{0,300}\.(?:png|jpe?g|gif|webp|svg)\b\S*|:\w{1,20}:(?=`)", re.I
)

_Block = tuple[range, Text, Text]
"""Lines of the page that were rewritten, their old words and their new ones."""


@dataclass(frozen=True)
class Passage:
    """A picture's step, after those before it that have no picture, and then its alt text and caption.

    The picture of a form shows what several steps have filled in.
    """

    text: Text
    given: Sequence[Phrase]
    own: range
    """The characters of `text` that are its own step's."""
    page: Text
    """All that the page says, its blocks of code too."""
    replaced: dict[Phrase, str] = field(default_factory=dict)
    """Each few words that took the place of others since the picture last changed, with those."""
    lost: Text | None = None
    """The lines that were rewritten since then, as they read. None where git cannot say."""


@dataclass
class Passages:
    exam: Examination
    _blocks: dict[str, list[_Block] | None] = field(default_factory=dict)

    def of(self, use: Use, with_history: bool = True) -> Passage:
        steps = [use.step]
        if use.photo is use.step.photos[0]:
            for step in reversed(use.guide.steps[max(use.index - _STEPS_BACK, 0) : use.index]):
                if step.photos:
                    break
                steps.insert(0, step)
        *before, own = (f"{step.title}\n{step.text}\n" for step in steps)
        text, start = Text("".join([*before, own, description_of(use.photo)])), sum(map(len, before))
        given = given_in(text, [term for step in steps for term in step.terms])
        blocks = self._rewritten_since(use) if with_history else None
        if blocks is None:
            return Passage(text, given, range(start, start + len(own)), self._page)
        lines = [line for line in (steps[0].line, use.step.end_line, use.photo.line) if line]
        near = [(old, new) for block, old, new in blocks if block.start <= max(lines) and min(lines) < block.stop]
        replaced = dict(pair for old, new in near for pair in _replacements(old, new))
        lost = Text("\n".join(old.text for old, _ in near))
        return Passage(text, given, range(start, start + len(own)), self._page, replaced, lost)

    @cached_property
    def _source(self) -> str:
        with suppress(InputError):
            return read_text(self.exam.context.file, _LONGEST_SOURCE) if self.exam.context else ""
        return ""

    @cached_property
    def _page(self) -> Text:
        steps = (f"{step.title}\n{step.text}" for guide in self.exam.procedures for step in guide.steps)
        return Text("\n".join([*steps, _MARKUP.sub(" ", self._source)]))

    def _rewritten_since(self, use: Use) -> list[_Block] | None:
        context = self.exam.context
        if not (context and context.history and self._source and use.photo.line and not use.photo.place):
            return None
        if (change := self.exam.shared(Past.of).last_change(use)) is None:
            return None
        if change.commit not in self._blocks:
            old = context.history.text_at(context.file, change.commit)
            self._blocks[change.commit] = list(_blocks(old, self._source)) if old else None
        return self._blocks[change.commit]


def _blocks(old: str, new: str) -> Iterator[_Block]:
    before, after = ([line.strip() for line in text.split("\n")] for text in (old, new))
    for change, a, b, c, d in SequenceMatcher(None, before, after).get_opcodes():
        if change == "replace":
            was, now = (Text(_MARKUP.sub(" ", "\n".join(lines))) for lines in (before[a:b], after[c:d]))
            if len(was.words) + len(now.words) <= _REWRITTEN_WORDS:
                yield range(c + 1, d + 1), was, now


def _replacements(old: Text, new: Text) -> Iterator[tuple[Phrase, str]]:
    matcher = SequenceMatcher(None, list(map(parts_of, old.words)), list(map(parts_of, new.words)))
    for change, a, b, c, d in matcher.get_opcodes():
        if change == "replace" and max(b - a, d - c) <= _REPLACED_WORDS:
            phrase = Phrase(new, c, d)
            is_marked = sum(map(new.text[: phrase.span[0]].rpartition("\n")[2].count, ("**", "`", '"'))) % 2 == 1
            if "\n" not in phrase.text:
                yield Phrase(new, c, d, is_marked), Phrase(old, a, b).text
