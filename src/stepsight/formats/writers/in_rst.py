"""New photos in reStructuredText: directives, indented to stay in their step's list item or directive."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path

from stepsight.formats.writers.paragraphs import paragraphs_below
from stepsight.formats.writers.syntax import UNCONFIRMED, NewPhoto, Syntax, Way
from stepsight.guide import Spot, Step

_MARKERS = re.compile(r"\s*+(?:(?:[-*+•]|\(?(?:\d+|#|[a-zA-Z])[.)])\s++)*+")
_DIRECTIVE = re.compile(r"\s*\.\. (image|figure|thumbnail)::")
_LOOKS = re.compile(r"\s+(:(?:width|scale|align|class|figwidth|figclass):.*)")
_ADORNMENT = re.compile(r"([^\w\s])\1{2,}\s*")
_NOT_IN_A_PATH = re.compile(r"[#?%\\]|[^\S ]|[\x00-\x1f]")  # Sphinx wants them as they are, and docutils escaped


class InRst(Syntax):
    COMMENT, MARKS_ABOVE = ".. {}", True

    def spelled(self, photo: NewPhoto, markup: str) -> str:
        return photo.markup or (f"{self.comment(UNCONFIRMED)}\n\n{markup}" if photo.doubtful else markup)

    def can_name(self, file: Path) -> bool:
        return not _NOT_IN_A_PATH.search(self.path_to(file, self.LINK) or "?")

    def ways(self, step: Step, photos: Sequence[NewPhoto]) -> Iterator[Way]:
        name, *options = self._style()
        for paths in self.paths(photos, self.LINK, lambda path: path.replace(" ", "\\ ")):
            markups = [
                "\n   ".join([f".. {name}:: {path}", f":alt: {' '.join(photo.alt.split())}".rstrip(), *options])
                for path, photo in zip(paths, photos, strict=True)
            ]
            markups = list(map(self.spelled, photos, markups))
            for spot in dict.fromkeys(self._spots(step)):
                yield [(spot, markup) for markup in markups]
                yield [(spot, markup) for markup in (*markups, "..")]

    def insert(self, pieces: Iterable[tuple[Spot, str]]) -> str:
        written, below = ["", *self.lines], defaultdict(list)
        for spot, markup in pieces:
            below[spot.line].append((spot.prefix, markup))
        for line, paragraphs in below.items():
            written[line] += paragraphs_below(self.lines, line, paragraphs)
        return "".join(written)

    def _style(self) -> tuple[str, ...]:
        """The commonest directive, with the options that set its looks."""
        styles: Counter[tuple[str, ...]] = Counter()
        for line in (photo.line for photo in self.photos if photo.line):
            if directive := _DIRECTIVE.match(self.lines[line - 1]):
                options = map(_LOOKS.match, takewhile(str.strip, self.lines[line : line + 10]))
                styles[directive[1], *(option[1].rstrip() for option in options if option)] += 1
        return styles.most_common(1)[0][0] if styles else ("image",)

    def _spots(self, step: Step) -> Iterator[Spot]:
        assert step.spot and step.line and step.end_line, "a step of such a page knows its lines"
        line = min(step.spot.line, len(self.lines))
        if step.spot.cell is None and line < step.end_line:  # the page's photos stand before their text
            has_overline = line == step.line - 1 and line and _ADORNMENT.fullmatch(self.lines[line - 1])
            if (above := line - bool(has_overline)) == 0 or not self.lines[above - 1].strip():
                yield Spot(above, " " * _indent(self.lines[above]))
        for start in (step.line, step.end_line, 0):
            markers = _MARKERS.match(self.lines[min(start, len(self.lines)) - 1].expandtabs() if start else "")
            indent = markers.end() if markers else 0
            yield Spot(self._end_of_block(step.end_line, indent), " " * indent)

    def _end_of_block(self, line: int, indent: int) -> int:
        """Options, captions and listings belong to the line above them, and would become the photo's."""
        end = min(line, len(self.lines))
        for number in range(end + 1, len(self.lines) + 1):
            if text := self.lines[number - 1].rstrip():
                if _indent(text) < indent + (number > end + 1):
                    break
                end = number
        return end


def _indent(line: str) -> int:
    return len(line.expandtabs()) - len(line.expandtabs().lstrip())
