"""Puts photos into a Markdown page. It only inserts, and it reads what it wrote to see that each is at its step."""

import io
import logging
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from stepsight.errors import InputError
from stepsight.formats.files import decode
from stepsight.formats.pages.page import MARKDOWN_SUFFIXES, read_page
from stepsight.formats.sites.site import Site
from stepsight.formats.writers.insertions import insert, spots_of
from stepsight.formats.writers.photo_markup import Style, style_of
from stepsight.guide import Guide, Spot, Step

log = logging.getLogger(__name__)

_BOM = b"\xef\xbb\xbf"
_CHARACTERS_TO_TRY = 3_000_000  # each trial reads the whole page, so a large one gets few
_TRIALS_AT_LEAST = 8


@dataclass(frozen=True)
class NewPhoto:
    step: int
    """From 0, counted through all the procedures of the page."""
    path: Path
    alt: str


@dataclass(frozen=True)
class _Way:
    """One way to write the new photos of a step."""

    photos: Sequence[NewPhoto]
    spot: Spot
    style: Style
    closed: bool = False
    """An empty comment follows, so that the text below is not taken for a caption."""


_Ways = dict[int, _Way]


class WritablePage:
    def __init__(self, data: bytes, name: str) -> None:
        self._name, self._file, self._site = name, Path(name), Site()
        if self._file.suffix.lower() not in MARKDOWN_SUFFIXES:
            raise InputError(f"{name}: photos can be written into Markdown pages only")
        self._bom = _BOM if data.startswith(_BOM) else b""
        self._lines = io.StringIO(decode(data, self._file), newline="").readlines()
        self.guides = self._read({})
        if not self.guides:
            raise InputError(f"{name}: no steps")
        self._steps = _steps_of(self.guides)
        self._style = style_of(self._lines, (photo for step in self._steps for photo in step.photos))

    def can_link_to(self, photo: Path) -> bool:
        """A photo outside the site would show on the author's machine only."""
        text = f"1. See.\n\n    {Style().markup(photo, '', self._file)}\n"
        steps = _steps_of(read_page(self._name, site=self._site, text=text).guides)
        return all(shown.path for step in steps for shown in step.photos)

    def with_photos(self, photos: Sequence[NewPhoto]) -> bytes:
        self._site, by_step = Site(), defaultdict(list)  # a site remembers listings, and a save adds files
        for photo in sorted(photos, key=lambda photo: photo.step):
            by_step[photo.step].append(photo)
        ways = {step: list(self._ways(self._steps[step], own)) for step, own in by_step.items()}
        trials = iter(range(max(_TRIALS_AT_LEAST, _CHARACTERS_TO_TRY // sum(map(len, self._lines)))))
        chosen = self._choose(ways, {}, trials) if ways else {}
        if stubborn := {step: ways[step] for step in ways if step not in chosen}:
            chosen = self._settle_for_less(stubborn, chosen)
        return self._bom + self._text(chosen).encode()

    def _ways(self, step: Step, photos: Sequence[NewPhoto]) -> Iterator[_Way]:
        """The best first."""
        best, *others = spots_of(step, self._lines)
        for style in dict.fromkeys([self._style, Style()]):
            yield _Way(photos, best, style)
            yield _Way(photos, best, style, closed=True)
            yield from (_Way(photos, spot, style) for spot in others)

    def _choose(self, ways: Mapping[int, list[_Way]], chosen: _Ways, trials: Iterator[int]) -> _Ways:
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

    def _settle_for_less(self, ways: Mapping[int, list[_Way]], chosen: _Ways) -> _Ways:
        """Where steps have no markers, photos are what divides them, so a new one may join or split some."""
        chosen = chosen | {step: ways[step][0] for step in ways}
        found = {_target(photo.path) for step in _steps_of(self._read(chosen)) for photo in step.photos}
        for step in ways:
            for photo in chosen[step].photos:
                if _target(photo.path) not in found:
                    where = f"{self._name}:{self._steps[step].line}"
                    raise InputError(f"{where}: {photo.path.name} would not show here, so nothing was written")
        where = f"{self._name}:{self._steps[min(ways)].line}"
        log.warning("%s: with its photo this step is read differently; give it a number or a heading", where)
        return chosen

    def _keeps_the_steps(self, ways: _Ways) -> bool:
        guides = self._read(ways)
        if [len(guide.steps) for guide in guides] != [len(guide.steps) for guide in self.guides]:
            return False
        for index, (old, new) in enumerate(zip(self._steps, _steps_of(guides), strict=True)):
            wanted = [photo.path for photo in old.photos]
            wanted += [photo.path for photo in ways[index].photos] if index in ways else []
            if Counter(_target(photo.path) for photo in new.photos) != Counter(map(_target, wanted)):
                return False
            if not set(old.text.split()) <= set(f"{new.title} {new.text}".split()):
                return False
        return True

    def _read(self, ways: _Ways) -> list[Guide]:
        return read_page(self._name, lambda error: None, self._site, text=self._text(ways)).guides

    def _text(self, ways: _Ways) -> str:
        comment = "{/* */}" if self._file.suffix.lower() == ".mdx" else "<!-- -->"
        pieces = []
        for _, way in sorted(ways.items()):
            markups = [way.style.markup(photo.path, photo.alt, self._file) for photo in way.photos]
            pieces += [(way.spot, markup) for markup in markups + [comment] * way.closed]
        return insert(self._lines, pieces)


def _steps_of(guides: Sequence[Guide]) -> list[Step]:
    return [step for guide in guides for step in guide.steps]


def _target(path: Path | None) -> str | None:
    """An asset that is yet to be made is known by its name: the reader cannot tell which root a site means."""
    if path is None:
        return None
    return os.path.realpath(path) if os.path.exists(path) else path.name  # noqa: PTH110 - never raises
