"""Puts photos into a page. It only inserts, and it reads what it wrote to see that each shows, and at its step."""

import io
import logging
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from stepsight.errors import InputError
from stepsight.formats.pages import source
from stepsight.formats.pages.blocks import Link
from stepsight.formats.pages.page import page_of
from stepsight.formats.sites.site import Site
from stepsight.formats.writers.in_asciidoc import InAsciiDoc
from stepsight.formats.writers.in_html import InHtml
from stepsight.formats.writers.in_markdown import InMarkdown
from stepsight.formats.writers.in_rst import InRst
from stepsight.formats.writers.syntax import NewPhoto, Way
from stepsight.guide import Guide, Photo, Step

__all__ = ["SUFFIXES", "NewPhoto", "WritablePage"]

log = logging.getLogger(__name__)

_SYNTAXES = {"markdown": InMarkdown, "rst": InRst, "asciidoc": InAsciiDoc, "html": InHtml}
SUFFIXES = frozenset(suffix for suffix, name in source.FORMATS.items() if name in _SYNTAXES)
_CHARACTERS_TO_TRY = 3_000_000  # each trial reads the whole page, so a large one gets few
_TRIALS_AT_LEAST = 8

_Ways = dict[int, Way]


class WritablePage:
    def __init__(self, data: bytes, name: str) -> None:
        self._name, self._file, self._site = name, Path(name), Site()
        if self._file.suffix.lower() not in SUFFIXES:
            raise InputError(f"{name}: photos can be written into Markdown, reStructuredText, AsciiDoc and HTML only")
        text, self._encoding = source.text_of_page(data, self._file), source.encoding_of_page(data, self._file)
        self._bom = data.removesuffix(self._encoded(text))
        if self._bom not in (b"", "\ufeff".encode(self._encoding, "ignore")):
            raise InputError(f"{name}: not all of it is {self._encoding}, as it declares; save the file as UTF-8")
        self._length, self._settings = len(text), source.parse(text, self._file).settings
        self.guides = self._read(text)
        if not self.guides:
            raise InputError(f"{name}: no steps")
        self._steps = _steps_of(self.guides)
        lines, photos = io.StringIO(text, newline="").readlines(), [p for step in self._steps for p in step.photos]
        self._syntax = _SYNTAXES[source.format_of(self._file)](self._file, lines, photos, self._path_to)

    def can_link_to(self, photo: Path) -> bool:
        """A photo that the site does not publish would show on the author's machine only."""
        self._site.expect(photo)
        return self._syntax.can_name(photo)

    def with_photos(self, photos: Sequence[NewPhoto]) -> bytes:
        self._site, by_step = Site(), defaultdict(list)  # a site remembers listings, and a save adds files
        for photo in sorted(photos, key=lambda photo: photo.step):
            if not self.can_link_to(photo.path):
                raise self._would_not_show(photo)
            by_step[photo.step].append(photo)
        self._new: Mapping[int, list[NewPhoto]] = by_step
        ways = {step: list(self._syntax.ways(self._steps[step], own)) for step, own in by_step.items()}
        for step in (step for step in ways if not ways[step]):
            raise self._would_not_show(by_step[step][0])
        trials = iter(range(max(_TRIALS_AT_LEAST, _CHARACTERS_TO_TRY // self._length)))
        chosen = self._choose(ways, {}, trials) if ways else {}
        if stubborn := {step: ways[step] for step in ways if step not in chosen}:
            chosen = self._settle_for_less(stubborn, chosen)
        return self._bom + self._encoded(self._text(chosen))

    def _choose(self, ways: Mapping[int, list[Way]], chosen: _Ways, trials: Iterator[int]) -> _Ways:
        """Nearly always the best way of every step holds. Otherwise halving finds the steps that need another."""
        steps = list(ways)
        turns = range(len(ways[steps[0]]) if len(steps) == 1 else 1)
        for turn, _ in zip(turns, trials, strict=False):
            trial = chosen | {step: ways[step][turn] for step in steps}
            if self._keeps_the_steps(trial):
                return trial
        for half in (steps[: len(steps) // 2], steps[len(steps) // 2 :]) if len(steps) > 1 else ():
            chosen = self._choose({step: ways[step] for step in half}, chosen, trials)
        return chosen

    def _settle_for_less(self, ways: Mapping[int, list[Way]], chosen: _Ways) -> _Ways:
        """Where steps have no markers, photos are what divides them, so a new one may join or split some."""
        chosen = chosen | {step: ways[step][0] for step in ways}
        shown = {_shown(photo) for step in _steps_of(self._read(self._text(chosen))) for photo in step.photos}
        for photo in (photo for step in ways for photo in self._new[step]):
            if os.path.realpath(photo.path) not in shown:
                raise self._would_not_show(photo)
        where = f"{self._name}:{self._steps[min(ways)].line}"
        log.warning("%s: with its photo this step is read differently; give it a number or a heading", where)
        return chosen

    def _keeps_the_steps(self, ways: _Ways) -> bool:
        guides = self._read(self._text(ways))
        if [len(guide.steps) for guide in guides] != [len(guide.steps) for guide in self.guides]:
            return False
        for index, (old, new) in enumerate(zip(self._steps, _steps_of(guides), strict=True)):
            added = Counter(os.path.realpath(photo.path) for photo in self._new[index]) if index in ways else Counter()
            kept = Counter(photo.name for photo in old.photos) <= Counter(photo.name for photo in new.photos)
            if not (kept and added <= Counter(map(_shown, new.photos))):
                return False
            if len(new.photos) != len(old.photos) + added.total():
                return False
            if not set(old.text.split()) <= set(f"{new.title} {new.text}".split()):
                return False
        return True

    def _would_not_show(self, photo: NewPhoto) -> InputError:
        where = f"{self._name}:{self._steps[photo.step].line}"
        return InputError(f"{where}: {photo.path.name} would not show here, so nothing was written")

    def _path_to(self, file: Path, link: Link) -> str | None:
        return self._site.path_to(file, self._file, link, self._settings)

    def _read(self, text: str) -> list[Guide]:
        return page_of(source.parse(text, self._file), self._name, lambda error: None, self._site).guides

    def _text(self, ways: _Ways) -> str:
        return self._syntax.insert(piece for _, way in sorted(ways.items()) for piece in way)

    def _encoded(self, text: str) -> bytes:
        return text.encode(self._encoding, "xmlcharrefreplace")


def _steps_of(guides: Sequence[Guide]) -> list[Step]:
    return [step for guide in guides for step in guide.steps]


def _shown(photo: Photo) -> str:
    """The file that the built site shows for it."""
    return os.path.realpath(photo.path) if photo.path and not photo.flaw else ""
