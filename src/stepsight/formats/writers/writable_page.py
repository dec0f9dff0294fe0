"""Puts photos into a page. It only inserts, and it reads what it wrote to see that each shows, and at its step."""

import io
import logging
import os
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from stepsight.errors import InputError
from stepsight.formats.pages import source
from stepsight.formats.pages.blocks import Link
from stepsight.formats.pages.page import page_of
from stepsight.formats.sites.site import Site
from stepsight.formats.sites.spelling import escaped
from stepsight.formats.writers.in_asciidoc import InAsciiDoc
from stepsight.formats.writers.in_html import InHtml
from stepsight.formats.writers.in_markdown import InMarkdown
from stepsight.formats.writers.in_rst import InRst
from stepsight.formats.writers.links import Span
from stepsight.formats.writers.syntax import NO_STILL, NewPhoto, Syntax, Way, comments
from stepsight.guide import Guide, Photo, Step

__all__ = ["SUFFIXES", "NewPhoto", "WritablePage"]

log = logging.getLogger(__name__)

_SYNTAXES = {"markdown": InMarkdown, "rst": InRst, "asciidoc": InAsciiDoc, "html": InHtml}
SUFFIXES = frozenset(suffix for suffix, name in source.FORMATS.items() if name in _SYNTAXES)
_CHARACTERS_TO_TRY = 3_000_000  # each trial reads the whole page, so a large one gets few
_TRIALS_AT_LEAST = 8

_Ways = dict[int, Way]


class WritablePage:
    """A page as it was read. What changes it gives a new text."""

    def __init__(self, data: bytes, name: str, expected: Collection[Path] = ()) -> None:
        """`expected` are files that it may link to, though they are yet to be written."""
        self.data, self.name, self._file, self._expected = data, name, Path(name), set(expected)
        if self._file.suffix.lower() not in SUFFIXES:
            raise InputError(f"{name}: photos can be written into Markdown, reStructuredText, AsciiDoc and HTML only")
        self.text, self._encoding = source.text_of_page(data, self._file), source.encoding_of_page(data, self._file)
        self._bom = data.removesuffix(self._encoded(self.text))
        if self._bom not in (b"", "\ufeff".encode(self._encoding, "ignore")):
            raise InputError(f"{name}: not all of it is {self._encoding}, as it declares; save the file as UTF-8")
        self._site, document = self._new_site(), source.parse(self.text, self._file)
        self._settings, self._page = document.settings, page_of(document, name, lambda error: None, self._site)
        self.pictures, self.format = self._page.pictures, source.format_of(self._file)
        self.lines = io.StringIO(self.text, newline="").readlines()

    @property
    def guides(self) -> list[Guide]:
        return self._page.guides

    @cached_property
    def steps(self) -> list[Step]:
        return _steps_of(self.guides)

    @cached_property
    def syntax(self) -> Syntax:
        photos = [photo for step in self.steps for photo in step.photos]
        return _SYNTAXES[self.format](self._file, self.lines, photos, self._path_to)

    @cached_property
    def no_still(self) -> dict[Span, int]:
        """Each comment that wants no still from a video, with its step."""
        ends, starts, after = [0, *accumulate(map(len, self.lines))], [], 0
        for step in self.steps:
            start = ends[min(step.line or 1, len(ends)) - 1]
            if start < after:  # on the line of the step before, as in HTML without line ends
                start = max(after, self.text.find("".join(f"{step.title} {step.text}".split()[:1]), after))
            starts.append(start)
            after = max(start, (step.spot and step.spot.offset) or 0) + 1
        return {span: max(0, bisect(starts, span[0]) - 1) for span in comments(self.text, NO_STILL)}

    def with_text(self, text: str) -> "WritablePage":
        return WritablePage(self._bom + self._encoded(text), self.name, self._expected)

    def pictures_in(self, text: str) -> Sequence[Photo]:
        return page_of(source.parse(text, self._file), self.name, lambda error: None, self._site).pictures

    def can_link_to(self, photo: Path) -> bool:
        """A photo that the site does not publish would show on the author's machine only."""
        self._expected.add(photo)
        self._site.expect(photo)
        return self.syntax.can_name(photo)

    def links_to(self, file: Path, photo: Photo) -> list[str]:
        """What could stand in place of the photo's name for it to show that file, the least change first."""
        if not self.can_link_to(file):
            return []
        escape = escaped if self.format in ("markdown", "html") else str
        links = [self._site.link_to(self._file, file, photo) or ""]
        links += [escape(self._path_to(file, link) or "") for link in (Link.MARKUP, Link.HTML)]
        return [link.replace(" ", "\\ ") if self.format == "rst" else link for link in dict.fromkeys(links) if link]

    def with_photos(self, photos: Sequence[NewPhoto]) -> bytes:
        return self._bom + self._encoded(self.text_with(photos))

    def text_with(self, photos: Sequence[NewPhoto]) -> str:
        by_step = defaultdict(list)
        for photo in sorted(photos, key=lambda photo: photo.step):
            if not (photo.markup or self.can_link_to(photo.path)):
                raise self._would_not_show(photo)
            by_step[photo.step].append(photo)
        self._new: Mapping[int, list[NewPhoto]] = by_step
        ways = {step: list(self.syntax.ways(self.steps[step], own)) for step, own in by_step.items()}
        for step in (step for step in ways if not ways[step]):
            raise self._would_not_show(by_step[step][0])
        trials = iter(range(max(_TRIALS_AT_LEAST, _CHARACTERS_TO_TRY // max(1, len(self.text)))))
        chosen = self._choose(ways, {}, trials) if ways else {}
        if stubborn := {step: ways[step] for step in ways if step not in chosen}:
            chosen = self._settle_for_less(stubborn, chosen)
        return self._text(chosen)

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
        shown = _shown([photo for step in _steps_of(self._read(self._text(chosen))) for photo in step.photos])
        for photo in (photo for step in ways for photo in self._new[step]):
            if _key(photo) not in shown:
                raise self._would_not_show(photo)
        where = f"{self.name}:{self.steps[min(ways)].line}"
        log.warning("%s: with its photo this step is read differently; give it a number or a heading", where)
        return chosen

    def _keeps_the_steps(self, ways: _Ways) -> bool:
        guides = self._read(self._text(ways))
        if [len(guide.steps) for guide in guides] != [len(guide.steps) for guide in self.guides]:
            return False
        for index, (old, new) in enumerate(zip(self.steps, _steps_of(guides), strict=True)):
            added = Counter(map(_key, self._new[index])) if index in ways else Counter()
            kept = Counter(photo.name for photo in old.photos) <= Counter(photo.name for photo in new.photos)
            if not (kept and added <= _shown(new.photos)):
                return False
            if len(new.photos) != len(old.photos) + added.total():
                return False
            if not set(old.text.split()) <= set(f"{new.title} {new.text}".split()):
                return False
        return True

    def _would_not_show(self, photo: NewPhoto) -> InputError:
        where = f"{self.name}:{self.steps[photo.step].line}"
        return InputError(f"{where}: {photo.name or photo.path.name} would not show here, so nothing was written")

    def _new_site(self) -> Site:
        site = Site()
        for file in self._expected:
            site.expect(file)
        return site

    def _path_to(self, file: Path, link: Link) -> str | None:
        return self._site.path_to(file, self._file, link, self._settings)

    def _read(self, text: str) -> list[Guide]:
        return page_of(source.parse(text, self._file), self.name, lambda error: None, self._site).guides

    def _text(self, ways: _Ways) -> str:
        return self.syntax.insert(piece for _, way in sorted(ways.items()) for piece in way)

    def _encoded(self, text: str) -> bytes:
        return text.encode(self._encoding, "xmlcharrefreplace")


def _steps_of(guides: Sequence[Guide]) -> list[Step]:
    return [step for guide in guides for step in guide.steps]


def _key(photo: NewPhoto) -> tuple[str, bool]:
    return photo.name or os.path.realpath(photo.path), photo.doubtful


def _shown(photos: Sequence[Photo]) -> Counter[tuple[str, bool]]:
    """Each photo by the file that the built site shows for it, and by its name; with whether it is marked."""
    files = ((os.path.realpath(p.path), p.unconfirmed) for p in photos if p.path and not p.flaw)
    return Counter(files) | Counter((photo.name, photo.unconfirmed) for photo in photos)
