"""Puts photos into a Markdown page. It only inserts, and it reads what it wrote to see that each is at its step."""

import io
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from stepsight.errors import InputError
from stepsight.formats.files import decode
from stepsight.formats.pages.blocks import Document
from stepsight.formats.pages.page import MARKDOWN_SUFFIXES, read_page
from stepsight.formats.pages.site import Site
from stepsight.formats.photo_markup import Style, style_of
from stepsight.guide import Guide, Photo, Spot, Step

_BOM = b"\xef\xbb\xbf"
_PIPE = re.compile(r"(?<!\\)\|")


@dataclass(frozen=True)
class NewPhoto:
    step: int
    """From 0, counted through all the procedures of the page."""
    path: Path
    alt: str


@dataclass(frozen=True)
class _Insertion:
    spot: Spot
    style: Style
    photos: Sequence[NewPhoto]


class WritablePage:
    def __init__(self, data: bytes, name: str) -> None:
        self._name, file = name, Path(name)
        if file.suffix.lower() not in MARKDOWN_SUFFIXES:
            raise InputError(f"{file}: photos can be written into Markdown pages only")
        self._file, self._bom = file, _BOM if data.startswith(_BOM) else b""
        self._site = Site()
        self._lines = io.StringIO(decode(data, file), newline="").readlines()
        self.guides = self._read("".join(self._lines))
        if not self.guides:
            raise InputError(f"{file}: no steps")
        self._steps = [step for guide in self.guides for step in guide.steps]
        self._style = style_of(self._lines, (photo for step in self._steps for photo in step.photos))

    def can_link_to(self, photo: Path) -> bool:
        """A photo outside the site would show on the author's machine only."""
        link = Path(os.path.relpath(photo, self._file.parent)).as_posix()
        return self._site.photo(quote(os.fsencode(link)), 1, self._file, Document()).path is not None

    def with_photos(self, photos: Sequence[NewPhoto]) -> bytes:
        by_step = defaultdict(list)
        for photo in sorted(photos, key=lambda photo: photo.step):
            by_step[photo.step].append(photo)
        ways = {step: list(self._ways(self._steps[step], own)) for step, own in by_step.items()}
        return self._bom + self._text(self._choose(ways, {})).encode()

    def _ways(self, step: Step, photos: Sequence[NewPhoto]) -> Iterator[_Insertion]:
        """The best first."""
        assert step.spot and step.line and step.end_line, "a step of a Markdown page knows its lines"
        spots = [step.spot, *(Spot(line, step.spot.prefix) for line in (step.end_line, step.line, step.line - 1))]
        for style in dict.fromkeys([self._style, Style()]):
            yield from (_Insertion(spot, style, photos) for spot in dict.fromkeys(spots))

    def _choose(self, ways: Mapping[int, list[_Insertion]], chosen: dict[int, _Insertion]) -> dict[int, _Insertion]:
        """Nearly always the best way of every step holds. Otherwise halving finds the steps that need another."""
        steps = list(ways)
        for turn in range(len(ways[steps[0]]) if len(steps) == 1 else 1):
            trial = chosen | {step: ways[step][turn] for step in steps}
            if not trial or self._reads_back(trial):
                return trial
        if len(steps) == 1:
            photo, line = ways[steps[0]][0].photos[0], self._steps[steps[0]].line
            raise InputError(
                f"{self._file}:{line}: {photo.path.name} would not be read as this step's photo, so nothing was"
                " written; give the step a number or a heading of its own"
            )
        for half in (steps[: len(steps) // 2], steps[len(steps) // 2 :]):
            chosen = self._choose({step: ways[step] for step in half}, chosen)
        return chosen

    def _reads_back(self, insertions: Mapping[int, _Insertion]) -> bool:
        guides = self._read(self._text(insertions))
        if [len(guide.steps) for guide in guides] != [len(guide.steps) for guide in self.guides]:
            return False
        steps = (step for guide in guides for step in guide.steps)
        for index, (old, new) in enumerate(zip(self._steps, steps, strict=True)):
            added = [Photo("", photo.path) for photo in insertions[index].photos] if index in insertions else []
            if sorted(map(_target, new.photos)) != sorted(map(_target, [*old.photos, *added])):
                return False
            if not set(old.text.split()) <= set(f"{new.title} {new.text}".split()):
                return False
        return True

    def _read(self, text: str) -> list[Guide]:
        return read_page(self._name, lambda error: None, self._site, text=text).guides

    def _text(self, insertions: Mapping[int, _Insertion]) -> str:
        lines, below = ["", *self._lines], defaultdict(list)
        for insertion in insertions.values():
            spot = insertion.spot
            markups = [insertion.style.markup(photo.path, photo.alt, self._file) for photo in insertion.photos]
            if spot.cell is None:
                below[spot.line] += [(spot.prefix, markup) for markup in markups]
            else:
                lines[spot.line] = _in_cell(lines[spot.line], spot.cell, " ".join(markups))
        for line, paragraphs in below.items():
            lines[line] += self._paragraphs(line, paragraphs)
        return "".join(lines)

    def _paragraphs(self, line: int, paragraphs: Sequence[tuple[str, str]]) -> str:
        """What goes below a line, with an empty line on each side where the page has none."""
        above, following = self._lines[line - 1] if line else "", "".join(self._lines[line : line + 1])
        newline = _ending(above) or _ending(self._lines[0]) or "\n"
        new = [part for prefix, markup in paragraphs for part in (prefix.rstrip(), prefix + markup)]
        if following.strip(" \t\r\n>"):
            new.append(following.removesuffix(following.lstrip(" \t>")).rstrip() if ">" in new[-2] else "")
        text = newline.join(new if above.strip(" \t\r\n>") else new[1:])
        return newline + text if above and not _ending(above) else text + newline


def _ending(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]


def _target(photo: Photo) -> str:
    return os.path.abspath(photo.path) if photo.path else photo.name  # noqa: PTH100 - a new asset is not there yet


def _in_cell(row: str, cell: int, markup: str) -> str:
    """At the end of the cell's text."""
    start, stop = len(row) - len(row.lstrip(" \t>")), len(row.rstrip())
    ends = [found.start() for found in _PIPE.finditer(row) if found.start() > start]
    ends += [] if stop - 1 in ends else [stop]
    at = len(row[: ends[min(cell, len(ends) - 1)]].rstrip(" \t"))
    return f"{row[:at]} {markup}{row[at:]}"
