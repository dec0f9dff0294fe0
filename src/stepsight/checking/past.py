"""What a page said in an earlier commit."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from stepsight.checking.context import Context
from stepsight.checking.examination import Examination
from stepsight.checking.names import stem_of
from stepsight.checking.uses import Use
from stepsight.errors import InputError
from stepsight.formats.pages.versions import page_at
from stepsight.formats.sites.history import Change
from stepsight.guide import Step

_VERSIONS_TRIED = 6


class OldSource(NamedTuple):
    commit: str
    lines: list[str]
    line: int
    """Of the picture."""


@dataclass
class Past:
    context: Context | None
    _sources: dict[str, list[str]] = field(default_factory=dict)
    _steps: dict[str, dict[str, list[Step]]] = field(default_factory=dict)

    @classmethod
    def of(cls, exam: Examination) -> "Past":
        return cls(exam.context)

    def last_change(self, use: Use) -> Change | None:
        history = self.context and self.context.history
        return history.last_change(use.photo.path) if history and use.photo.path else None

    def source_when_taken(self, use: Use) -> OldSource | None:
        """The page's first version that showed the picture as it is now. None where git cannot say."""
        history, change = self.context and self.context.history, self.last_change(use)
        if not (history and change and use.photo.path):
            return None
        names = "|".join(
            re.escape(spelled) for name in history.former_names(use.photo.path) for spelled in (name, quote(name))
        )
        link = re.compile(rf"(?<![\w-])(?:{names})", re.I)
        for commit, page in islice(self._versions_from(change), _VERSIONS_TRIED):
            if not self._sources.get(commit):
                self._sources[commit] = ((text := history.text_at(page, commit)) and text.split("\n")) or []
            lines = self._sources[commit]
            if shown := [number for number, line in enumerate(lines, 1) if link.search(line)]:
                return OldSource(commit, lines, min(shown, key=lambda number: abs(number - (use.photo.line or 0))))
        return None

    def _versions_from(self, change: Change) -> Iterator[tuple[str, Path]]:
        """Following a page through its moves is slow, and mostly not needed."""
        assert self.context
        yield change.commit, self.context.file
        before = sum(version.time <= change.time for version, _ in self._versions)
        yield from ((version.commit, page) for version, page in self._versions[max(before - 1, 0) :])

    @cached_property
    def _versions(self) -> list[tuple[Change, Path]]:
        return self.context.history.versions(self.context.file) if self.context and self.context.history else []

    def steps_when_taken(self, use: Use) -> list[Step]:
        """The steps that the picture stood at when it last changed. Empty where git cannot say."""
        change = self.last_change(use)
        return self.steps_at(change.commit, stem_of(use.photo)) if change else []

    def steps_at(self, commit: str, stem: str) -> list[Step]:
        """By the picture's name alone, since its folder may have moved; in each way that the page can be read."""
        if commit not in self._steps:
            self._steps[commit] = self._read(commit)
        return self._steps[commit].get(stem, [])

    def _read(self, commit: str) -> dict[str, list[Step]]:
        context, steps = self.context, defaultdict(list)
        page = context and page_at(context.file, commit, context.site)
        try:
            guides = page.guides if page else []
        except InputError:
            return {}
        for guide in (reading for first in guides for reading in (first, *first.other_readings)):
            for index, photo in guide.placed_photos:
                steps[stem_of(photo)].append(guide.steps[index])
        return steps


def likeness(old: Step, new: Step) -> float:
    """From 0 to 1, by their words."""
    before, after = (f"{step.title} {step.text}".split() for step in (old, new))
    return SequenceMatcher(None, before, after).ratio()
